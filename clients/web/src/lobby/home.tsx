// The lobby's front page.
import { useState } from "preact/hooks";
import { NameField } from "../controls";
import { HowToPlay } from "../how-to-play";
import { links } from "../links";
import { SignOut, type Me } from "../sign-in";
import { load, save } from "../storage";
import { ColorClashForm } from "./color-clash-form";
import { Inbox } from "./inbox";
import { MyMatches } from "./my-matches";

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
      <Inbox me={me} />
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
          <a class="button" href={links.leaderboard("color-clash")}>
            Leaderboard
          </a>
          <SignOut me={me} />
        </div>
      </div>
    </div>
  );
}
