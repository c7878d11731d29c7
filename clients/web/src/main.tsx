// Shows the page that the address names.
import { render } from "preact";
import icon from "./icon.svg";
import { links } from "./links";
import { ClashLobby } from "./lobby/clash-lobby";
import { Home } from "./lobby/home";
import { Invitation } from "./lobby/invitation";
import { QuickMatch } from "./lobby/quick-match";
import { MatchPage } from "./match/page";
import { SignedIn, type Me } from "./sign-in";

function Page() {
  const [, name, argument = ""] = location.hash.split("/");
  if (name === "watch") return <MatchPage matchId={argument} />;
  function page(me: Me) {
    switch (name) {
      case "play":
        return <MatchPage matchId={argument} me={me} />;
      case "deck":
        return <ClashLobby me={me} />;
      case "quick":
        return <QuickMatch me={me} settings={new URLSearchParams(argument)} />;
      case "invitation":
        return <Invitation me={me} code={argument} />;
      default:
        return <Home me={me} />;
    }
  }
  return <SignedIn page={page} />;
}

function show() {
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
      <main key={location.hash}>
        <Page />
      </main>
    </>,
    document.body,
  );
}

document.body.replaceChildren();
addEventListener("hashchange", show);
show();
