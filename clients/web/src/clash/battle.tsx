// Steps through a battle.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Side, type ClashEvent } from "clash-arbiter/v1/clash_pb";
import type { Scene } from "../match/scene";
import { Stepper } from "../match/stepper";
import { affinityClass, AffinityMark, CardName, Links } from "./face";
import { Field, type Fighter } from "./field";
import { Hexagon } from "./hexagon";
import { Initiative, LineUp } from "./line-ups";
import { Arithmetic, ownerOf, tell } from "./story";

export function wasFought({ events }: Pick<Scene, "events">): boolean {
  return events.some(({ kind }) => kind.case === "clash" && kind.value.kind.case === "fielded");
}

export function Battle(props: { scene: Scene; step: number; onStep: (step: number) => void }) {
  const { scene, onStep } = props;
  const { match } = scene;
  const events = scene.events.flatMap(({ kind }) => (kind.case === "clash" ? [kind.value] : []));
  // Step 0 has every card fielded.
  const first = events.findLastIndex(({ kind }) => kind.case === "fielded");
  const last = events.length - 1 - first;
  const step = Math.min(props.step, last);
  const event = events[first + step]!;
  const field = new Field(events.slice(0, first + step + 1));
  const story = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const ending = step === last ? document.querySelector(".ending h2") : null;
    (ending ?? story.current)?.scrollIntoView({ block: "nearest" });
  }, [step]);
  const [far, near] = scene.view.seat === 1 ? [Side.A, Side.B] : [Side.B, Side.A];
  const row = (side: Side) => <Row side={side} field={field} event={event} name={ownerOf(match, side)} />;
  return (
    <>
      <section class="battle felt" aria-label="Battle">
        {row(far)}
        <div class="step" role="status" ref={story}>
          <p class="prompt">{tell(event, field, match)}</p>
          {event.kind.case === "hit" && <Arithmetic hit={event.kind.value} />}
        </div>
        {row(near)}
      </section>
      {step === last && scene.ending}
      <Initiative match={match} field={field} actor={field.at(turnOf(event))} />
      <LineUp match={match} field={field} side={near} />
      <LineUp match={match} field={field} side={far} />
      <Stepper
        step={step}
        last={last}
        label={`${field.round ? `Round ${field.round} · ` : ""}Step ${step} of ${last}`}
        onStep={onStep}
      />
    </>
  );
}

/** The card whose turn the event is. */
function turnOf({ kind }: ClashEvent) {
  if (kind.case === "hit" || kind.case === "dodge") return kind.value.attacker;
  return kind.case === "idle" ? kind.value.card : undefined;
}

function Row({ side, field, event, name }: { side: Side; field: Field; event: ClashEvent; name: string }) {
  const { kind } = event;
  const target = kind.case === "hit" || kind.case === "dodge" ? kind.value.defender : undefined;
  const actor = kind.case === "heal" ? kind.value.card : turnOf(event);
  const links = field.links.get(side) ?? [];

  function classOf(fighter: Fighter): string {
    return [
      `tile fighter lane-${fighter.lane}`,
      affinityClass(fighter.face.affinity),
      fighter.defeated && "defeated",
      links.some(({ cardIds }) => cardIds.includes(fighter.face.cardId)) && "linked",
      fighter === field.at(actor) && "acting",
      fighter === field.at(target) && "target",
    ]
      .filter(Boolean)
      .join(" ");
  }

  return (
    <div class="side">
      <strong class="owner">{name}</strong>
      <ol class="fighters">
        {field.of(side).map((fighter) => (
          <li key={fighter.face.cardId} class={classOf(fighter)}>
            <div class="marks" data-tier={fighter.face.tier}>
              <AffinityMark affinity={fighter.face.affinity} />
              <Hexagon traits={fighter.traits} />
              <small>Lv {fighter.face.level}</small>
              {field.initiative.includes(fighter) && (
                <span class="badge" title="Its turn in this round">
                  {field.initiative.indexOf(fighter) + 1}
                </span>
              )}
            </div>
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
