// Wording that both games share.
import type { Match } from "@arbiter/match_pb";

/** "EMBER" as "Ember". Empty for a value that this client does not know. */
export function titled(name: string | undefined): string {
  return name && name !== "UNSPECIFIED" ? name.charAt(0).toUpperCase() + name.slice(1).toLowerCase() : "";
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Rounded to a whole number. */
export function signed(value: number): string {
  return `${value <= -0.5 ? "−" : "+"}${Math.round(Math.abs(value))}`;
}

export function gameName({ game }: Pick<Match, "game">): string {
  return game.case === "clash" ? "Clash" : "Color Clash";
}

/** So that a name written right to left does not reorder the sentence around it. */
export function isolated(name: string): string {
  return `\u2068${name}\u2069`;
}

/** Seats that share a name are told apart by their number. */
export function seatName(match: Match, seat = 0): string {
  const names = match.seats.map(({ name }, at) => name.trim() || `Player ${at + 1}`);
  const shared = names.some((name, at) => at !== seat && name === names[seat]);
  return `${isolated(names[seat]!)}${shared ? ` (${seat + 1})` : ""}`;
}
