// Counts a seat's time down from the last view. Only the arbiter decides that it has run out.
import { useEffect, useState } from "preact/hooks";
import type { Scene } from "./scene";

const URGENT_SECONDS = 10;

export function Clock({ scene: { view, viewTime }, seat }: { scene: Scene; seat: number }) {
  const time = view.toAct.includes(seat) ? view.timeLeft[seat] : undefined;
  const [, tick] = useState(0);
  useEffect(() => {
    if (!time) return;
    const timer = setInterval(() => tick(performance.now()), 250);
    return () => clearInterval(timer);
  }, [time]);
  if (!time) return null;
  const ms = time.decisionMs + time.reserveMs - (performance.now() - viewTime);
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const urgent = seconds <= URGENT_SECONDS;
  return (
    <>
      <span class={`badge clock ${urgent ? "urgent" : ""}`} role="timer">
        {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
      </span>
      {urgent && seat === view.seat && (
        <span class="unseen" role="alert">
          Your time is running out.
        </span>
      )}
    </>
  );
}
