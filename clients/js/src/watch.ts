// Follows a match as a seat or a spectator, without playing it.
import type { CallOptions, Connection } from "./connection.js";
import { Cursor } from "./cursor.js";
import { ArbiterError } from "./errors.js";
import type { Event, MatchView } from "./gen/arbiter/v1/match_pb.js";
import { MatchService } from "./gen/arbiter/v1/match_service_pb.js";

export interface Update {
  /** Those since the last update. */
  events: Event[];
  /** Unset while more events are on their way, and if only the presence has changed. */
  view?: MatchView;
  /** A failover undid events that you were given. Drop them all, since these start again from the first. */
  rewound: boolean;
  /** Set if it was asked for, and has changed. */
  connectedSeats?: number[];
}

export async function watch(
  connection: Connection,
  request: { matchId: string; seat?: number; withPresence?: boolean },
  onUpdate: (update: Update) => void,
  options?: CallOptions,
): Promise<void> {
  const cursor = new Cursor();
  for (;;) {
    try {
      return await connection.stream(
        MatchService.method.watchMatch,
        {
          opened: (socket) => socket.send({ ...request, afterRevision: cursor.afterRevision }),
          received: ({ events, view, presence }) =>
            onUpdate({ ...cursor.take(events, view), view, connectedSeats: presence?.connectedSeats }),
        },
        options,
      );
    } catch (error) {
      // The second is for a revision that the match no longer has.
      const lost = ["MATCH_REWOUND", "INVALID_REQUEST"];
      if (!(error instanceof ArbiterError && lost.includes(error.reason) && cursor.hasBegun)) throw error;
      cursor.rewind();
    }
  }
}
