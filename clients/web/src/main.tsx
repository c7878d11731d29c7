// Shows the page that the address names.
import { render, type ComponentChildren } from "preact";
import { arbiter, ratings, tournaments } from "./api";
import { Attention } from "./attention";
import { Pending } from "./controls";
import { dropDoubleTaps } from "./double-taps";
import { useRedraw, useShared } from "./hooks";
import icon from "./icon.svg";
import { links } from "./links";
import { ClashLobby } from "./lobby/clash-lobby";
import { Home } from "./lobby/home";
import { Invitation } from "./lobby/invitation";
import { Leaderboard } from "./lobby/leaderboard";
import { History } from "./lobby/my-matches";
import { QuickMatch } from "./lobby/quick-match";
import { TournamentPage } from "./lobby/tournament";
import { Tournaments } from "./lobby/tournaments";
import { MatchPage } from "./match/page";
import { ReplayPage } from "./replay/page";
import { checkSavedKey, session, type Me } from "./session";
import { OpenToAll, SignedIn, SignInPage, WhoYouAre } from "./sign-in";

// Where the player was before the sign-in page.
let lastAddress = links.home;

function route(): string[] {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return ["malformed"];
  }
}

function Page() {
  const [name = "", argument = "", second = "", third = ""] = route();
  const me = useShared(session);
  const signedIn = (page: (me: Me) => ComponentChildren) => <SignedIn page={page} />;
  const anyTournament = () => tournaments.listTournaments({ pageSize: 1 });
  const anyRating = () => ratings.getLeaderboard({ game: argument, pageSize: 1 });
  if (me === "unknown") return <Pending />;
  switch (name) {
    case "":
      return signedIn((me) => <Home me={me} />);
    case "watch":
      return <MatchPage matchId={argument} />;
    case "replay":
      return <ReplayPage matchId={argument} step={Number(second)} />;
    case "tournaments":
      return <OpenToAll probe={anyTournament} page={() => <Tournaments pageToken={argument} />} />;
    case "tournament":
      return <OpenToAll probe={anyTournament} page={() => <TournamentPage tournamentId={argument} />} />;
    case "leaderboard":
      return (
        <OpenToAll
          probe={anyRating}
          page={(me) => <Leaderboard me={me} game={argument} page={second} pool={third} />}
        />
      );
    case "sign-in":
      return <SignInPage from={lastAddress} />;
    case "play":
      return signedIn((me) => <MatchPage matchId={argument} me={me} />);
    case "history":
      return signedIn((me) => <History me={me} pageToken={argument} />);
    case "deck":
      return signedIn((me) => <ClashLobby me={me} modeName={argument} />);
    case "quick":
      return signedIn(() => <QuickMatch settings={new URLSearchParams(location.hash.split("/")[2])} />);
    case "invitation":
      return signedIn((me) => <Invitation me={me} code={argument} />);
    default:
      return <Pending error="This page was not found." />;
  }
}

function Notices() {
  const me = useShared(session);
  useRedraw(arbiter, "status");
  return (
    <>
      {/* A match's own page decides, since two players at one device must not be sent their hands. */}
      {typeof me !== "string" && route()[0] !== "play" && <Attention key={me.id} />}
      <Reconnecting />
    </>
  );
}

function Reconnecting() {
  return arbiter.reachable ? null : (
    <p class="problem floating" role="status">
      The arbiter cannot be reached. Reconnecting…
    </p>
  );
}

function show() {
  if (location.hash !== links.signIn) lastAddress = location.hash || links.home;
  scrollTo(0, 0);
  render(
    <>
      <header>
        <h1>
          <a href={links.home}>
            <img src={icon} alt="" /> Clash Arbiter
          </a>
        </h1>
        <WhoYouAre />
      </header>
      <Notices />
      <main key={location.hash}>
        <Page />
      </main>
    </>,
    document.body,
  );
}

document.body.replaceChildren();
dropDoubleTaps();
checkSavedKey();
addEventListener("hashchange", show);
// The back-forward cache keeps the page as it was left, so no hand may be left on it.
addEventListener("pagehide", () => render(null, document.body));
addEventListener("pageshow", ({ persisted }) => persisted && show());
show();
