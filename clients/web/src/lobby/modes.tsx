// The server's own modes, such as a season or an event.
import type { Mode } from "clash-arbiter/v1/mode_service_pb";
import { modes } from "../api";
import { useLoaded } from "../hooks";
import { links } from "../links";
import { tellSettings } from "../match/terms";
import type { Me } from "../session";
import { gameId } from "../words";

export function Modes({ me }: { me: Me }) {
  const { value } = useLoaded(
    (signal) => modes.listModes({}, { signal }),
    [],
    () => true,
  );
  // Each game's built-in mode is its rated quick match.
  const offered = value?.modes.filter((mode) => mode.name !== gameId(mode)) ?? [];
  if (!offered.length) return null;
  return (
    <section class="panel">
      <h2>Modes</h2>
      <ul class="listing">
        {offered.map((mode) => (
          <li key={mode.name}>
            <a href={mode.rated && me.guest ? links.signIn : linkTo(mode)}>
              <strong>
                <bdi>{mode.name}</bdi>
              </strong>
              {mode.rated && me.guest && <span class="badge">Sign in to play</span>}
              <span class="muted">
                {tellSettings(mode)}
                {mode.ownedCardsOnly && ", with the cards that you own"}.
              </span>
            </a>
            {mode.rated && (
              <a class="button" href={links.leaderboard(gameId(mode), mode.ratingPool)}>
                Leaderboard
              </a>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

function linkTo({ name, game }: Mode): string {
  return game.case === "clash" ? links.deck(name) : links.quick({ mode: name });
}
