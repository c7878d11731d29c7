// Each seat's chance of winning through a replay. A change is split into a choice and the cards that followed.
import type { Match } from "clash-arbiter/v1/match_pb";
import { seatName } from "../words";

/** One step of a replay, by seat: the chance of winning, and how much of it has just come from the cards. */
export type Swing = [chances: number[], luck: number[]];

interface Props {
  match: Match;
  swings: Swing[];
  /** By step, the seat that is to choose. */
  turns: (number | undefined)[];
  step: number;
  onStep: (step: number) => void;
}

export function Chances(props: Props) {
  return (
    <section class="chances">
      <h2 class="minor">Chance of winning</h2>
      <p class="muted">
        With <code>strategist</code> playing on for every seat. It moves with{" "}
        <span class="by-cards">the cards</span> at a deal or a draw, and with{" "}
        <span class="by-choice">a choice</span> that differs from the strategist's.
      </p>
      {props.match.seats.map((_, seat) => (
        <SeatChart {...props} seat={seat} />
      ))}
    </section>
  );
}

function SeatChart({ match, swings, turns, step, onStep, seat }: Props & { seat: number }) {
  const changes = swings.map(([chances, luck], index) => {
    const [after, chosen] = [chances[seat]!, chances[seat]! - luck[seat]!];
    return { before: swings[index - 1]?.[0][seat] ?? chosen, chosen, after };
  });
  const now = changes[step]!;
  // A choice is made at one step, and changes the chances at the next.
  const costs = changes.map((_, at) =>
    changes[at + 1] ? changes[at + 1]!.chosen - changes[at + 1]!.before : 0,
  );
  const own = costs.map((cost, at) => (turns[at] === seat ? cost : 0));
  const costliest = own.indexOf(Math.min(...own));
  const name = seatName(match, seat);
  // Each step is two units wide: the choice is drawn on its left, and the cards on its right.
  const path = (part: (change: (typeof changes)[0], x: number) => string) =>
    changes.map((change, index) => part(change, 2 * index)).join("");
  const y = (chance: number) => 100 * (1 - chance);

  function jump(event: MouseEvent) {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    // The left half of a step is the choice that led to it.
    const at = Math.floor(((event.clientX - left) / width) * swings.length - 0.5);
    onStep(Math.max(0, Math.min(swings.length - 1, at)));
  }

  return (
    <figure>
      <figcaption>
        {name} <strong>{Math.round(100 * now.after)}%</strong>
        <span class="by-choice">this choice {points(costs[step]!)}</span>
        <span class="by-cards">cards {points(now.after - now.chosen)}</span>
        {own[costliest]! < -0.005 && (
          <button onClick={() => onStep(costliest)}>Costliest choice: {points(own[costliest]!)}</button>
        )}
      </figcaption>
      <svg
        role="img"
        aria-label={`The chance that ${name} wins, from 0% to 100%, at each decision`}
        viewBox={`0 0 ${2 * swings.length} 100`}
        preserveAspectRatio="none"
        onClick={jump}
      >
        <rect class="now" x={2 * step + 1} width="2" height="100" />
        <path class="even" d={`M0 ${y(1 / match.seats.length)}H${2 * swings.length}`} />
        <path d={path((c, x) => `M${x} ${y(c.before)}h.5V${y(c.chosen)}h1V${y(c.after)}h.5`)} />
        <path class="by-choice" d={path((c, x) => `M${x + 0.5} ${y(c.before)}V${y(c.chosen)}`)} />
        <path class="by-cards" d={path((c, x) => `M${x + 1.5} ${y(c.chosen)}V${y(c.after)}`)} />
      </svg>
    </figure>
  );
}

/** A change of chance in percentage points, with its sign. */
function points(change: number) {
  return Math.round(100 * change).toLocaleString("en", { signDisplay: "exceptZero" });
}
