// How cards look and read. What each one is comes from DescribeCards.
import { Color, Shape, Symbol, type Card, type Move } from "clash-arbiter/v1/color_clash_pb";
import type { DescribeCardsResponse } from "clash-arbiter/v1/color_clash_service_pb";
import icon from "../icon.svg";
import { titled } from "../words";

const SHAPES: Partial<Record<Shape, string>> = {
  [Shape.CIRCLE]: "M12 1.5a10.5 10.5 0 1 0 0 21 10.5 10.5 0 0 0 0-21z",
  [Shape.DIAMOND]: "M12 0l12 12-12 12L0 12z",
  [Shape.TRIANGLE]: "M12 0l12 21H0z",
  [Shape.STAR]: "M12 0l4 7.3 8 1.6-5.6 6.1 1 8.2L12 19.7l-7.4 3.5 1-8.2L0 8.9l8-1.6z",
};
const ICONS: Partial<Record<Symbol, string>> = {
  [Symbol.FREEZE]: "M12 2v20M3.3 7l17.4 10M3.3 17L20.7 7",
  [Symbol.FLIP]: "M3 8h17l-5-5M21 16H4l5 5",
  [Symbol.MIRROR]: "M21 2v20M4 4l13 8-13 8M6 14l-2 6h7",
};
const MARKS: Partial<Record<Symbol, string>> = {
  [Symbol.SURGE]: "+2",
  [Symbol.STORM]: "+4",
  [Symbol.PRISM]: "",
};

export class Cards {
  constructor(private readonly described: DescribeCardsResponse) {}

  card(card: Card) {
    return this.described.cards.find((entry) => entry.card === card)!;
  }

  move(move: Move) {
    return this.described.moves.find((entry) => entry.move === move)!;
  }

  shapeOf(color: Color): Shape {
    return this.described.cards.find((entry) => entry.color === color)?.shape ?? Shape.UNSPECIFIED;
  }

  name(card: Card): string {
    const { color, symbol } = this.card(card);
    return `${colorName(color)} ${numberOf(symbol) ?? titled(Symbol[symbol])}`.trim();
  }
}

export function colorName(color: Color): string {
  return titled(Color[color]);
}

export function colorClass(color: Color): string {
  return colorName(color).toLowerCase() || "wild";
}

function numberOf(symbol: Symbol): number | undefined {
  return symbol <= Symbol.NINE ? symbol - Symbol.ZERO : undefined;
}

export function ShapeMark({ shape }: { shape: Shape }) {
  return (
    <svg class="shape" data-shape={titled(Shape[shape])} viewBox="0 0 24 24" aria-hidden="true">
      <path d={SHAPES[shape]} />
    </svg>
  );
}

export function CardFace({ cards, card }: { cards: Cards; card: Card }) {
  const { color, shape, symbol } = cards.card(card);
  const number = numberOf(symbol);
  return (
    <span class={`card ${colorClass(color)}`} role="img" aria-label={cards.name(card)}>
      {shape ? <ShapeMark shape={shape} /> : <img class="shape" src={icon} alt="" />}
      <span class="symbol">
        {ICONS[symbol] ? (
          <svg viewBox="0 0 24 24">
            <path d={ICONS[symbol]} />
          </svg>
        ) : (
          (number ?? MARKS[symbol])
        )}
      </span>
      {number === undefined && <span class="caption">{titled(Symbol[symbol])}</span>}
    </span>
  );
}
