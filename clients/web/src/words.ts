// Wording that both games share.
import type { Match } from "@arbiter/match_pb";

/** "EMBER" as "Ember". Empty for a value that this client does not know. */
export function titled(name: string | undefined): string {
  return name && name !== "UNSPECIFIED" ? name.charAt(0).toUpperCase() + name.slice(1).toLowerCase() : "";
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function gameName(match: Match): string {
  return match.game.case === "clash" ? "Clash" : "Color Clash";
}

export function seatName(match: Match, seat = 0): string {
  const name = match.seats[seat]?.name;
  // Isolated, so that a name written right to left does not reorder the sentence around it.
  return name ? `\u2068${name}\u2069` : `Player ${seat + 1}`;
}
