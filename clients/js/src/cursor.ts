// Gives each of a match's events once, across connections.
import { equals } from "@bufbuild/protobuf";
import { ArbiterError } from "./errors.js";
import { EventSchema, type Event, type MatchView } from "./gen/arbiter/v1/match_pb.js";

export class Cursor {
  #last?: Event;
  #rewound = false;

  get hasBegun(): boolean {
    return Boolean(this.#last);
  }

  /** It asks for the last event again, to see that a failover has not put another in its place. */
  get afterRevision(): number {
    return this.#last ? this.#last.revision - 1 : 0;
  }

  /** The error makes the stream open again, from the start. */
  rewind(): ArbiterError {
    [this.#last, this.#rewound] = [undefined, true];
    return new ArbiterError("MATCH_REWOUND", "a failover lost the match's last moves", true);
  }

  take(sent: Event[], view: MatchView | undefined): { events: Event[]; rewound: boolean } {
    const [last, rewound] = [this.#last, this.#rewound];
    const again = sent.find(({ revision }) => revision === last?.revision);
    if (last && ((again && !equals(EventSchema, again, last)) || (view && view.revision < last.revision))) {
      throw this.rewind();
    }
    const events = sent.filter(({ revision }) => revision > (last?.revision ?? 0));
    [this.#last, this.#rewound] = [events.at(-1) ?? last, false];
    return { events, rewound };
  }
}
