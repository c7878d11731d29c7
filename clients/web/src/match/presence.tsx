// Whether another seat's player is connected.
import { useEffect, useState } from "preact/hooks";
import type { Scene } from "./scene";

// A reload drops a stream for a moment, and a hidden tab opens one for a moment. Neither is news.
const SETTLE_MS = 1000;

export function Presence({ scene, seat }: { scene: Scene; seat: number }) {
  const connected = scene.connected?.[seat];
  const [shown, setShown] = useState<boolean>();
  useEffect(() => {
    const timer = setTimeout(() => setShown(connected), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [connected]);
  if (connected === undefined) return null;
  return (
    <small class="presence" data-connected={shown}>
      {shown !== undefined && (shown ? "Connected" : "Not connected")}
    </small>
  );
}
