// The invitations that are addressed to the player, such as a rematch's.
import type { Invitation } from "@arbiter/lobby_service_pb";
import { lobby, withKey } from "../api";
import { retrying } from "../connection";
import { Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { tellClock, tellSettings } from "../match/terms";
import type { Me } from "../sign-in";
import { isolated } from "../words";
import { acceptInvitation } from "./tables";

/** With `rematchOf`, only the invitation to that match's rematch. */
export function Inbox({ me, rematchOf }: { me: Me; rematchOf?: string }) {
  const task = useTask();
  const { value } = useLoaded(
    (signal) => lobby.listInvitations({}, withKey(me.key, signal)),
    [task.busy],
    () => true,
  );
  const invitations = value?.invitations.filter((one) => !rematchOf || one.rematchOf === rematchOf);
  const decline = (matchId: string) => retrying(() => lobby.declineInvitation({ matchId }, withKey(me.key)));
  return (
    <div class="inbox" aria-live="polite">
      {invitations?.map((invitation) => {
        const match = invitation.match!;
        return (
          <section key={match.id}>
            <p>
              <strong>{tellOffer(invitation)}</strong>
              <br />
              {tellSettings(match)}, with {match.seats.length} players. {tellClock(match)}
            </p>
            <div class="row">
              <button
                class="primary"
                onClick={() => task.run(() => acceptInvitation(me, { matchId: match.id }))}
              >
                Accept
              </button>
              <button onClick={() => task.run(() => decline(match.id))}>Decline</button>
            </div>
          </section>
        );
      })}
      <Problem error={task.error} />
    </div>
  );
}

function tellOffer({ senderId, senderName, rematchOf, match }: Invitation): string {
  // A guest has no name but the one on their seat.
  const name = senderName || match!.seats.find(({ playerId }) => playerId && playerId === senderId)?.name;
  return `${isolated(name?.trim() || "Someone")} invites you to a ${rematchOf ? "rematch" : "match"}`;
}
