// A watch that outlives its connection.
import type { WatchMatchResponse } from "@arbiter/match_service_pb";
import { backOff, matches, withKey } from "../api";
import { mayPass, reasonOf } from "../failures";

/** Gives every event once and in order, and null whenever the connection drops, until the match ends. */
export async function* watch(
  matchId: string,
  key: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<WatchMatchResponse | null> {
  let afterRevision = 0;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      for await (const news of matches.watchMatch({ matchId, afterRevision }, withKey(key, signal))) {
        failures = 0;
        afterRevision = news.events.at(-1)?.revision ?? afterRevision;
        yield news;
        if (news.view?.result) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!mayPass(error) && reasonOf(error) !== "LIMIT_REACHED") throw error;
    }
    yield null;
    await backOff(failures);
  }
}
