// A match's seats, as its events have changed them.
import type { Event, Match } from "@arbiter/match_pb";

export function withClaims(match: Match, events: Event[]): Match {
  const seats = [...match.seats];
  for (const { kind } of events) {
    if (kind.case === "seatClaimed") {
      const { seat = 0, name } = kind.value;
      seats[seat] = { ...seats[seat]!, name, invited: false };
    }
  }
  return { ...match, seats };
}
