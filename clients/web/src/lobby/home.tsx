// The lobby's front page.
import { useState } from "preact/hooks";
import { MatchState } from "@arbiter/match_pb";
import { lobby, withKey } from "../api";
import { Problem, NameField } from "../controls";
import { useLoaded } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { links } from "../links";
import { SignOut, type Me } from "../sign-in";
import { load, save } from "../storage";
import { gameName, seatName } from "../words";
import { ColorClashForm } from "./color-clash-form";

export function YourName() {
  const [name, setName] = useState(load("name") ?? "");
  function rename(name: string) {
    setName(name);
    save("name", name);
  }
  return <NameField label="Your name" value={name} onChange={rename} />;
}

export function Home({ me }: { me: Me }) {
  return (
    <div class="home">
      <section class="welcome">
        <p>Two card games, and a referee whose every deal you can check afterwards.</p>
        <YourName />
      </section>
      <ColorClashForm me={me} />
      <div class="stack">
        <section class="panel clash-banner">
          <h2>Clash</h2>
          <p class="muted">
            Line up five cards, link their affinities, and watch the battle play out hit by hit.
          </p>
          <div class="row even">
            <a class="button primary" href={links.deck}>
              Build a deck
            </a>
            <HowToPlay game="clash" />
          </div>
        </section>
        <MyMatches me={me} />
        <div class="row even">
          <a class="button" href={links.tournaments()}>
            Tournaments
          </a>
          <SignOut me={me} />
        </div>
      </div>
    </div>
  );
}

function MyMatches({ me }: { me: Me }) {
  const { value, error } = useLoaded(
    (signal) => lobby.listMyMatches({ pageSize: 200 }, withKey(me.key, signal)),
    [],
    () => true,
  );
  return (
    <section class="panel">
      <h2>Your matches</h2>
      <Problem error={error} />
      {value?.matches.length === 0 && (
        <p class="muted">A match that you leave unfinished waits for you here.</p>
      )}
      <ul class="listing">
        {value?.matches.map((match) => (
          <li key={match.id}>
            <a href={links.play(match.id)}>
              <strong>{gameName(match)}</strong>
              <span class="badge">{match.state === MatchState.WAITING ? "Waiting" : "Live"}</span>
              <span class="muted">{match.seats.map((_, seat) => seatName(match, seat)).join(", ")}</span>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}
