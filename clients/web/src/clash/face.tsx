// How a Clash card and a link look.
import { Affinity, type CardFace, type Link } from "clash-arbiter/v1/clash_pb";
import { titled } from "../words";

const ICONS: Partial<Record<Affinity, string>> = {
  [Affinity.FIRE]: "M12 2c1 5 7 7 7 13a7 7 0 0 1-14 0c0-2 1-4 3-5 0 2 1 3 2 3 0-4-1-7 2-11z",
  [Affinity.NATURE]: "M6 18C2 8 10 3 21 3c0 11-5 19-15 15zM3 21L14 10",
  [Affinity.AIR]: "M2 9h12a3 3 0 1 0-3-3M2 14h17a3 3 0 1 1-3 3M2 19h8",
  [Affinity.WATER]: "M2 9q2.5-5 5 0t5 0 5 0 5 0M2 16q2.5-5 5 0t5 0 5 0 5 0",
  [Affinity.EARTH]: "M2 20L9 5l5 9 3-4 5 10z",
  [Affinity.NONE]: "M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14z",
};

export function affinityName(affinity: Affinity): string {
  return affinity === Affinity.NONE ? "Neutral" : titled(Affinity[affinity]);
}

export function affinityClass(affinity: Affinity): string {
  return affinityName(affinity).toLowerCase();
}

export function nameOf(face: CardFace): string {
  return face.name || face.cardId;
}

/** The style sheet shrinks a name until its longest word fits on a line. */
export function CardName({ face }: { face: CardFace }) {
  const name = nameOf(face);
  const letters = Math.max(...name.split(/[ -]/).map((word) => word.length));
  return (
    <span class="card-name" style={{ "--letters": letters }}>
      <span>{name}</span>
    </span>
  );
}

export function AffinityMark({ affinity }: { affinity: Affinity }) {
  return (
    <svg class="affinity" viewBox="0 0 24 24" role="img" aria-label={affinityName(affinity)}>
      <path d={ICONS[affinity]} />
    </svg>
  );
}

/** `lit` names a part to light up. */
export function Face({ face, lit }: { face: CardFace; lit?: string }) {
  const part = (name: string) => (name === lit ? "lit" : undefined);
  const stats = {
    HP: face.hp,
    ATK: face.atk,
    Armor: face.armor,
    MOV: face.mov,
    SPD: face.spd,
    Range: face.range,
  };
  return (
    <span class="face" data-tier={face.tier}>
      <strong class={part("Affinity")}>
        <AffinityMark affinity={face.affinity} />
        <CardName face={face} />
      </strong>
      <span class="muted">
        <span class={part("Tier")}>Tier {face.tier}</span> ·{" "}
        <span class={part("Stage")}>Stage {face.stage}</span>
      </span>
      <span class="stats">
        {Object.entries(stats).map(([name, value]) => (
          <span class={part(name)}>
            <small>{name}</small> {value}
          </span>
        ))}
      </span>
    </span>
  );
}

export function Links({ links }: { links: Link[] }) {
  return (
    <ul class="links" aria-label="Links">
      {links.map(({ affinity, tier, cardIds, effect }) => (
        <li class={affinityClass(affinity)}>
          <AffinityMark affinity={affinity} />
          <span>
            <strong>
              {affinityName(affinity)} link, tier {tier}
            </strong>{" "}
            ({cardIds.length} cards): {effect}
          </span>
        </li>
      ))}
    </ul>
  );
}
