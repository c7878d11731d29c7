// A sample card, whose parts light up beside what they mean.
import { create } from "clash-arbiter/protobuf";
import { Affinity, CardFaceSchema } from "clash-arbiter/v1/clash_pb";
import { useState } from "preact/hooks";
import { Face } from "./face";

const SAMPLE = { name: "Sample Hound", affinity: Affinity.FIRE, tier: 3, stage: 2 };
const STATS = { hp: 70, atk: 24, armor: 10, mov: 50, spd: 60, range: 1 };
const PARTS = {
  HP: "Its life. At 0 it is defeated.",
  ATK: "The strength of its hit.",
  Armor: "Hits wear it away before they reach HP.",
  MOV: "The highest acts first in each round.",
  SPD: "It is already counted in ATK, and breaks ties in MOV.",
  Range: "How many lanes aside it reaches. At 0, only the card that it faces.",
  Tier: "Its rarity, from 0 to 5, which its frame shows too. A format limits a deck's total.",
  Stage: "Its evolution. A format limits the cards of stage 3.",
  Affinity: "It changes the strength of hits, and forms links.",
};

export function Anatomy() {
  const [lit, setLit] = useState("");
  return (
    <section class="anatomy" aria-label="The parts of a card">
      <div class="tile fire">
        <Face face={create(CardFaceSchema, { ...SAMPLE, ...STATS })} lit={lit} />
      </div>
      {Object.entries(PARTS).map(([part, meaning]) => {
        const light = () => setLit(part);
        return (
          <button
            type="button"
            aria-pressed={part === lit}
            onPointerEnter={light}
            onFocus={light}
            onClick={light}
          >
            <strong>{part}</strong> {meaning}
          </button>
        );
      })}
      <p class="rule">
        <strong>Where ATK comes from</strong> A card has a hidden raw attack, which its SPD raises by that
        many per cent. This one's is 1,500, and its SPD is 60: 1,500 × 1.60 ÷ 100 = 24 ATK. At level 10 it
        would be 24 × 1.10, which rounds to 26.
      </p>
    </section>
  );
}
