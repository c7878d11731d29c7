// Wording that both games share.
import type { Match } from "@arbiter/match_pb";

/** "EMBER" as "Ember". Empty for a value that this client does not know. */
export function titled(name: string | undefined): string {
  return name && name !== "UNSPECIFIED" ? name.charAt(0).toUpperCase() + name.slice(1).toLowerCase() : "";
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounded to a whole number. */
export function signed(value: number): string {
  return `${value <= -0.5 ? "−" : "+"}${Math.round(Math.abs(value))}`;
}

export function gameName({ game }: Pick<Match, "game">): string {
  return game.case === "clash" ? "Clash" : "Color Clash";
}

/** Seats that share a name are told apart by their number. */
export function seatName(match: Match, seat = 0): string {
  const names = match.seats.map(({ name }, at) => name.trim() || `Player ${at + 1}`);
  const shared = names.some((name, at) => at !== seat && name === names[seat]);
  // Isolated, so that a name written right to left does not reorder the sentence around it.
  return `\u2068${names[seat]}\u2069${shared ? ` (${seat + 1})` : ""}`;
}
