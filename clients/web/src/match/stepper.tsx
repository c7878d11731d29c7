// Steps through a battle or a replay. It is fixed to the screen, so that its buttons never move.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const STEP_MS = 1100;

interface Props {
  /** From 0 to `last`. */
  step: number;
  last: number;
  label: string;
  onStep: (step: number) => void;
}

export function Stepper({ step, last, label, onStep }: Props) {
  const [playing, setPlaying] = useState(false);
  const next = useRef<HTMLButtonElement>(null);
  // Keys may come faster than the page is drawn.
  const latest = useRef(step);
  latest.current = step;

  function move(steps: number) {
    setPlaying(false);
    latest.current = Math.max(0, Math.min(latest.current + steps, last));
    onStep(latest.current);
  }

  useLayoutEffect(() => next.current?.focus({ preventScroll: true }), []);
  useEffect(() => {
    if (step === last) return setPlaying(false);
    if (!playing) return;
    const timer = setTimeout(() => onStep(step + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, step]);
  // On the whole page, since the result takes the focus at the last step.
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last }[event.key];
      if (document.querySelector("dialog[open]")) return;
      if (!steps || event.altKey || event.metaKey || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      move(steps);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  return (
    <nav class="stepper" aria-label="Steps">
      <label>
        <span class="muted progress">{label}</span>
        <input
          type="range"
          max={last}
          value={step}
          onInput={(event) => move(event.currentTarget.valueAsNumber - latest.current)}
        />
      </label>
      <div>
        <button onClick={() => move(-last)}>Start</button>
        <button onClick={() => move(-1)}>Back</button>
        <button class="primary" ref={next} onClick={() => move(1)}>
          Next
        </button>
        <button onClick={() => (step === last && move(-last), setPlaying(!playing))}>
          {playing ? "Pause" : "Play"}
        </button>
        <button onClick={() => move(last)}>End</button>
      </div>
    </nav>
  );
}
