// The server's tournaments, and the standings of one.
import { TournamentState, type Tournament, type TournamentReport } from "@arbiter/tournament_service_pb";
import { tournaments, withKey } from "../api";
import { Headline, NextPage, Pending } from "../controls";
import { useLoaded } from "../hooks";
import { links } from "../links";
import { tellSettings } from "../match/terms";
import { gameName, isolated, signed, titled } from "../words";

function nameOf(tournament: Tournament): string {
  return tournament.name || `${gameName(tournament)} tournament`;
}

export function Tournaments({ pageToken, playerKey }: { pageToken: string; playerKey?: string }) {
  const { value, error } = useLoaded(
    (signal) => tournaments.listTournaments({ pageSize: 20, pageToken }, withKey(playerKey, signal)),
    [],
    () => true,
  );
  if (!value) return <Pending error={error} />;
  return (
    <section class="panel narrow">
      <Headline>Tournaments</Headline>
      {value.tournaments.length === 0 && <p class="muted">This server has held none.</p>}
      <ul class="listing">
        {value.tournaments.map((tournament) => (
          <li key={tournament.id}>
            <a href={links.tournament(tournament.id)}>
              <strong>{nameOf(tournament)}</strong>
              <span class="badge">{titled(TournamentState[tournament.state])}</span>
              <span class="muted">
                {gameName(tournament)}, {tournament.entrants.length} entered
              </span>
            </a>
          </li>
        ))}
      </ul>
      <NextPage token={value.nextPageToken} link={links.tournaments} />
    </section>
  );
}

export function TournamentPage({ tournamentId, playerKey }: { tournamentId: string; playerKey?: string }) {
  const { value: tournament, error } = useLoaded(
    async (signal) => (await tournaments.getTournament({ tournamentId }, withKey(playerKey, signal))).tournament,
    [],
    (tournament) => !tournament?.endTime,
  );
  if (!tournament) return <Pending error={error} />;
  const { report, entrants } = tournament;
  return (
    <section class="panel">
      <Headline>{nameOf(tournament)}</Headline>
      <p class="muted" role="status">
        <span class="badge">{titled(TournamentState[tournament.state])}</span> {tellSettings(tournament)}
        {report && `, ${report.matches} of ${report.expectedMatches} matches played`}
      </p>
      {report ? (
        <Standings report={report} />
      ) : (
        <p>Entered: {entrants.map(({ name }) => isolated(name)).join(", ") || "nobody yet"}.</p>
      )}
    </section>
  );
}

function Standings({ report: { standings, verdict } }: { report: TournamentReport }) {
  const swiss = standings[0]?.points !== undefined;
  return (
    <>
      <p>{verdict}</p>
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
          {standings.map((row) => (
            <tr key={row.name}>
              <td>{row.rank}</td>
              <th scope="row" class="name">
                <bdi>{row.name}</bdi>
              </th>
              {swiss && <td>{row.points}</td>}
              <td>
                {signed(row.rating)}
                <small>
                  {signed(row.ratingLow)} to {signed(row.ratingHigh)}
                </small>
              </td>
              <td>
                {row.wins}–{row.draws}–{row.losses}
                {row.forfeits > 0 && <small>{row.forfeits} forfeited</small>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted">The field's average is 0 Elo. Under each rating is its 95% interval.</p>
    </>
  );
}
