// The generated clients, and what their failures mean.
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, createClient, type CallOptions } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ClashService } from "@arbiter/clash_service_pb";
import { ColorClashService } from "@arbiter/color_clash_service_pb";
import { LobbyService } from "@arbiter/lobby_service_pb";
import { MatchService } from "@arbiter/match_service_pb";
import { PlayerService } from "@arbiter/player_service_pb";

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

/** The refusal's stable reason. Empty: the arbiter did not answer. */
export function reasonOf(error: unknown): string {
  for (const detail of ConnectError.from(error).details) {
    if ("type" in detail && detail.type === "google.rpc.ErrorInfo") {
      const reader = new BinaryReader(detail.value as Uint8Array);
      if (reader.tag()[0] === 1) return reader.string();
    }
  }
  return "";
}

export function messageOf(error: unknown): string {
  if (!(error instanceof ConnectError)) return String(error);
  if (!reasonOf(error)) return "The arbiter cannot be reached.";
  if (reasonOf(error) === "INVITATION_USED") return "Someone has already used this invitation.";
  return `${error.rawMessage.charAt(0).toUpperCase()}${error.rawMessage.slice(1)}.`;
}

export function mayPass(error: unknown): boolean {
  return error instanceof ConnectError && (error.code === Code.Unavailable || !reasonOf(error));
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
