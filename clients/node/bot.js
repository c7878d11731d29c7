// A bot for both games, built from the protos alone. To make it yours, change `act`.
// It plays every seat of the player key in ARBITER_KEY, on the server at ARBITER_ADDRESS.
// For a server on another machine, set ARBITER_TLS=1, or ARBITER_CA to its certificate's file.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const MAX_BATCH_ITEMS = 1024;
const MAX_FAILURES_IN_A_ROW = 60;

// The same view always gets the same action, so it is harmless to be prompted twice.
function act(view) {
  if (view.colorClash) {
    // The playable cards come first, with the wild ones last among them, and then the draw or the pass.
    return { move: view.colorClash.legalMoves[0] };
  }
  // Five cards of the lowest tiers and stages are within any format's caps.
  const cards = view.clash.catalog.toSorted((a, b) => a.tier - b.tier || a.stage - b.stage);
  return { deck: { cards: cards.slice(0, 5).map((card) => ({ cardId: card.id })) } };
}

function answer({ matchId, seat, view, match }) {
  if (view?.awaitedSeats.includes(seat)) {
    const entropy = match.seedChosen ? "" : randomBytes(32).toString("hex");
    return [{ matchId, seat, entropy, commitment: match.commitment }];
  }
  return view?.toAct.includes(seat) ? [{ matchId, seat, decision: view.decision, action: act(view) }] : [];
}

// Plays on one stream until it needs replacing. False if the server never answered.
async function play(client, metadata) {
  const stream = client.play(metadata);
  // The loop below hears of errors. This is for the one that follows `cancel`.
  stream.on("error", () => {});
  const answers = [];
  let [answered, sent, settled] = [false, 0, 0];
  try {
    for await (const { prompts, refusals, settledBatchId } of stream) {
      answered = true;
      settled = settledBatchId || settled;
      answers.push(...prompts.flatMap(answer));
      // Answers gather until the last batch is settled, since many small batches are slow.
      if (answers.length && sent === settled) {
        const batch = answers.splice(0, MAX_BATCH_ITEMS);
        const joins = batch.filter((item) => !item.action);
        stream.write({ joins, actions: batch.filter((item) => item.action), batchId: ++sent });
      }
      for (const { matchId, message, reason } of refusals) console.error(`${matchId}: ${message} (${reason})`);
      // A new stream is prompted again for everything that is still owed.
      if (refusals.some(({ code }) => code === grpc.status.UNAVAILABLE)) break;
    }
  } catch (error) {
    if (error.details === undefined) throw error;
    if (![grpc.status.UNAVAILABLE, grpc.status.CANCELLED].includes(error.code)) fail(error.details);
  } finally {
    stream.cancel();
  }
  return answered;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

function isSet(variable) {
  return /^(1|true|yes|on)$/i.test(process.env[variable]);
}

function isLoopback(address) {
  const host = address.replace(/:\d+$/, "");
  return ["localhost", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}

const { ARBITER_ADDRESS: address, ARBITER_KEY: key, ARBITER_CA: ca } = process.env;
if (!address || !key) fail("Set ARBITER_ADDRESS to HOST:PORT, and ARBITER_KEY to a player key.");
const tls = ca || isSet("ARBITER_TLS");
if (!tls && !isLoopback(address) && !isSet("ARBITER_TRUSTED_NETWORK")) {
  fail(`${address} would get the key unencrypted. Set ARBITER_TLS=1 or ARBITER_TRUSTED_NETWORK=1.`);
}

const definitions = protoLoader.loadSync("arbiter/v1/bot_service.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  enums: String,
  defaults: true,
});
const { BotService } = grpc.loadPackageDefinition(definitions).arbiter.v1;
const { createSsl, createInsecure } = grpc.credentials;
const client = new BotService(address, tls ? createSsl(ca ? readFileSync(ca) : null) : createInsecure(), {
  // Without TLS, a proxy that the environment names would see the key.
  "grpc.enable_http_proxy": tls ? 1 : 0,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.max_reconnect_backoff_ms": 1000,
});
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${key}`);

for (let failures = 0; failures < MAX_FAILURES_IN_A_ROW; await sleep(1000)) {
  failures = (await play(client, metadata)) ? 0 : failures + 1;
  if (failures === 1) console.error(`waiting for ${address}`);
}
fail("the server is out of reach");
