// The replay of a match on this server.
import { clash, colorClash, matches, withKey } from "../api";
import { Cards } from "../color-clash/cards";
import { Pending } from "../controls";
import { useLoaded } from "../hooks";
import { fetchMatch } from "../match/fetching";
import { Replay } from "./replay";

export function ReplayPage({ matchId, playerKey }: { matchId: string; playerKey?: string }) {
  const { value, error } = useLoaded(async (signal) => {
    const steps = [];
    for await (const news of matches.replayMatch({ matchId }, withKey(playerKey, signal))) {
      steps.push(...news.steps);
    }
    const cards = new Cards(await colorClash.describeCards({}, { signal }));
    const rules = await clash.describeRules({}, { signal });
    return { match: await fetchMatch(matchId, playerKey, signal), steps, cards, rules };
  }, []);
  return value ? <Replay {...value} /> : <Pending error={error} />;
}
