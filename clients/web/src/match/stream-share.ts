// A browser opens only six connections to a server, for all its tabs, and each stream holds one.
// So only the few tabs that were used last keep a stream, and only while they are in view.
import { randomHex } from "../api";

const MAX_STREAMS = 3;

/** Sends "change" when `mayStream` may have changed. */
export class StreamShare extends EventTarget {
  /** The tabs that have been used since this one was. */
  private readonly newer = new Set<string>();

  constructor(signal: AbortSignal) {
    super();
    const [self, tabs] = [randomHex(), new BroadcastChannel("arbiter.streams")];
    const claim = () => {
      this.newer.clear();
      if (!document.hidden) tabs.postMessage(self);
      this.dispatchEvent(new Event("change"));
    };
    tabs.onmessage = ({ data }) => {
      if (this.newer.size < MAX_STREAMS) this.newer.add(data);
      this.dispatchEvent(new Event("change"));
    };
    for (const type of ["visibilitychange", "focus", "pointerdown", "keydown"]) {
      addEventListener(type, claim, { signal });
    }
    signal.addEventListener("abort", () => tabs.close());
    claim();
  }

  get mayStream(): boolean {
    return !document.hidden && this.newer.size < MAX_STREAMS;
  }
}
