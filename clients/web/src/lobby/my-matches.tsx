// The player's matches: those under way, and those that are over, with their results and replays.
import { timestampDate } from "clash-arbiter/protobuf";
import { MatchState, type Match } from "clash-arbiter/v1/match_pb";
import { lobby } from "../api";
import { hasLeft, ownSeats } from "../attention";
import { Headline, NextPage, Pending, Problem } from "../controls";
import { useLoaded, useShared } from "../hooks";
import { links } from "../links";
import { fetchMatch } from "../match/fetching";
import { tellDeparture, verdict } from "../match/outcome";
import { seatsOf, type Me } from "../session";
import { load, save } from "../storage";
import { gameName, seatName } from "../words";

const PAGE_SIZE = 20;
const RESULTS_IN_LOBBY = 5;

function timeOf(match: Match): Date {
  return timestampDate(match.endTime ?? match.createTime!);
}

/** Every match under way, and the latest results. */
export function MyMatches({ me }: { me: Me }) {
  async function list(signal: AbortSignal) {
    const open = await lobby.listMyMatches({ pageSize: 200 }, { signal });
    const latest = await lobby.listMyMatches({ pageSize: PAGE_SIZE, includeEnded: true }, { signal });
    // The later reading of a match wins, since it may have ended between the two calls.
    const all = new Map([...open.matches, ...latest.matches].map((match) => [match.id, match]));
    // An old match that has just ended is in neither list.
    for (const id of load("listed")?.filter((id) => !all.has(id)) ?? []) {
      await fetchMatch(id, signal).then(
        (match) => all.set(id, match),
        () => signal.throwIfAborted(),
      );
    }
    const ended = [...all.values()].filter(({ result }) => result).sort((a, b) => +timeOf(b) - +timeOf(a));
    const listed = [
      ...[...all.values()].filter(({ result }) => !result),
      ...ended.slice(0, RESULTS_IN_LOBBY),
    ];
    save(
      "listed",
      listed.map(({ id }) => id),
    );
    return listed;
  }
  const { value: matches, error } = useLoaded(list, [], () => true);
  return (
    <section class="panel">
      <h2>Your matches</h2>
      <Problem error={error} />
      {matches && <Listing matches={matches} me={me} />}
      <a class="button" href={links.history()}>
        All your matches
      </a>
    </section>
  );
}

export function History({ me, pageToken }: { me: Me; pageToken: string }) {
  const request = { pageSize: PAGE_SIZE, pageToken, includeEnded: true };
  const { value, error } = useLoaded(
    (signal) => lobby.listMyMatches(request, { signal }),
    [],
    () => true,
  );
  if (!value) return <Pending error={error} />;
  return (
    <section class="panel narrow">
      <Headline>All your matches</Headline>
      <Listing matches={value.matches} me={me} />
      <NextPage token={value.nextPageToken} link={links.history} />
    </section>
  );
}

function Listing({ matches, me }: { matches: Match[]; me: Me }) {
  if (!matches.length) return <p class="muted">Matches under way, and their results, will be listed here.</p>;
  return (
    <ul class="listing">
      {matches.map((match) => (
        <li key={match.id}>
          <a href={links.play(match.id)}>
            <strong>{gameName(match)}</strong>
            {match.rated && <span class="badge">Rated</span>}
            <Status match={match} me={me} />
            <span class="muted">{match.seats.map((_, seat) => seatName(match, seat)).join(", ")}</span>
            <small>{timeOf(match).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}</small>
          </a>
          {match.state === MatchState.FINISHED && (
            <a class="button" href={links.replay(match.id)}>
              Replay
            </a>
          )}
        </li>
      ))}
    </ul>
  );
}

function Status({ match, me }: { match: Match; me: Me }) {
  const { result, state, clock } = match;
  useShared(ownSeats);
  if (!result && seatsOf(me, match).every((seat) => hasLeft(match.id, seat))) {
    return <span class="result">You forfeited. The others play on.</span>;
  }
  if (state === MatchState.WAITING) return <span class="badge">Waiting</span>;
  if (!result)
    return <span class={`badge ${clock ? "urgent" : ""}`}>{clock ? "Live, on the clock" : "Live"}</span>;
  const causes = result.departures.map((departure) => tellDeparture(match, departure, result));
  return (
    <span class="result">{[`${verdict(match, result, seatsOf(me, match))}.`, ...causes].join(" ")}</span>
  );
}
