// What a game's page is given.
import type { MessageInitShape } from "clash-arbiter/protobuf";
import type { ActionSchema, Event, Match, MatchView } from "clash-arbiter/v1/match_pb";
import type { ComponentChildren } from "preact";

export type Answer = MessageInitShape<typeof ActionSchema>;

export interface Scene {
  match: Match;
  /** A seat's view, or a spectator's while nobody at this device has asked to see theirs. */
  view: MatchView;
  viewTime: number;
  events: Event[];
  /** By seat, whether its player is connected. Unset for the viewer's own, a house bot's and an open one. */
  connected?: (boolean | undefined)[];
  /** Answers the view's decision. Unset unless the viewer can do so now. */
  act?: (action: Answer) => void;
  /** Stands where the seat's secrets would be, until the next player asks for them. */
  handOver?: ComponentChildren;
  /** The result and the record, once there is one. */
  ending: ComponentChildren;
}
