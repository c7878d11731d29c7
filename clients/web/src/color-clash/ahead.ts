// While moves are spaced out, the events shown run ahead of the view. This brings the table up to them.
import type { ColorClashView } from "clash-arbiter/v1/color_clash_pb";
import type { Scene } from "../match/scene";

/** It only counts what the events say. Nobody has the turn until a view says who does. */
export function tableAhead({ view, events }: Scene, seen: ColorClashView): ColorClashView {
  if (events.length <= view.revision) return seen;
  const table = { ...structuredClone(seen), turn: undefined };
  table.score = table.handSizes.map((_, seat) => seen.score[seat] ?? 0);
  for (const { kind } of events.slice(view.revision)) {
    const event = kind.case === "colorClash" ? kind.value.kind : undefined;
    const seat = event?.value && "seat" in event.value ? event.value.seat! : 0;
    switch (event?.case) {
      case "played":
        Object.assign(table, { top: event.value.card, color: event.value.color });
        table.handSizes[seat]!--;
        if (seat === view.seat)
          table.hand = table.hand.filter((_, at) => at !== table.hand.indexOf(table.top));
        break;
      case "penaltyAimed":
        table.penalty = event.value.penalty;
        break;
      case "drew":
      case "penaltyTaken":
        table.handSizes[seat]! += event.value.count;
        table.penalty = 0;
        break;
      case "handWon":
        table.score[seat]!++;
        break;
    }
  }
  table.lastCardSeats = table.handSizes.flatMap((size, seat) => (size === 1 ? [seat] : []));
  return table;
}
