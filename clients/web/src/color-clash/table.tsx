// A Color Clash table.
import type { ComponentChildren } from "preact";
import { Move, type ColorClashView } from "clash-arbiter/v1/color_clash_pb";
import icon from "../icon.svg";
import type { Scene } from "../match/scene";
import { counted, seatName } from "../words";
import { CardFace, colorClass, colorName, ShapeMark, type Cards } from "./cards";
import { Seats } from "./seats";
import { tell } from "./story";

const TOLD_EVENTS = 60;

/** Who won the last hand, in a match of several. */
function lastHandOf({ match, events }: Scene, table: ColorClashView): string {
  const kind = events.findLast(
    ({ kind }) => kind.case === "colorClash" && kind.value.kind.case === "handWon",
  )?.kind;
  if (kind?.case !== "colorClash" || kind.value.kind.case !== "handWon" || table.handsToWin === 1) return "";
  const hands = table.score.reduce((sum, won) => sum + won);
  return `${seatName(match, kind.value.kind.value.seat)} won hand ${hands}. The score is ${table.score.join("–")}.`;
}

function promptOf({ match, view }: Scene, table: ColorClashView, cards: Cards): string {
  if (view.result) return "The match is over.";
  if (table.turn === undefined) return "";
  if (table.turn !== view.seat) return `${seatName(match, table.turn)} to play.`;
  const canPlay = table.legalMoves.some((move) => cards.move(move).card);
  if (table.hasDrawn) {
    const drawn = table.drawnCard ? `You drew ${cards.name(table.drawnCard)}.` : "There was nothing to draw.";
    return `${drawn} ${canPlay ? "Play it or pass." : "You must pass."}`;
  }
  if (table.penalty) return `Your turn: ${canPlay ? "answer the penalty, or take it" : "take the penalty"}.`;
  return `Your turn: ${canPlay ? "play a glowing card, or draw" : "nothing fits, so draw"}.`;
}

interface Props {
  scene: Scene;
  table: ColorClashView;
  cards: Cards;
  /** Unset unless the viewer can move now. */
  play?: (move: Move) => void;
  /** What lies below the table. */
  children: ComponentChildren;
}

export function Table({ scene, table, cards, play, children }: Props) {
  const lastHand = lastHandOf(scene, table);
  const story = scene.events
    .slice(-TOLD_EVENTS)
    .map((event) => ({ revision: event.revision, text: tell(event, scene.match, cards) }))
    .filter(({ text }) => text);

  return (
    <div class="color-clash">
      <div class="stack">
        <section class="felt" aria-label="Table">
          <Seats scene={scene} table={table} />
          <div class="piles">
            <div class="pile">
              <button
                aria-label="Draw pile"
                tabIndex={-1}
                disabled={!play || !table.legalMoves.includes(Move.DRAW)}
                onClick={() => play?.(Move.DRAW)}
              >
                <span class="card back">
                  <img src={icon} alt="" />
                </span>
              </button>
              <span>{counted(table.drawPileSize, "card")}</span>
            </div>
            <div class="pile discard">
              <CardFace key={table.top} cards={cards} card={table.top} />
              <span class={`badge in-play ${colorClass(table.color)}`}>
                <ShapeMark shape={cards.shapeOf(table.color)} /> {colorName(table.color)}
              </span>
            </div>
            <div class="facts">
              <span>Hand {table.handNumber}</span>
              <span class="direction">{table.reversed ? "← Play goes left" : "Play goes right →"}</span>
              {table.penalty > 0 && <span class="badge urgent penalty">Penalty +{table.penalty}</span>}
            </div>
          </div>
          <p class="prompt" role="status">
            {promptOf(scene, table, cards) || story.at(-1)?.text}
          </p>
          {lastHand && (
            <p class="centered last-hand" role="status">
              {lastHand}
            </p>
          )}
        </section>
        {children}
      </div>
      <section class="panel story">
        <h2>Moves</h2>
        <div role="log" tabIndex={0} aria-label="Moves, newest first">
          {story.toReversed().map(({ revision, text }) => (
            <p key={revision}>{text}</p>
          ))}
        </div>
      </section>
    </div>
  );
}
