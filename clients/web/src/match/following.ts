// A match as the page shows it. House bots answer at once, so their moves are spaced out to be followed.
import { useEffect, useState } from "preact/hooks";
import type { Event, MatchView } from "@arbiter/match_pb";
import type { WatchMatchResponse } from "@arbiter/match_service_pb";
import { sleep } from "../api";
import { pauseBefore } from "../color-clash/story";
import { watch } from "./watch";

// With more events than this still to show, the page catches up at once.
const MAX_BACKLOG = 40;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export interface Following {
  /** Those shown so far. While moves are spaced out, they run ahead of the view. */
  events: Event[];
  view?: MatchView;
  /** When the view arrived, by performance.now(). */
  viewTime: number;
  offline: boolean;
  error?: unknown;
}

export function useFollowing(matchId: string, key: string | undefined, ownSeats: number[]): Following {
  const [following, setFollowing] = useState<Following>({ events: [], viewTime: 0, offline: false });

  useEffect(() => {
    const stop = new AbortController();
    const update = (change: Partial<Following>) => setFollowing((old) => ({ ...old, ...change }));
    const shown: Event[] = [];
    let received = 0;
    let lastShownAt = 0;

    async function show({ events, view }: WatchMatchResponse, viewTime: number, live: boolean) {
      for (const event of events) {
        const paced = live && !calm.matches && !document.hidden && received - shown.length < MAX_BACKLOG;
        const pause = paced ? lastShownAt + pauseBefore(event, ownSeats) - performance.now() : 0;
        if (pause > 0 && !stop.signal.aborted) {
          update({ events: [...shown] });
          await sleep(pause);
        }
        shown.push(event);
        lastShownAt = performance.now();
      }
      update({ events: [...shown], ...(view && { view, viewTime }) });
    }

    async function follow() {
      let showing = Promise.resolve();
      let caughtUp = false;
      for await (const news of watch(matchId, key, stop.signal)) {
        update({ offline: !news });
        if (!news) continue;
        const [now, live] = [performance.now(), caughtUp];
        received += news.events.length;
        showing = showing.then(() => show(news, now, live));
        caughtUp ||= Boolean(news.view);
      }
    }

    follow().catch((error) => update({ error }));
    return () => stop.abort();
  }, [matchId, key]);

  return following;
}
