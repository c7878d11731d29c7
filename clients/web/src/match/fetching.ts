// A match's terms and seats, whoever asks.
import type { Match } from "@arbiter/match_pb";
import { matches, withKey } from "../api";
import { reasonOf } from "../failures";

const MAX_SEATS = 10;

export async function fetchMatch(
  matchId: string,
  key: string | undefined,
  signal: AbortSignal,
): Promise<Match> {
  // The key is sent only for a private match. A player who has two seats in it must then find one to name.
  async function ask(asKey?: string, seat?: number): Promise<Match> {
    try {
      return (await matches.getMatch({ matchId, seat }, withKey(asKey, signal))).match!;
    } catch (error) {
      const [reason, next] = [reasonOf(error), (seat ?? -1) + 1];
      if (key && !asKey) return ask(key);
      if (["SEAT_REQUIRED", "NOT_YOUR_SEAT"].includes(reason) && next < MAX_SEATS) return ask(key, next);
      throw error;
    }
  }
  return ask();
}
