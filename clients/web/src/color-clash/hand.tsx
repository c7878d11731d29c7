// The viewer's cards. A card glows if, and only if, one of the arbiter's legal moves plays it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Move, type ColorClashView } from "clash-arbiter/v1/color_clash_pb";
import type { DescribeCardsResponse_MoveDescription as Play } from "clash-arbiter/v1/color_clash_service_pb";
import { Dialog } from "../controls";
import { counted } from "../words";
import { CardFace, colorClass, colorName, ShapeMark, type Cards } from "./cards";

interface Props {
  cards: Cards;
  table: ColorClashView;
  /** Unset unless the viewer can move now. */
  play?: (move: Move) => void;
}

export function Hand({ cards, table, play }: Props) {
  const [naming, setNaming] = useState<Play[]>();
  const section = useRef<HTMLElement>(null);
  const legal = play ? table.legalMoves.map((move) => cards.move(move)) : [];
  const other = legal.find(({ card }) => !card)?.move;

  // A played card takes the focus away with it. It goes to the hand and not to a move, which a stray key would play.
  useLayoutEffect(() => {
    setNaming(undefined);
    if (play && !document.activeElement?.closest("footer")) {
      section.current?.focus({ preventScroll: true });
      section.current?.scrollIntoView({ block: "nearest" });
    }
  }, [Boolean(play), table]);

  return (
    <section class="hand" aria-label="Your hand" tabIndex={-1} ref={section}>
      <div class="cards">
        {table.hand.map((card, index) => {
          const plays = legal.filter((move) => move.card === card);
          return (
            <button
              key={`${card}/${index - table.hand.indexOf(card)}`}
              class={plays.length ? "playable" : play ? "unplayable" : ""}
              disabled={!plays.length}
              onClick={() => (plays[0]!.namedColor ? setNaming(plays) : play?.(plays[0]!.move))}
            >
              <CardFace cards={cards} card={card} />
            </button>
          );
        })}
      </div>
      <button class="other-move" disabled={!other} onClick={() => play?.(other!)}>
        {other === Move.PASS
          ? "Pass"
          : other && table.penalty
            ? `Take ${counted(table.penalty, "card")}`
            : "Draw"}
      </button>
      {naming && (
        <Dialog title="Name a color" onClose={() => setNaming(undefined)}>
          <div class="colors">
            {naming.map(({ move, namedColor }) => (
              <button class={colorClass(namedColor)} onClick={() => play?.(move)}>
                <ShapeMark shape={cards.shapeOf(namedColor)} /> {colorName(namedColor)}
              </button>
            ))}
          </div>
        </Dialog>
      )}
    </section>
  );
}
