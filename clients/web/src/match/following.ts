// A match as the page shows it. House bots answer at once, so their moves are spaced out to be followed.
import { useEffect, useState } from "preact/hooks";
import type { Event, Match, MatchView } from "@arbiter/match_pb";
import type { WatchMatchResponse } from "@arbiter/match_service_pb";
import { isDeal, pauseBefore } from "../color-clash/story";
import { sleep } from "../connection";
import { dropSecrets } from "./spectating";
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
  connectedSeats?: number[];
  error?: unknown;
}

export function useFollowing(match: Match, key: string | undefined, ownSeats: number[]): Following {
  const [following, setFollowing] = useState<Following>({ events: [], viewTime: 0 });

  useEffect(() => {
    const stop = new AbortController();
    const update = (change: Partial<Following>) => setFollowing((old) => ({ ...old, ...change }));
    const shown: Event[] = [];
    let received = 0;
    let lastShownAt = 0;
    // The viewer's clock runs whatever the page is showing, so then it catches up at once.
    let onTheClock = false;
    const hurry = new EventTarget();

    async function show({ events, view }: WatchMatchResponse, viewTime: number, live: boolean) {
      for (const event of events) {
        const paced =
          live && !onTheClock && !calm.matches && !document.hidden && received - shown.length < MAX_BACKLOG;
        const pause = paced ? lastShownAt + pauseBefore(event, ownSeats) - performance.now() : 0;
        if (pause > 0 && !stop.signal.aborted) {
          update({ events: [...shown] });
          await sleep(pause, hurry);
        }
        shown.push(event);
        // Only the view has the new hand, so it is not kept waiting.
        if (isDeal(event)) live = false;
        lastShownAt = performance.now();
      }
      update({ events: [...shown], ...(view && { view, viewTime }) });
    }

    let showing = Promise.resolve();
    let caughtUp = false;
    const sharing = ownSeats.length > 1;
    // A caller with no key may not see a private match, or whether a player elsewhere is connected.
    const elsewhere = match.seats.some(({ houseBot }, seat) => !houseBot && !ownSeats.includes(seat));
    const asSeat = !sharing || match.noSpectators || elsewhere;
    const place = { matchId: match.id, seat: asSeat ? ownSeats[0] : undefined };
    watch(place, asSeat ? key : undefined, stop.signal, (news) => {
      if (sharing) dropSecrets(news);
      if (news.presence) update({ connectedSeats: news.presence.connectedSeats });
      if (!news.view && !news.events.length) return;
      const [now, live, { view }] = [performance.now(), caughtUp, news];
      received += news.events.length;
      caughtUp ||= Boolean(view);
      onTheClock = ownSeats.some((seat) => view?.toAct.includes(seat) && view.timeLeft[seat]);
      if (onTheClock) hurry.dispatchEvent(new Event("change"));
      showing = showing.then(() => show(news, now, live));
    }).catch((error) => update({ error }));
    return () => stop.abort();
  }, [match.id, key]);

  return following;
}
