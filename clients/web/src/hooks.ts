// Calls as component state.
import { useEffect, useState } from "preact/hooks";
import { retrying } from "./api";

export interface Loaded<T> {
  /** While a newer one loads, the last. */
  value?: T;
  error?: unknown;
}

/** Calls `load` whenever `inputs` change, and cancels the call before. It must be safe to repeat. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    retrying(() => load(stop.signal), stop.signal).then(
      (value) => stop.signal.aborted || setLoaded({ value }),
      (error) => stop.signal.aborted || setLoaded({ error }),
    );
    return () => stop.abort();
  }, inputs);
  return loaded;
}

export interface Task {
  run(work: () => Promise<unknown>): void;
  busy: boolean;
  error?: unknown;
}

/** Work that the user starts, one piece at a time. */
export function useTask(): Task {
  const [state, setState] = useState<Omit<Task, "run">>({ busy: false });
  function run(work: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error }),
    );
  }
  return { ...state, run };
}
