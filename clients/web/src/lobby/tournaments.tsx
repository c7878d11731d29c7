// The server's tournaments.
import { TournamentState, type Tournament } from "clash-arbiter/v1/tournament_service_pb";
import { tournaments } from "../api";
import { Headline, NextPage, Pending } from "../controls";
import { useLoaded } from "../hooks";
import { links } from "../links";
import { gameName, titled } from "../words";

export function nameOf(tournament: Tournament): string {
  return tournament.name || `${gameName(tournament)} tournament`;
}

export function Tournaments({ pageToken }: { pageToken: string }) {
  const { value, error } = useLoaded(
    (signal) => tournaments.listTournaments({ pageSize: 20, pageToken }, { signal }),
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
