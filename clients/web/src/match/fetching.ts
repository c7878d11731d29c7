// A match's terms and seats, whoever asks.
import type { Match } from "clash-arbiter/v1/match_pb";
import { arbiter, matches } from "../api";
import { reasonOf } from "../failures";

const MAX_SEATS = 10;

export async function fetchMatch(matchId: string, signal: AbortSignal): Promise<Match> {
  // The key is sent only for a private match. A player who has two seats in it must then find one to name.
  async function ask(key: string, seat?: number): Promise<Match> {
    try {
      return (await matches.getMatch({ matchId, seat }, { key, signal })).match!;
    } catch (error) {
      const [reason, next] = [reasonOf(error), (seat ?? -1) + 1];
      if (reason === "NO_SPECTATORS" && arbiter.key && !key) return ask(arbiter.key);
      if (["SEAT_REQUIRED", "NOT_YOUR_SEAT"].includes(reason) && next < MAX_SEATS) return ask(key, next);
      throw error;
    }
  }
  return ask("");
}
