// A bot for both games, built from the protos alone. It needs ARBITER_ADDRESS and ARBITER_KEY.
//
//   npm ci --prefix clients/node
//   arbiter tournament --bot 'node clients/node/bot.js' --bot random

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const { ARBITER_ADDRESS: address, ARBITER_KEY: key } = process.env;
if (!address || !key) {
  console.error("Set ARBITER_ADDRESS to HOST:PORT, and ARBITER_KEY to a player key.");
  process.exit(2);
}

function act(view) {
  if (view.colorClash) {
    // The playable cards come first, with the wild ones last among them, and then the draw or the pass.
    return { move: view.colorClash.legalMoves[0] };
  }
  // Five cards of the lowest tiers and stages are within any format's caps.
  const cards = view.clash.catalog.toSorted((a, b) => a.tier - b.tier || a.stage - b.stage);
  return { deck: { cards: cards.slice(0, 5).map((card) => ({ cardId: card.id })) } };
}

const definitions = protoLoader.loadSync("arbiter/v1/bot_service.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  enums: String,
  defaults: true,
});
const { BotService } = grpc.loadPackageDefinition(definitions).arbiter.v1;
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${key}`);
const client = new BotService(address, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
const stream = client.play(metadata);

stream.on("data", ({ prompts, refusals }) => {
  const joins = [];
  const actions = [];
  for (const { matchId, seat, view } of prompts) {
    if (view?.awaitedSeats.includes(seat)) joins.push({ matchId, seat });
    if (view?.toAct.includes(seat)) actions.push({ matchId, seat, decision: view.decision, action: act(view) });
  }
  if (joins.length || actions.length) stream.write({ joins, actions });
  for (const { matchId, reason, message } of refusals) console.error(`${matchId}: ${reason}: ${message}`);
});
stream.on("error", (error) => {
  console.error(error.message);
  process.exit(1);
});
stream.on("end", () => client.close());
