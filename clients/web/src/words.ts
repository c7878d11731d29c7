// Wording that both games share.
import { MatchOrigin, type Match } from "clash-arbiter/v1/match_pb";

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

/** As the API names it. */
export function gameId({ game }: Pick<Match, "game">): string {
  return game.case === "clash" ? "clash" : "color-clash";
}

/** A player with no name goes by the end of their id, which is the same in every match and seat. */
export function playerName(name: string, playerId: string): string {
  return name.trim() || `Player ${playerId.slice(-4).toUpperCase()}`;
}

/** So that a name written right to left does not reorder the sentence around it. */
export function isolated(name: string): string {
  return `\u2068${name}\u2069`;
}

/** Seats that share a name are told apart by their number. */
export function seatName(match: Match, seat = 0): string {
  const computers = match.seats.filter(({ houseBot }) => houseBot);
  const names = match.seats.map((one, at) => {
    if (one.houseBot && ["", one.houseBot].includes(one.name) && match.origin !== MatchOrigin.TOURNAMENT) {
      return computers[1] ? `Computer ${computers.indexOf(one) + 1}` : "Computer";
    }
    return playerName(one.name || one.houseBot, one.playerId || `${at + 1}`);
  });
  const shared = names.some((name, at) => at !== seat && name === names[seat]);
  return `${isolated(names[seat]!)}${shared ? ` (${seat + 1})` : ""}`;
}
