// Steps through a battle.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Side, type ClashEvent } from "@arbiter/clash_pb";
import type { Scene } from "../match/scene";
import { note, notesOn } from "../storage";
import { seatName } from "../words";
import { affinityClass, AffinityMark, CardName, Links } from "./face";
import { Field, type Fighter } from "./field";
import { Arithmetic, seatOf, tell } from "./story";

const STEP_MS = 1100;

export function Battle({ scene, events }: { scene: Scene; events: ClashEvent[] }) {
  const { match } = scene;
  // Step 0 has every card fielded.
  const first = events.findLastIndex(({ kind }) => kind.case === "fielded");
  const last = events.length - 1 - first;
  const within = (step: number) => Math.max(0, Math.min(step, last));
  const [step, setStep] = useState(() => within(notesOn(match.id).battleStep ?? 0));
  const [playing, setPlaying] = useState(false);
  const next = useRef<HTMLButtonElement>(null);

  useLayoutEffect(() => next.current?.focus(), []);
  useLayoutEffect(() => note(match.id, { battleStep: step }), [step]);
  useEffect(() => {
    if (step === last) return setPlaying(false);
    if (!playing) return;
    const timer = setTimeout(() => setStep(step + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, step]);

  function move(steps: number) {
    setPlaying(false);
    setStep((step) => within(step + steps));
  }

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "ArrowLeft" || key === "ArrowRight") move(key === "ArrowLeft" ? -1 : 1);
  }

  const event = events[first + step]!;
  const field = new Field(events.slice(0, first + step + 1));
  const [far, near] = scene.view.seat === 1 ? [Side.A, Side.B] : [Side.B, Side.A];
  const row = (side: Side) => (
    <Row side={side} field={field} event={event} name={seatName(match, seatOf(side))} />
  );
  return (
    <>
      <section class="battle felt" aria-label="Battle" onKeyDown={onKeyDown}>
        {row(far)}
        <div class="step" role="status">
          <p class="prompt">{tell(event, field, match)}</p>
          {event.kind.case === "hit" && <Arithmetic hit={event.kind.value} />}
        </div>
        {row(near)}
        <div class="row stepper">
          <button onClick={() => move(-last)}>Start</button>
          <button onClick={() => move(-1)}>Back</button>
          <button class="primary" ref={next} onClick={() => move(1)}>
            Next
          </button>
          <button onClick={() => setPlaying(!playing)}>{playing ? "Pause" : "Play"}</button>
          <button onClick={() => move(last)}>End</button>
        </div>
        <p class="muted centered progress">
          {field.round > 0 && `Round ${field.round} · `}Step {step} of {last}
        </p>
      </section>
      {step === last && scene.ending}
    </>
  );
}

function Row({ side, field, event, name }: { side: Side; field: Field; event: ClashEvent; name: string }) {
  const { kind } = event;
  const swing = kind.case === "hit" || kind.case === "dodge" ? kind.value : undefined;
  const actor =
    swing?.attacker ?? (kind.case === "heal" || kind.case === "idle" ? kind.value.card : undefined);
  const links = field.links.get(side) ?? [];

  function classOf(fighter: Fighter): string {
    return [
      `tile fighter lane-${fighter.lane}`,
      affinityClass(fighter.face.affinity),
      fighter.defeated && "defeated",
      links.some(({ cardIds }) => cardIds.includes(fighter.face.cardId)) && "linked",
      fighter === field.at(actor) && "acting",
      fighter === field.at(swing?.defender) && "target",
    ]
      .filter(Boolean)
      .join(" ");
  }

  return (
    <div class="side">
      <strong class="owner">{name}</strong>
      <ol class="fighters">
        {field.fighters
          .filter((fighter) => fighter.side === side)
          .map((fighter) => (
            <li key={fighter.face.cardId} class={classOf(fighter)}>
              <AffinityMark affinity={fighter.face.affinity} />
              <strong>
                <CardName face={fighter.face} />
              </strong>
              <progress value={fighter.hp} max={fighter.face.hp} aria-hidden="true" />
              <span>
                <small>HP</small> {fighter.hp}
              </span>
              <span>
                <small>Armor</small> {fighter.armor}
              </span>
              <span>
                <small>ATK</small> {fighter.face.atk}
              </span>
            </li>
          ))}
      </ol>
      <Links links={links} />
    </div>
  );
}
