// A card's six trait ranks, each drawn out along its own spoke.
import type { Traits } from "clash-arbiter/v1/clash_pb";

export const TRAITS = [
  ["hp", "HP"],
  ["atk", "ATK"],
  ["armor", "Armor"],
  ["mov", "MOV"],
  ["spd", "SPD"],
  ["dodge", "Dodge"],
] as const;

// Rank 0 lies a little out from the middle, so that a single trait still makes a shape.
const [CORE, PER_RANK, RIM, LABELS] = [5, 5, 30, 38];

function along(spoke: number, distance: number): [x: number, y: number] {
  const angle = (spoke * Math.PI) / 3;
  return [distance * Math.sin(angle), -distance * Math.cos(angle)];
}

export function Hexagon({ traits, labeled }: { traits: Traits | undefined; labeled?: boolean }) {
  const ranks = TRAITS.map(([trait]) => traits?.[trait] ?? 0);
  const texts = TRAITS.map(([, name], spoke) => `${name} ${ranks[spoke]}`);
  const rim = ranks.map((_, spoke) => along(spoke, RIM));
  return (
    <svg
      class={labeled ? "hexagon labeled" : "hexagon"}
      viewBox={labeled ? "-65 -46 130 92" : "-32 -32 64 64"}
      role="img"
      aria-label={`Trait ranks: ${texts.join(", ")}`}
    >
      <polygon points={rim.join(" ")} />
      <path d={rim.map((corner) => `M0 0L${corner}`).join("")} />
      <polygon
        class="ranks"
        points={ranks.map((rank, spoke) => along(spoke, CORE + PER_RANK * rank)).join(" ")}
      />
      {labeled &&
        texts.map((text, spoke) => {
          const [x, y] = along(spoke, LABELS);
          return spoke % 3 ? (
            <text x={x * 1.5} y={y}>
              {TRAITS[spoke]![1]}{" "}
              <tspan x={x * 1.5} dy="1.1em">
                {ranks[spoke]}
              </tspan>
            </text>
          ) : (
            <text y={y + 4}>{text}</text>
          );
        })}
    </svg>
  );
}
