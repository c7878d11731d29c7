// A table before the deal, with a link for each open seat.
import { Copyable, Headline } from "../controls";
import { absolute, links } from "../links";
import { notesOn } from "../storage";
import { gameName, seatName } from "../words";
import { Presence } from "./presence";
import type { Scene } from "./scene";

export function Waiting({ scene }: { scene: Scene }) {
  const [match, awaited] = [scene.match, scene.view.awaitedSeats];
  const codes = notesOn(match.id).invitationCodes ?? [];
  return (
    <section class="panel narrow">
      <Headline>{gameName(match)}: waiting for players</Headline>
      {match.seats.map(({ invited }, seat) => {
        const code = codes[seat];
        return invited && code ? (
          <Copyable label={`Invitation for player ${seat + 1}`} text={absolute(links.invitation(code))} />
        ) : (
          <p>
            {seatName(match, seat)}{" "}
            <span class="badge">{invited ? "Invited" : awaited.includes(seat) ? "Joining" : "Ready"}</span>{" "}
            <Presence scene={scene} seat={seat} />
          </p>
        );
      })}
      {match.game.case === "clash" && notesOn(match.id).deckIsReady && (
        <p class="muted">
          You will field <a href={links.deck(match.mode)}>your deck</a> as it stands when the match begins.
        </p>
      )}
      {codes.some(Boolean) && <p class="muted">Each invitation admits one player, so send it to one.</p>}
    </section>
  );
}
