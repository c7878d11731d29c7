// How a match ended, and why.
import type { ComponentChildren } from "preact";
import { AbortCause, LeaveCause, type Departure, type Match, type Result } from "clash-arbiter/v1/match_pb";
import { Headline } from "../controls";
import { seatName } from "../words";

const ABORTS: Partial<Record<AbortCause, string>> = {
  [AbortCause.OPERATOR]: "An operator ended the match",
  [AbortCause.IDLE]: "The match was called off after too long a wait",
  [AbortCause.WITHDRAWN]: "The match was called off before it began",
};
const DEPARTURES: Partial<Record<LeaveCause, string>> = {
  [LeaveCause.RESIGNED]: "resigned",
  [LeaveCause.TIMEOUT]: "ran out of time, and forfeited",
  [LeaveCause.ILLEGAL_ACTION]: "made an illegal move, and forfeited",
  [LeaveCause.BOT_FAULT]: "forfeited, since its bot failed",
};

/** `own` are the viewer's seats. */
export function verdict(match: Match, { winner, abortCause }: Result, own: number[]): string {
  if (abortCause) return ABORTS[abortCause] ?? "The match was called off";
  if (winner === undefined) return "A draw";
  return own.length === 1 && own[0] === winner ? "You win" : `${seatName(match, winner)} wins`;
}

export function tellDeparture(match: Match, { seat = 0, cause }: Departure, result?: Result): string {
  const { invited, name } = match.seats[seat]!;
  if (invited) return name ? `${seatName(match, seat)} declined.` : "The invitation was declined.";
  if (result?.abortCause === AbortCause.WITHDRAWN) return `${seatName(match, seat)} called it off.`;
  return `${seatName(match, seat)} ${DEPARTURES[cause] ?? "forfeited"}.`;
}

export function Outcome(props: {
  match: Match;
  result: Result;
  own?: number[];
  children?: ComponentChildren;
}) {
  const { match, result, own = [] } = props;
  return (
    <section class="panel ending">
      <Headline>{verdict(match, result, own)}</Headline>
      {result.departures.map((departure) => (
        <p class="muted">{tellDeparture(match, departure, result)}</p>
      ))}
      {props.children}
    </section>
  );
}
