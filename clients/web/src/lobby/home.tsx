// The lobby's front page.
import { NameField, Problem } from "../controls";
import { useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { links } from "../links";
import { rename, type Me } from "../session";
import { SignOut } from "../sign-in";
import { ColorClashForm } from "./color-clash-form";
import { Inbox } from "./inbox";
import { Modes } from "./modes";
import { MyMatches } from "./my-matches";

export function YourName({ me }: { me: Me }) {
  const task = useTask();
  return (
    <>
      <NameField
        label="Your name"
        value={me.name}
        onChange={(name) => task.run(() => rename(me, name.trim()))}
      />
      <Problem error={task.error} />
    </>
  );
}

export function Home({ me }: { me: Me }) {
  return (
    <div class="home">
      <section class="welcome">
        <p>Two card games, and a referee whose every deal you can check afterwards.</p>
        <YourName me={me} />
      </section>
      <Inbox />
      <ColorClashForm me={me} />
      <div class="stack">
        <section class="panel clash-banner">
          <h2>Clash</h2>
          <p class="muted">
            Line up five cards, link their affinities, and watch the battle play out hit by hit.
          </p>
          <div class="row even">
            <a class="button primary" href={links.deck()}>
              Build a deck
            </a>
            <HowToPlay game="clash" />
          </div>
        </section>
        <Modes me={me} />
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
