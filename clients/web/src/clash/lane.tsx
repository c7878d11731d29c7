// One card of the deck being built, with its level, traits and place.
import { create } from "clash-arbiter/protobuf";
import { useState } from "preact/hooks";
import { TraitsSchema, type CardFace, type DeckCard } from "clash-arbiter/v1/clash_pb";
import { affinityClass, Face, nameOf } from "./face";
import { Hexagon, TRAITS } from "./hexagon";

const MAX_UINT32 = 2 ** 32 - 1;

interface Props {
  card: DeckCard;
  face: CardFace;
  linked: boolean;
  /** What the arbiter finds wrong with this card. */
  faults: string[];
  onChange: (card: DeckCard) => void;
  onMove: (lanes: number) => void;
  onRemove: () => void;
}

export function Lane({ card, face, linked, faults, onChange, onMove, onRemove }: Props) {
  const traits = card.traits ?? create(TraitsSchema);
  const ranks = TRAITS.reduce((sum, [trait]) => sum + traits[trait], 0);
  return (
    <li
      class={`tile ${affinityClass(face.affinity)} ${linked ? "linked" : ""} ${faults.length ? "at-fault" : ""}`}
      aria-label={nameOf(face)}
    >
      <Face face={face} />
      <Count label="Level" value={card.level} onChange={(level) => onChange({ ...card, level })} />
      <details>
        <summary>
          Traits{ranks > 0 && ` (${ranks})`} <Hexagon traits={traits} />
        </summary>
        {TRAITS.map(([trait, name]) => (
          <Count
            label={name}
            value={traits[trait]}
            onChange={(rank) => onChange({ ...card, traits: { ...traits, [trait]: rank } })}
          />
        ))}
      </details>
      <div class="faults" role="status">
        {faults.map((message) => (
          <p>{message}</p>
        ))}
      </div>
      <div class="tools">
        <button aria-label="Move to the lane before" onClick={() => onMove(-1)}>
          ←
        </button>
        <button aria-label="Remove" onClick={onRemove}>
          ×
        </button>
        <button aria-label="Move to the lane after" onClick={() => onMove(1)}>
          →
        </button>
      </div>
    </li>
  );
}

/** It never rewrites what is being typed. What is no count stays in the field, marked, and changes nothing. */
function Count(props: { label: string; value: number; onChange: (value: number) => void }) {
  const [first] = useState(props.value);
  const [valid, setValid] = useState(true);
  function read({ validity, value }: HTMLInputElement) {
    setValid(validity.valid);
    if (validity.valid) props.onChange(Math.min(Number(value), MAX_UINT32));
  }
  return (
    <>
      <label class="count">
        {props.label}
        <input
          type="number"
          min={0}
          placeholder="0"
          defaultValue={first || ""}
          aria-invalid={!valid}
          onInput={(event) => read(event.currentTarget)}
        />
      </label>
      {!valid && (
        <p class="faults" role="alert">
          Type a whole number, 0 or more.
        </p>
      )}
    </>
  );
}
