// A watch that outlives its connection.
import { Code, ConnectError } from "@connectrpc/connect";
import type { WatchMatchResponse } from "@arbiter/match_service_pb";
import { matches, withKey } from "../api";
import { retrying, sleep } from "../connection";
import { reasonOf } from "../failures";
import { StreamShare } from "./stream-share";

// A tab with no stream catches up this often, so that it still joins, and still tells of its turn.
const POLL_MS = 1500;

/** Gives every event once and in order, until the match ends. */
export async function watch(
  place: { matchId: string; seat?: number },
  key: string | undefined,
  signal: AbortSignal,
  onNews: (news: WatchMatchResponse) => void,
): Promise<void> {
  const share = new StreamShare(signal);
  let afterRevision = 0;

  /** True once the match is over. */
  async function listen(answered: () => void): Promise<boolean> {
    const stream = new AbortController();
    const options = withKey(key, AbortSignal.any([signal, stream.signal]));
    share.addEventListener("change", () => share.mayStream || stream.abort(), stream);
    try {
      for await (const news of matches.watchMatch({ ...place, afterRevision, withPresence: true }, options)) {
        answered();
        afterRevision = news.events.at(-1)?.revision ?? afterRevision;
        onNews(news);
        if (news.view?.result) return true;
        if (news.view && !share.mayStream) break;
      }
    } catch (error) {
      if (reasonOf(error) === "LIMIT_REACHED") throw new ConnectError("too many streams", Code.Unavailable);
      if (!stream.signal.aborted) throw error;
    } finally {
      stream.abort();
    }
    return false;
  }

  while (!(await retrying(listen, signal))) await sleep(POLL_MS, share);
}
