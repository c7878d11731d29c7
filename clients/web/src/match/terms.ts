// A match's settings and clock, in words.
import { CollapseTiming } from "clash-arbiter/v1/clash_pb";
import type { Match } from "clash-arbiter/v1/match_pb";
import { counted, gameName, titled } from "../words";

interface Terms {
  game: Match["game"];
  clock?: { decisionMs: number; reserveMs: number };
  strict?: boolean;
  rated?: boolean;
  standIn?: string;
}

export function tellCollapse(collapse: CollapseTiming | undefined): string {
  return collapse === CollapseTiming.ROUND_END ? "at the round's end" : "at once";
}

export function tellSettings({ game, rated }: Terms): string {
  const title = `${rated ? "Rated " : ""}${gameName({ game })}`;
  if (game.case === "clash") {
    const { format, collapse } = game.value;
    const name = format?.name ? `the ${titled(format.name)}` : "a custom";
    return `${title}, in ${name} format, closing up ${tellCollapse(collapse)}`;
  }
  return `${title}, to ${counted(game.value?.handsToWin || 1, "hand")} won`;
}

/** Says what a player stands to lose. */
export function tellClock({ game, clock, strict, standIn }: Terms): string {
  if (!clock) return "There is no clock.";
  const reserve = clock.reserveMs ? `, and ${clock.reserveMs / 1000} s in reserve` : "";
  const time = `The clock gives ${clock.decisionMs / 1000} s ${game.case === "clash" ? "to field a deck" : "a turn"}${reserve}.`;
  if (strict || game.case === "clash") return `${time} A player who runs out of time forfeits.`;
  if (standIn) return `${time} A computer stands in for a late player, until they come back.`;
  return `${time} A late player draws and passes, and forfeits the third time in a row.`;
}
