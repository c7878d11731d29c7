// Calls and kept choices as component state.
import { useEffect, useState } from "preact/hooks";
import { retrying, sleep } from "./connection";
import { load, save } from "./storage";

const REFRESH_MS = 3000;

export interface Loaded<T> {
  /** While a newer one loads, the last. */
  value?: T;
  error?: unknown;
}

/**
 * Calls `load` whenever `inputs` change, and cancels the call before. It must be safe to repeat.
 * While `mayChange` says so of the last value, it is loaded again every few seconds that the tab is in view.
 */
export function useLoaded<T>(
  load: (signal: AbortSignal, answered: () => void) => Promise<T>,
  inputs: unknown[],
  mayChange?: (value?: T) => boolean,
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});

  async function follow(signal: AbortSignal) {
    while (!signal.aborted) {
      const latest: Loaded<T> = await retrying((answered) => load(signal, answered), signal).then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
      if (!signal.aborted) setLoaded(latest);
      if (!mayChange?.(latest.value)) return;
      do await sleep(REFRESH_MS, document, "visibilitychange");
      while (document.hidden && !signal.aborted);
    }
  }

  useEffect(() => {
    const stop = new AbortController();
    follow(stop.signal);
    return () => stop.abort();
  }, inputs);
  return loaded;
}

export interface Task {
  run(work: () => Promise<unknown>): void;
  busy: boolean;
  /** It lasts until the user next types or presses a button. */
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
  useEffect(() => {
    if (!state.error) return;
    const stop = new AbortController();
    const dismiss = () => setState(({ busy }) => ({ busy }));
    addEventListener("input", dismiss, stop);
    addEventListener("click", ({ target }) => (target as Element).closest("button") && dismiss(), stop);
    return () => stop.abort();
  }, [state.error]);
  return { ...state, run };
}

/** A form's fields, which the browser keeps. Gives them, a way to change some, and a field's props. */
export function useChoices<Form extends object>(name: "colorClashChoices" | "clashChoices", defaults: Form) {
  const [form, setForm] = useState<Form>(() => ({ ...defaults, ...load(name) }));
  function choose(change: Partial<Form>) {
    setForm({ ...form, ...change });
    save(name, { ...form, ...change });
  }
  function bound<Field extends keyof Form>(field: Field) {
    return { value: form[field], onChange: (value: Form[Field]) => choose({ ...form, [field]: value }) };
  }
  return { form, choose, bound };
}
