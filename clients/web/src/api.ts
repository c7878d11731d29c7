// The generated clients, and calls that are made again when they fail.
import { createClient, type CallOptions } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ClashService } from "@arbiter/clash_service_pb";
import { ColorClashService } from "@arbiter/color_clash_service_pb";
import { LobbyService } from "@arbiter/lobby_service_pb";
import { MatchService } from "@arbiter/match_service_pb";
import { PlayerService } from "@arbiter/player_service_pb";
import { mayPass } from "./failures";

const ATTEMPTS = 6;
const transport = createConnectTransport({
  baseUrl: new URL(".", location.href).href,
  useBinaryFormat: true,
});

export const matches = createClient(MatchService, transport);
export const lobby = createClient(LobbyService, transport);
export const players = createClient(PlayerService, transport);
export const colorClash = createClient(ColorClashService, transport);
export const clash = createClient(ClashService, transport);

/** With no key, a call is a spectator's. */
export function withKey(key: string | undefined, signal?: AbortSignal): CallOptions {
  return { headers: key ? { authorization: `Bearer ${key}` } : {}, signal };
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Jittered, so that a restarted server's clients do not all come back at once. */
export function backOff(failures: number): Promise<void> {
  return sleep(Math.min(250 * 2 ** failures, 4000) * (0.5 + Math.random() / 2));
}

/** For calls that are safe to repeat: reads, actions, joins, and creations with a request id. */
export async function retrying<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (signal?.aborted || !mayPass(error) || failures + 1 === ATTEMPTS) throw error;
      await backOff(failures);
    }
  }
}

export function randomHex(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
