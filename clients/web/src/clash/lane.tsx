// One card of the deck being built, with its level, traits and place.
import { create } from "@bufbuild/protobuf";
import { TraitsSchema, type CardFace, type DeckCard } from "@arbiter/clash_pb";
import { affinityClass, Face, nameOf } from "./face";

const TRAITS = { hp: "HP", atk: "ATK", armor: "Armor", mov: "MOV", spd: "SPD", dodge: "Dodge" } as const;

interface Props {
  card: DeckCard;
  face: CardFace;
  linked: boolean;
  onChange: (card: DeckCard) => void;
  onMove: (lanes: number) => void;
  onRemove: () => void;
}

export function Lane({ card, face, linked, onChange, onMove, onRemove }: Props) {
  const traits = card.traits ?? create(TraitsSchema);
  const names = Object.keys(TRAITS) as (keyof typeof TRAITS)[];
  const ranks = names.reduce((sum, name) => sum + traits[name], 0);
  return (
    <li class={`tile ${affinityClass(face.affinity)} ${linked ? "linked" : ""}`} aria-label={nameOf(face)}>
      <Face face={face} />
      <Count label="Level" value={card.level} onChange={(level) => onChange({ ...card, level })} />
      <details>
        <summary>Traits{ranks > 0 && ` (${ranks})`}</summary>
        {names.map((name) => (
          <Count
            label={TRAITS[name]}
            value={traits[name]}
            onChange={(rank) => onChange({ ...card, traits: { ...traits, [name]: rank } })}
          />
        ))}
      </details>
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

function Count(props: { label: string; value: number; onChange: (value: number) => void }) {
  const read = (text: string) => Math.min(Math.max(Math.trunc(Number(text)) || 0, 0), 999);
  return (
    <label class="count">
      {props.label}
      <input
        type="number"
        min={0}
        placeholder="0"
        value={props.value || ""}
        onInput={(event) => props.onChange(read(event.currentTarget.value))}
      />
    </label>
  );
}
