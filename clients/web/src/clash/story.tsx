// Tells one step of a battle.
import { ClashEvent_EndCause, ClashEvent_LinkChange, Side } from "clash-arbiter/v1/clash_pb";
import type { ClashEvent, ClashEvent_Hit, ClashEvent_Place } from "clash-arbiter/v1/clash_pb";
import type { Match } from "clash-arbiter/v1/match_pb";
import { seatName } from "../words";
import { affinityName, nameOf } from "./face";
import type { Field } from "./field";

export function ownerOf(match: Match, side: Side): string {
  return seatName(match, side === Side.A ? 0 : 1);
}

export function tell({ kind }: ClashEvent, field: Field, match: Match): string {
  const player = (side: Side) => ownerOf(match, side);
  // Both sides may have the same card.
  const card = (place?: ClashEvent_Place) => `${player(place!.side)}'s ${nameOf(field.at(place).face)}`;
  switch (kind.case) {
    case "fielded":
      return "Both decks take the field.";
    case "coin":
      return `The coin gives ${player(kind.value.favors)} any tie in initiative.`;
    case "linkChanged": {
      const { side, change, link } = kind.value;
      const what = `${player(side)}'s ${affinityName(link!.affinity)} link`;
      const how = ClashEvent_LinkChange[change]?.toLowerCase() ?? "changed";
      return `${what} is ${how}${link!.effect && `: ${link!.effect}`}.`;
    }
    case "round":
      return `Round ${kind.value.number} begins. ${card(kind.value.initiative[0])} acts first.`;
    case "heal":
      return `${card(kind.value.card)} heals ${kind.value.amount} HP.`;
    case "idle":
      return `${card(kind.value.card)} has nobody in range.`;
    case "dodge":
      return `${card(kind.value.defender)} dodges ${card(kind.value.attacker)}.`;
    case "hit":
      return `${card(kind.value.attacker)} hits ${card(kind.value.defender)}.`;
    case "defeat":
      return `${card(kind.value.card)} is defeated.`;
    case "collapse":
      return `${player(kind.value.side)}'s cards close up.`;
    case "end":
      return kind.value.cause === ClashEvent_EndCause.LIMIT
        ? "The last round is over, and total HP decides."
        : "One side has no card left.";
    default:
      return "";
  }
}

export function Arithmetic({ hit }: { hit: ClashEvent_Hit }) {
  const raised = hit.hit - hit.atk - hit.affinityBonus;
  const terms: [sign: string, value: number, name: string, shown: boolean][] = [
    ["", hit.atk, "ATK", true],
    [hit.affinityBonus < 0 ? "−" : "+", Math.abs(hit.affinityBonus), "affinity", true],
    ["+", raised, "to reach 1", raised > 0],
    ["=", hit.hit, "hit", true],
    ["−", hit.soak, "soak", hit.soak > 0],
    ["+", hit.burst, "burst", hit.burst > 0],
    ["−", hit.absorbed, "armor", true],
    ["=", hit.damage, "damage", true],
  ];
  return (
    <>
      <p class="arithmetic">
        {terms
          .filter(([, , , shown]) => shown)
          .map(([sign, value, name]) => (
            <span>
              {sign}{" "}
              <span class="term">
                <strong>{value}</strong> <small>{name}</small>
              </span>{" "}
            </span>
          ))}
      </p>
      <p class="muted">
        {raised > 0 && "The minimum hit is 1. "}
        {hit.pierce > 0 && `${hit.pierce} of the hit pierced soak and armor. `}
        That leaves {hit.hp} HP and {hit.armor} armor.
      </p>
    </>
  );
}
