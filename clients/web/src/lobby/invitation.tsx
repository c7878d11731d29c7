// Takes an invited seat. It waits for a click, so that a chat's link preview does not take the seat.
import { lobby, retrying, withKey } from "../api";
import { Headline, Problem } from "../controls";
import { useTask } from "../hooks";
import { links } from "../links";
import type { Me } from "../sign-in";
import { YourName } from "./home";
import { ownSeat } from "./tables";

export function Invitation({ me, code }: { me: Me; code: string }) {
  const task = useTask();
  function accept(event: Event) {
    event.preventDefault();
    task.run(async () => {
      const request = { invitationCode: code, name: ownSeat().name };
      const { seating } = await retrying(() => lobby.acceptInvitation(request, withKey(me.key)));
      location.replace(links.play(seating!.match!.id));
    });
  }
  return (
    <form class="panel narrow" onSubmit={accept}>
      <Headline>You are invited to a match</Headline>
      <YourName />
      <Problem error={task.error} />
      <button class="primary">Take the seat</button>
    </form>
  );
}
