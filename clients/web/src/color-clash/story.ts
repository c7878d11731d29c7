// Tells a table's events, and sets their pace.
import type { ColorClashEvent } from "clash-arbiter/v1/color_clash_pb";
import type { Event, Match } from "clash-arbiter/v1/match_pb";
import { tellDeparture } from "../match/outcome";
import { counted, seatName } from "../words";
import { colorName, type Cards } from "./cards";

const MOVE_MS = 750;
const NEW_HAND_MS = 2000;

export function isDeal({ kind }: Event): boolean {
  return kind.case === "colorClash" && kind.value.kind.case === "dealt";
}

/** How long the event before this one should have been in view. */
export function pauseBefore({ kind }: Event, ownSeats: number[]): number {
  if (kind.case !== "colorClash") return 0;
  const event = kind.value.kind;
  switch (event.case) {
    case "handStarted":
      return event.value.handNumber > 1 ? NEW_HAND_MS : 0;
    case "played":
    case "drew":
    case "passed":
    case "penaltyTaken":
      return ownSeats.includes(event.value.seat ?? 0) ? 0 : MOVE_MS;
    default:
      return 0;
  }
}

/** Empty for an event that needs no telling, or is of a kind that this client does not know. */
export function tell({ kind }: Event, match: Match, cards: Cards): string {
  switch (kind.case) {
    case "colorClash":
      return tellTable(kind.value, match, cards);
    case "timedOut":
      return `${seatName(match, kind.value.seat)} ran out of time.`;
    case "standInSeated":
      return `A computer stands in for ${seatName(match, kind.value.seat)}.`;
    case "standInDismissed":
      return `${seatName(match, kind.value.seat)} is back.`;
    case "departure":
      return tellDeparture(match, kind.value);
    default:
      return "";
  }
}

function tellTable({ kind }: ColorClashEvent, match: Match, cards: Cards): string {
  const who = kind.value && "seat" in kind.value ? seatName(match, kind.value.seat) : "";
  switch (kind.case) {
    case "handStarted":
      return `Hand ${kind.value.handNumber}: ${seatName(match, kind.value.starter)} starts.`;
    case "opened":
      return `${cards.name(kind.value.card)} is turned up.`;
    case "played": {
      const { card, color, oneCardLeft } = kind.value;
      const named = cards.card(card).color ? "" : ` and named ${colorName(color)}`;
      return `${who} played ${cards.name(card)}${named}.${oneCardLeft ? " Last card!" : ""}`;
    }
    case "clashed":
      return `Clash! ${who} goes again.`;
    case "skipped":
      return `${who} is skipped.`;
    case "reversed":
      return "The direction changed.";
    case "penaltyAimed":
      return `A penalty of ${kind.value.penalty} is aimed at ${who}.`;
    case "reshuffled":
      return "The discards were shuffled into the draw pile.";
    case "drew":
      return `${who} drew ${kind.value.card ? cards.name(kind.value.card) : counted(kind.value.count, "card")}.`;
    case "penaltyTaken":
      return `${who} took ${counted(kind.value.count, "card")}.`;
    case "passed":
      return `${who} passed.`;
    case "handWon":
      return `${who} won the hand${kind.value.atLimit ? ", with the fewest cards at the limit" : ""}.`;
    case "matchWon":
      return `${who} won the match.`;
    default:
      return "";
  }
}
