// Says what an invitation is to. It takes the seat on a click, so that a chat's link preview does not.
import type { Match } from "clash-arbiter/v1/match_pb";
import { lobby } from "../api";
import { Headline, Pending, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { links } from "../links";
import { tellClock, tellSettings } from "../match/terms";
import { seatsOf, type Me } from "../session";
import { seatName } from "../words";
import { YourName } from "./home";
import { acceptInvitation } from "./tables";

export function Invitation({ me, code }: { me: Me; code: string }) {
  const task = useTask();
  const { value, error } = useLoaded(
    (signal) => lobby.getInvitation({ invitationCode: code }, { signal }),
    [],
  );
  if (!value) return <Pending error={error} />;
  const match = value.match!;
  const seated = seatsOf(me, match).some((seat) => seat !== value.seat);

  function accept(event: Event) {
    event.preventDefault();
    task.run((signal) => acceptInvitation({ invitationCode: code }, signal));
  }

  return (
    <form class="panel narrow" onSubmit={accept}>
      <Headline>{hostOf(match)} invites you to a match</Headline>
      <p>
        {tellSettings(match)}, with {match.seats.length} players.
      </p>
      <p class="muted">{tellClock(match)}</p>
      {seated ? (
        <>
          <p class="problem" role="alert">
            You already have a seat in this match. Send this link to a friend: if you take their seat, they
            cannot join.
          </p>
          <a class="button primary" href={links.play(match.id)}>
            Go to your own seat
          </a>
        </>
      ) : (
        <YourName me={me} />
      )}
      <Problem error={task.error} />
      <button class={seated ? "" : "primary"}>Take the seat{seated && " anyway"}</button>
    </form>
  );
}

/** This client gives a table's creator the first seat. */
function hostOf(match: Match): string {
  const seat = match.seats.findIndex(({ invited, houseBot }) => !invited && !houseBot);
  return seat < 0 ? "Someone" : seatName(match, seat);
}
