// Several players at one device. The page watches as a spectator, and fetches a hand only when asked to.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Match, MatchView } from "clash-arbiter/v1/match_pb";
import { matches } from "../api";
import { Headline } from "../controls";
import { useLoaded } from "../hooks";
import { seatName } from "../words";

/** `due` is the device's seat that owes the decision. Its view is dropped as soon as that changes. */
export function useHandOver(match: Match, due: number | undefined, revision: number) {
  // A new object at each asking, so that a fetch that failed is made again.
  const [asked, setAsked] = useState<{ seat: number }>();
  useLayoutEffect(() => setAsked(undefined), [due]);
  const seat = asked?.seat === due ? due : undefined;

  async function fetchView(signal: AbortSignal): Promise<MatchView | undefined> {
    if (seat === undefined) return undefined;
    return (await matches.getMatch({ matchId: match.id, seat }, { signal })).view;
  }

  const { value, error } = useLoaded(fetchView, [seat, asked, revision]);
  const view = seat !== undefined && value?.seat === seat ? value : undefined;
  const screen =
    due === undefined || view ? null : (
      <section class="panel hand-over centered" key={due}>
        <Headline>Pass the device to {seatName(match, due)}</Headline>
        <p class="muted">No cards are shown until they ask.</p>
        <button class="primary" onClick={() => setAsked({ seat: due })}>
          Show my cards
        </button>
      </section>
    );
  return { view, screen, error };
}
