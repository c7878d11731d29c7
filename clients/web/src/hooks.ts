// Calls and kept choices as component state.
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { load, save } from "./storage";

const REFRESH_MS = 3000;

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

/** Draws the component again whenever `target` sends an event of that type. */
export function useRedraw(target: EventTarget, type: string): void {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const stop = new AbortController();
    target.addEventListener(type, () => redraw({}), stop);
    return () => stop.abort();
  }, []);
}

/** A value that several components show. */
export class Shared<T> extends EventTarget {
  constructor(public value: T) {
    super();
  }

  set(value: T): void {
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }
}

export function useShared<T>(shared: Shared<T>): T {
  useRedraw(shared, "change");
  return shared.value;
}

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
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  mayChange?: (value?: T) => boolean,
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});

  async function follow(signal: AbortSignal) {
    while (!signal.aborted) {
      const latest: Loaded<T> = await load(signal).then(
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
  /** The signal is aborted when the user leaves the page. */
  run(work: (signal: AbortSignal) => Promise<unknown>): void;
  busy: boolean;
  /** It lasts until the user next types or presses a button. */
  error?: unknown;
}

/** Work that the user starts, one piece at a time. */
export function useTask(): Task {
  const [state, setState] = useState<Omit<Task, "run">>({ busy: false });
  const page = useMemo(() => new AbortController(), []);
  useLayoutEffect(() => () => page.abort(), []);
  function run(work: (signal: AbortSignal) => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    work(page.signal).then(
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
