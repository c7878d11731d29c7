// The invitations that are addressed to the player, such as a rematch's.
import type { Invitation } from "clash-arbiter/v1/lobby_service_pb";
import { lobby } from "../api";
import { Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { tellClock, tellSettings } from "../match/terms";
import { isolated, playerName } from "../words";
import { acceptInvitation } from "./tables";

/** With `rematchOf`, only the invitation to that match's rematch. */
export function Inbox({ rematchOf }: { rematchOf?: string }) {
  const task = useTask();
  const { value } = useLoaded(
    (signal) => lobby.listInvitations({}, { signal }),
    [task.busy],
    () => true,
  );
  const invitations = value?.invitations.filter((one) => !rematchOf || one.rematchOf === rematchOf);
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
                onClick={() => task.run((signal) => acceptInvitation({ matchId: match.id }, signal))}
              >
                Accept
              </button>
              <button onClick={() => task.run(() => lobby.declineInvitation({ matchId: match.id }))}>
                Decline
              </button>
            </div>
          </section>
        );
      })}
      <Problem error={task.error} />
    </div>
  );
}

function tellOffer({ senderId, senderName, rematchOf }: Invitation): string {
  return `${isolated(senderId ? playerName(senderName, senderId) : "Someone")} invites you to a ${rematchOf ? "rematch" : "match"}`;
}
