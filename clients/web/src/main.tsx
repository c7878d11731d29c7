// Shows the page that the address names.
import { render, type ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ratings, tournaments } from "./api";
import { connection, isReachable, leavePage } from "./connection";
import { dropDoubleTaps } from "./double-taps";
import icon from "./icon.svg";
import { links } from "./links";
import { ClashLobby } from "./lobby/clash-lobby";
import { Home } from "./lobby/home";
import { Invitation } from "./lobby/invitation";
import { Leaderboard } from "./lobby/leaderboard";
import { History } from "./lobby/my-matches";
import { QuickMatch } from "./lobby/quick-match";
import { TournamentPage, Tournaments } from "./lobby/tournaments";
import { MatchPage } from "./match/page";
import { ReplayPage } from "./replay/page";
import { SignedIn, SignedInUnlessPublic, SignedOut, type Me } from "./sign-in";
import { load, onForgotten } from "./storage";

function Page() {
  const [, name, argument = "", further = ""] = location.hash.split("/");
  const signedIn = (page: (me: Me) => ComponentChildren) => <SignedIn page={page} />;
  const listed = (probe: () => Promise<unknown>, page: (key?: string) => ComponentChildren) => (
    <SignedInUnlessPublic probe={probe} page={page} />
  );
  const anyTournament = () => tournaments.listTournaments({ pageSize: 1 });
  const anyRating = () => ratings.getLeaderboard({ game: argument, pageSize: 1 });
  switch (name) {
    case "watch":
      return <MatchPage matchId={argument} />;
    case "replay":
      return <ReplayPage matchId={argument} playerKey={load("key")} />;
    case "tournaments":
      return listed(anyTournament, (key) => (
        <Tournaments pageToken={decodeURIComponent(argument)} playerKey={key} />
      ));
    case "tournament":
      return listed(anyTournament, (key) => <TournamentPage tournamentId={argument} playerKey={key} />);
    case "leaderboard":
      return listed(anyRating, (key) => (
        <Leaderboard game={argument} pageToken={decodeURIComponent(further)} playerKey={key} />
      ));
    case "signed-out":
      return <SignedOut />;
    case "play":
      return signedIn((me) => <MatchPage matchId={argument} me={me} />);
    case "history":
      return signedIn((me) => <History me={me} pageToken={decodeURIComponent(argument)} />);
    case "deck":
      return signedIn((me) => <ClashLobby me={me} />);
    case "quick":
      return signedIn((me) => <QuickMatch me={me} settings={new URLSearchParams(argument)} />);
    case "invitation":
      return signedIn((me) => <Invitation me={me} code={argument} />);
    default:
      return signedIn((me) => <Home me={me} />);
  }
}

function Reconnecting() {
  const [reachable, setReachable] = useState(isReachable);
  useEffect(() => {
    const stop = new AbortController();
    connection.addEventListener("change", () => setReachable(isReachable()), stop);
    return () => stop.abort();
  }, []);
  return reachable ? null : (
    <p class="problem floating" role="status">
      The arbiter cannot be reached. Reconnecting…
    </p>
  );
}

function show() {
  leavePage();
  scrollTo(0, 0);
  render(
    <>
      <header>
        <h1>
          <a href={links.home}>
            <img src={icon} alt="" /> Clash Arbiter
          </a>
        </h1>
      </header>
      <Reconnecting />
      <main key={location.hash}>
        <Page />
      </main>
    </>,
    document.body,
  );
}

document.body.replaceChildren();
dropDoubleTaps();
onForgotten(() => location.replace(links.signedOut));
addEventListener("hashchange", show);
// The back-forward cache keeps the page as it was left, so no hand may be left on it.
addEventListener("pagehide", () => render(null, document.body));
addEventListener("pageshow", ({ persisted }) => persisted && show());
show();
