// The one place that tells the player, on any screen, that a match needs them.
import { useEffect } from "preact/hooks";
import type { MatchView } from "clash-arbiter/v1/match_pb";
import { arbiter } from "./api";
import { reasonOf } from "./failures";
import { Shared, useLoaded, useShared } from "./hooks";
import { links } from "./links";
import { checkSavedKey } from "./session";

/** The latest view of each of the player's seats in an unfinished match, by the match's id and the seat. */
export const ownSeats = new Shared(new Map<string, MatchView>());
/** What the page itself has to say in the tab's title. */
export const pageTitle = new Shared("");

export function hasLeft(matchId: string, seat: number): boolean {
  const game = ownSeats.value.get(`${matchId}/${seat}`)?.game;
  return game?.case === "colorClash" && game.value.leftSeats.includes(seat);
}

/** `shown` is the match that is on screen, which speaks for itself. */
export function Attention({ shown }: { shown?: string }) {
  const seats = useShared(ownSeats);
  const own = useShared(pageTitle);

  async function follow(signal: AbortSignal) {
    const onConnect = () => ownSeats.set(new Map());
    await arbiter
      .watchOwnSeats(
        ({ matchId, seat, view }) => {
          const next = new Map(ownSeats.value).set(`${matchId}/${seat}`, view!);
          if (view!.result) next.delete(`${matchId}/${seat}`);
          ownSeats.set(next);
        },
        { signal, onConnect },
      )
      .catch((error) => (reasonOf(error) === "WRONG_TOKEN" ? checkSavedKey() : undefined));
  }
  useLoaded(follow, [], () => true);

  const due = [...seats].filter(
    ([id, { seat, toAct, awaitedSeats, standInSeats }]) =>
      !id.startsWith(`${shown}/`) && [...toAct, ...awaitedSeats, ...standInSeats].includes(seat!),
  );
  // One on the clock comes first.
  const [id, view] = due.find(([, { timeLeft }]) => timeLeft.length) ?? due[0] ?? [];
  useEffect(() => {
    document.title =
      view?.timeLeft.length || (view && !own) ? "A match needs you · Clash Arbiter" : own || "Clash Arbiter";
  }, [view, own]);

  return (
    <div role="status" class={view ? "attention" : "unseen"}>
      {view && (
        <a href={links.play(id!.split("/")[0]!)}>
          A match needs you{view.timeLeft.length ? ", and its clock is running" : ""}. Go to it
        </a>
      )}
    </div>
  );
}
