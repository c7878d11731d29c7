// A match as the page shows it. House bots answer at once, so their moves are spaced out to be followed.
import { useEffect, useState } from "preact/hooks";
import type { Event, Match, MatchView } from "clash-arbiter/v1/match_pb";
import type { Update } from "clash-arbiter";
import { arbiter } from "../api";
import { isDeal, pauseBefore } from "../color-clash/story";
import { sleep } from "../hooks";
import { dropSecrets } from "./spectating";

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

export function useFollowing(match: Match, ownSeats: number[]): Following {
  const [following, setFollowing] = useState<Following>({ events: [], viewTime: 0 });

  useEffect(() => {
    const stop = new AbortController();
    const update = (change: Partial<Following>) => setFollowing((old) => ({ ...old, ...change }));
    const shown: Event[] = [];
    let received = 0;
    let lastShownAt = 0;
    // While the viewer's clock runs, or once they have left the match, the page catches up at once.
    let hurried = false;
    const left = new Set<number>();
    const hurry = new EventTarget();

    async function show({ events, view, rewound }: Update, viewTime: number, live: boolean) {
      if (rewound) shown.length = 0;
      for (const event of events) {
        const paced =
          live && !hurried && !calm.matches && !document.hidden && received - shown.length < MAX_BACKLOG;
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
    const withKey = match.noSpectators || (ownSeats.length > 0 && (!sharing || elsewhere));

    function onUpdate(news: Update) {
      const { view, events, connectedSeats, rewound } = news;
      if (sharing) dropSecrets(news);
      if (connectedSeats) update({ connectedSeats });
      if (!view && !events.length) return;
      const [now, live] = [performance.now(), caughtUp && !rewound];
      received = events.at(-1)?.revision ?? received;
      caughtUp ||= Boolean(view);
      for (const { kind } of events) if (kind.case === "departure") left.add(kind.value.seat!);
      hurried =
        ownSeats.some((seat) => view?.toAct.includes(seat) && view.timeLeft[seat]) ||
        (ownSeats.length > 0 && ownSeats.every((seat) => left.has(seat)));
      if (hurried) hurry.dispatchEvent(new Event("change"));
      showing = showing.then(() => show(news, now, live));
    }

    const request = { matchId: match.id, seat: withKey ? ownSeats[0] : undefined, withPresence: true };
    arbiter
      .watch(request, onUpdate, { key: withKey ? arbiter.key : "", signal: stop.signal })
      .catch((error) => update({ error }));
    return () => stop.abort();
  }, [match.id]);

  return following;
}
