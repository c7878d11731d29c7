// One tournament: its standings, its rounds or bracket, and the way to each match.
import { useState } from "preact/hooks";
import { MatchState } from "clash-arbiter/v1/match_pb";
import { TournamentState, TournamentSystem } from "clash-arbiter/v1/tournament_service_pb";
import type { Tournament, TournamentMatch } from "clash-arbiter/v1/tournament_service_pb";
import { tournaments } from "../api";
import { Headline, Pending, Problem } from "../controls";
import { useLoaded } from "../hooks";
import { links } from "../links";
import { tellSettings } from "../match/terms";
import { isolated, signed, titled } from "../words";
import { nameOf } from "./tournaments";

const SYSTEMS: Partial<Record<TournamentSystem, [name: string, ranking: string]>> = {
  [TournamentSystem.ROUND_ROBIN]: ["Round robin", "Everyone meets everyone, and is ranked by Elo."],
  [TournamentSystem.GAUNTLET]: [
    "Gauntlet",
    "The first entrant meets each of the others. They are ranked by Elo.",
  ],
  [TournamentSystem.SWISS]: [
    "Swiss",
    "A pairing won, or a bye, is a point. Ties go to Buchholz, the sum of the opponents' points; then to Sonneborn-Berger (S-B), the sum of the points of those beaten, with half for a level pairing; then to Elo.",
  ],
  [TournamentSystem.ELIMINATION]: [
    "Elimination",
    "Entrants are ranked by the round reached, and then by Elo. If a pairing stays level, the higher seed goes through.",
  ],
};

export function TournamentPage({ tournamentId }: { tournamentId: string }) {
  const { value: tournament, error } = useLoaded(
    async (signal) => (await tournaments.getTournament({ tournamentId }, { signal })).tournament,
    [],
    (tournament) => !tournament?.endTime,
  );
  if (!tournament) return <Pending error={error} />;
  const { report, entrants, system } = tournament;
  const winners = report?.winners.map(isolated) ?? [];
  return (
    <>
      <section class="panel">
        <Headline>{nameOf(tournament)}</Headline>
        <p class="muted" role="status">
          <span class="badge">{titled(TournamentState[tournament.state])}</span> {SYSTEMS[system]?.[0]}.{" "}
          {tellSettings(tournament)}
          {report && `, ${report.matches} of ${report.expectedMatches} matches played`}
        </p>
        {winners.length > 0 && (
          <h3>{`${winners[1] ? "Tied for first" : "Winner"}: ${winners.join(", ")}`}</h3>
        )}
        {report ? (
          <Standings tournament={tournament} />
        ) : (
          <p>Entered: {entrants.map(({ name }) => isolated(name)).join(", ") || "nobody yet"}.</p>
        )}
      </section>
      {Boolean(report?.rounds.length) && <Rounds tournament={tournament} />}
      {report && <Matches tournament={tournament} />}
    </>
  );
}

function Standings({ tournament: { report, system } }: { tournament: Tournament }) {
  const swiss = system === TournamentSystem.SWISS;
  return (
    <>
      <p>{report!.verdict}</p>
      <table class="standings">
        <thead>
          <tr>
            <th>#</th>
            <th class="name">Entrant</th>
            {swiss && <th>Points</th>}
            <th>Elo</th>
            <th>
              <abbr title="Wins, draws and losses">W–D–L</abbr>
            </th>
          </tr>
        </thead>
        <tbody>
          {report!.standings.map((row) => (
            <tr key={row.name}>
              <td>{row.rank || "–"}</td>
              <th scope="row" class="name">
                <bdi>{row.name}</bdi>
                {row.tooClose && <small>too close to call with the next</small>}
              </th>
              {swiss && (
                <td>
                  {row.points}
                  <small>Buchholz {row.buchholz}</small>
                  <small>S-B {row.sonnebornBerger}</small>
                </td>
              )}
              <td>
                {row.rank ? signed(row.rating) : "–"}
                {row.rank > 0 && <small>{`${signed(row.ratingLow)} to ${signed(row.ratingHigh)}`}</small>}
              </td>
              <td>
                {row.wins}–{row.draws}–{row.losses}
                {row.forfeits > 0 && <small>{row.forfeits} forfeited</small>}
                {row.unrated > 0 && <small>{row.unrated} unrated</small>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted">
        {SYSTEMS[system]?.[1]} Under each rating is its 95% interval. The average is 0, leaving out anyone who
        won or lost everything. A match that was aborted, or that nobody could play, is not rated.
      </p>
    </>
  );
}

function Rounds({ tournament: { report, system } }: { tournament: Tournament }) {
  const bracket = system === TournamentSystem.ELIMINATION;
  return (
    <section class="panel">
      <h2>{bracket ? "Bracket" : "Rounds"}</h2>
      <div class={`rounds ${bracket ? "bracket" : ""}`} tabIndex={0} role="group" aria-label="Rounds">
        {report!.rounds.map(({ bouts }, round) => (
          <div>
            <h3>Round {round + 1}</h3>
            <ul>
              {bouts.map(({ names, wins, winner }) => (
                <li>
                  {names.map((name, at) => (
                    <p class={name === winner ? "won" : "muted"}>
                      <bdi>{name}</bdi> <span>{names.length > 1 ? wins[at] : "bye"}</span>
                    </p>
                  ))}
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
    </section>
  );
}

function Matches({ tournament: { id, endTime } }: { tournament: Tournament }) {
  const [tokens, setTokens] = useState([""]);
  const { value, error } = useLoaded(
    (signal) =>
      tournaments.listTournamentMatches(
        { tournamentId: id, pageSize: 50, pageToken: tokens.at(-1) },
        { signal },
      ),
    [tokens, Boolean(endTime)],
    () => !endTime,
  );
  return (
    <section class="panel">
      <h2>Matches</h2>
      <Problem error={error} />
      <ul class="listing">
        {value?.matches.map((match) => (
          <Row key={match.matchKey} match={match} />
        ))}
      </ul>
      <div class="row">
        {tokens.length > 1 && <button onClick={() => setTokens(tokens.slice(0, -1))}>Newer</button>}
        {value?.nextPageToken && (
          <button onClick={() => setTokens([...tokens, value.nextPageToken])}>Older</button>
        )}
      </div>
    </section>
  );
}

function Row({ match: { matchId, names, state, winner } }: { match: TournamentMatch }) {
  const over = state === MatchState.FINISHED;
  const result = winner === undefined ? "A draw" : `${isolated(names[winner]!)} won`;
  return (
    <li>
      <a href={matchId ? (over ? links.replay : links.watch)(matchId) : undefined}>
        <strong>{names.map(isolated).join(" against ")}</strong>
        <span class="badge">{titled(MatchState[state]) || "Due"}</span>
        <span class="muted">
          {over && `${result}. `}
          {!matchId && state > 0 && "On this server, only its players may open it."}
        </span>
      </a>
    </li>
  );
}
