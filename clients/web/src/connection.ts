// Makes a call again until the arbiter answers, and knows meanwhile that it cannot be reached.
import { mayPass } from "./failures";

const MAX_PAUSE_MS = 3000;
const failing = new Set<object>();

/** Sends "change" when `isReachable()` may have changed. */
export const connection = new EventTarget();

export function isReachable(): boolean {
  return failing.size === 0;
}

/** Ends early if `target` sends an event of that type. */
export function sleep(ms: number, target?: EventTarget, type = "change"): Promise<void> {
  return new Promise((resolve) => {
    function wake() {
      target?.removeEventListener(type, wake);
      resolve();
    }
    setTimeout(wake, ms);
    target?.addEventListener(type, wake);
  });
}

let page = new AbortController();

/** Gives up the calls that the user started on the page that they are leaving. */
export function leavePage(): void {
  page.abort();
  page = new AbortController();
}

/**
 * For calls that are safe to repeat: reads, actions, joins, and creations with a request id.
 * A stream calls `answered` at each message, since it may not end for a long time.
 */
export async function retrying<T>(
  call: (answered: () => void) => Promise<T>,
  signal = page.signal,
): Promise<T> {
  const self = {};
  let failures = 0;
  function count(now: number) {
    failures = now;
    failures ? failing.add(self) : failing.delete(self);
    connection.dispatchEvent(new Event("change"));
  }
  try {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await call(() => count(0));
      } catch (error) {
        if (signal.aborted || !mayPass(error)) throw error;
      }
      count(failures + 1);
      // Jittered, so that a restarted server's clients do not all come back at once.
      await sleep(Math.min(125 * 2 ** failures, MAX_PAUSE_MS) * (0.5 + Math.random() / 2), signal, "abort");
    }
  } finally {
    count(0);
  }
}
