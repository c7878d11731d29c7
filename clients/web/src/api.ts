// The generated clients.
import { createClient, type CallOptions } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ClashService } from "@arbiter/clash_service_pb";
import { ColorClashService } from "@arbiter/color_clash_service_pb";
import { LobbyService } from "@arbiter/lobby_service_pb";
import { MatchService } from "@arbiter/match_service_pb";
import { PlayerService } from "@arbiter/player_service_pb";
import { RatingService } from "@arbiter/rating_service_pb";
import { TournamentService } from "@arbiter/tournament_service_pb";

const transport = createConnectTransport({
  baseUrl: new URL(".", location.href).href,
  useBinaryFormat: true,
});

export const matches = createClient(MatchService, transport);
export const lobby = createClient(LobbyService, transport);
export const players = createClient(PlayerService, transport);
export const colorClash = createClient(ColorClashService, transport);
export const clash = createClient(ClashService, transport);
export const ratings = createClient(RatingService, transport);
export const tournaments = createClient(TournamentService, transport);

/** With no key, a call is a spectator's. */
export function withKey(key: string | undefined, signal?: AbortSignal): CallOptions {
  return { headers: key ? { authorization: `Bearer ${key}` } : {}, signal };
}

export function randomHex(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
