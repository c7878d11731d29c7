// A private match has no spectator's place. Players at one device watch it from a seat, less its secrets.
import { Card } from "clash-arbiter/v1/color_clash_pb";
import type { Update } from "clash-arbiter";

export function dropSecrets({ view, events }: Update): void {
  if (view) view.seat = view.sealedAction = undefined;
  if (view?.game.case === "colorClash") {
    Object.assign(view.game.value, { hand: [], legalMoves: [], drawnCard: Card.UNSPECIFIED });
  }
  for (const event of events) {
    if (event.kind.case !== "colorClash") continue;
    const { kind } = event.kind.value;
    if (kind.case === "drew") kind.value.card = Card.UNSPECIFIED;
    if (kind.case === "dealt" || kind.case === "penaltyTaken") kind.value.cards = [];
  }
}
