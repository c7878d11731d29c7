// The replay of a match on this server.
import { arbiter, clash, colorClash } from "../api";
import { Cards } from "../color-clash/cards";
import { Pending, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { links } from "../links";
import { downloadRecord } from "../match/downloads";
import { fetchMatch } from "../match/fetching";
import { Replay } from "./replay";

export function ReplayPage({ matchId, step }: { matchId: string; step: number }) {
  const task = useTask();
  const { value, error } = useLoaded(async (signal) => {
    const steps = await arbiter.replay(matchId, { signal });
    const cards = new Cards(await colorClash.describeCards({}, { signal }));
    const rules = await clash.describeRules({}, { signal });
    return { match: await fetchMatch(matchId, signal), steps, cards, rules };
  }, []);
  if (!value) return <Pending error={error} />;
  return (
    <Replay {...value} first={step} linkTo={(step) => links.replay(matchId, step)}>
      <button onClick={() => (history.length > 1 ? history.back() : location.assign(links.home))}>
        Leave the replay
      </button>
      <button onClick={() => task.run(() => downloadRecord(matchId))}>Download the record</button>
      <Problem error={task.error} />
    </Replay>
  );
}
