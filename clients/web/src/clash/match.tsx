// A match of Clash: the decks are sealed, and then the battle is stepped through.
import { useMemo, useState } from "preact/hooks";
import type { ClashView } from "@arbiter/clash_pb";
import { Headline } from "../controls";
import { Clock } from "../match/clock";
import type { Scene } from "../match/scene";
import { note, notesOn } from "../storage";
import { seatName } from "../words";
import { Battle, wasFought } from "./battle";
import { Builder } from "./builder";

export function ClashMatch({ scene, clash }: { scene: Scene; clash: ClashView }) {
  const { match, view, act } = scene;
  // Every view brings new copies of these, though they never change.
  const { catalog, format } = useMemo(() => clash, [view.seat]);
  const [step, setStep] = useState(() => notesOn(match.id).battleStep ?? 0);

  function onStep(battleStep: number) {
    setStep(battleStep);
    note(match.id, { battleStep });
  }

  if (wasFought(scene) && view.result) return <Battle scene={scene} step={step} onStep={onStep} />;
  if (view.result) return <>{scene.ending}</>;
  if (scene.handOver) return <>{scene.handOver}</>;

  const seats = match.seats.map((_, seat) => (
    <span>
      {seatName(match, seat)} <span class="badge">{view.toAct.includes(seat) ? "Choosing" : "Sealed"}</span>{" "}
      <Clock scene={scene} seat={seat} />
    </span>
  ));
  if (view.seat === undefined || !view.toAct.includes(view.seat)) {
    return (
      <section class="panel narrow">
        <Headline>Waiting for the decks</Headline>
        <p class="muted">Each deck stays sealed until both are in.</p>
        {seats}
      </section>
    );
  }
  return (
    <Builder
      key={view.seat}
      catalog={catalog}
      format={format!}
      awaited
      actions={(deck) => (
        <div class="row middle">
          <button
            class="primary"
            disabled={!act}
            onClick={() => act?.({ kind: { case: "deck", value: deck } })}
          >
            Field this deck
          </button>
          {seats}
        </div>
      )}
    />
  );
}
