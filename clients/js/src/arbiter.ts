import type { DescMessage, DescService, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { Connection, type CallOptions, type Method, type Settings } from "./connection.js";
import { BotService, type Prompt } from "./gen/arbiter/v1/bot_service_pb.js";
import { ClashService } from "./gen/arbiter/v1/clash_service_pb.js";
import { ColorClashService } from "./gen/arbiter/v1/color_clash_service_pb.js";
import {
  LobbyService,
  type QuickMatchRequestSchema,
  type Seating,
} from "./gen/arbiter/v1/lobby_service_pb.js";
import { MatchOrigin, type Result } from "./gen/arbiter/v1/match_pb.js";
import { MatchService } from "./gen/arbiter/v1/match_service_pb.js";
import { ModeService } from "./gen/arbiter/v1/mode_service_pb.js";
import { PlayerService, type Player } from "./gen/arbiter/v1/player_service_pb.js";
import { RatingService } from "./gen/arbiter/v1/rating_service_pb.js";
import { TournamentService } from "./gen/arbiter/v1/tournament_service_pb.js";
import type { ReplayStep } from "./gen/arbiter/v1/record_pb.js";
import { play, type Turn } from "./play.js";
import { watch, type Update } from "./watch.js";

/** A service's unary calls. */
type Calls<Service extends DescService> = {
  [Name in keyof Service["method"] as Service["method"][Name]["methodKind"] extends "unary" ? Name : never]: (
    request: MessageInitShape<Service["method"][Name]["input"]>,
    options?: CallOptions,
  ) => Promise<MessageShape<Service["method"][Name]["output"]>>;
};

/** A client of one arbiter's web port. It sends the event "status" when `reachable` may have changed. */
export class Arbiter extends EventTarget {
  readonly matches: Calls<typeof MatchService>;
  readonly lobby: Calls<typeof LobbyService>;
  readonly players: Calls<typeof PlayerService>;
  readonly modes: Calls<typeof ModeService>;
  readonly ratings: Calls<typeof RatingService>;
  readonly tournaments: Calls<typeof TournamentService>;
  readonly colorClash: Calls<typeof ColorClashService>;
  readonly clash: Calls<typeof ClashService>;
  readonly #connection: Connection;

  constructor(url: string, settings: Settings = {}) {
    super();
    this.#connection = new Connection(url, settings, () => this.dispatchEvent(new Event("status")));
    this.matches = this.#callsOf(MatchService);
    this.lobby = this.#callsOf(LobbyService);
    this.players = this.#callsOf(PlayerService);
    this.modes = this.#callsOf(ModeService);
    this.ratings = this.#callsOf(RatingService);
    this.tournaments = this.#callsOf(TournamentService);
    this.colorClash = this.#callsOf(ColorClashService);
    this.clash = this.#callsOf(ClashService);
  }

  /** The key that calls carry. Keep it to sign in again, or empty it to sign out. */
  get key(): string {
    return this.#connection.key;
  }

  set key(key: string) {
    this.#connection.key = key;
  }

  /** False while any call or stream is being tried again. */
  get reachable(): boolean {
    return !this.#connection.failing.size;
  }

  /** As the key's player, or with no key as a new guest. */
  async signIn(key = this.key): Promise<Player> {
    this.#connection.refuseClearText();
    const answer = key
      ? { ...(await this.players.getCurrentPlayer({}, { key })), key }
      : await this.players.createGuest({}, { key: "" });
    this.key = answer.key;
    return answer.player!;
  }

  /** Waits for a seat. Aborting the signal gives up the place. */
  async quickMatch(
    request: MessageInitShape<typeof QuickMatchRequestSchema>,
    options: CallOptions & { onWaiting?: (players: number) => void } = {},
  ): Promise<Seating> {
    const ownMatches = async () =>
      (options.key ?? this.key) ? (await this.lobby.listMyMatches({ pageSize: 200 }, options)).matches : [];
    const before = new Set((await ownMatches()).map(({ id }) => id));
    let seating: Seating | undefined;
    await this.#connection.stream(
      LobbyService.method.quickMatch,
      {
        opened: (socket) => socket.send(request),
        received({ update }, socket) {
          if (update.case === "waiting") options.onWaiting?.(update.value);
          if (update.case === "seating") ((seating = update.value), socket.close());
        },
        // The stream may have broken just as it was given a seat.
        mayEndFirst: async () => {
          const given = (await ownMatches()).find(
            ({ id, origin }) => origin === MatchOrigin.QUICK_MATCH && !before.has(id),
          );
          seating = given && (await this.lobby.retakeSeat({ matchId: given.id }, options)).seating;
          return Boolean(seating);
        },
      },
      options,
    );
    return seating!;
  }

  /** Joins with fresh entropy if the match waits for that, and calls `onTurn` at every change until its end. */
  play(
    seatToken: string,
    onTurn: (turn: Turn) => void,
    options: { signal?: AbortSignal } = {},
  ): Promise<Result> {
    return play(this.#connection, seatToken, onTurn, options.signal);
  }

  /** Gives every event once and in order, until the match ends. */
  watch(
    request: { matchId: string; seat?: number; withPresence?: boolean },
    onUpdate: (update: Update) => void,
    options?: CallOptions,
  ): Promise<void> {
    return watch(this.#connection, request, onUpdate, options);
  }

  /**
   * Gives how each of the player's unfinished seats stands, and then every change, until the signal is aborted.
   * `onConnect` is called before each such round, since a match may have ended while the stream was broken.
   */
  watchOwnSeats(
    onPrompt: (prompt: Prompt) => void,
    options: CallOptions & { onConnect?: () => void } = {},
  ): Promise<void> {
    return this.#connection.stream(
      BotService.method.play,
      {
        opened: (socket) => (options.onConnect?.(), socket.send({ follow: true })),
        received: ({ prompts }) => prompts.filter(({ view }) => view).forEach((prompt) => onPrompt(prompt)),
      },
      options,
    );
  }

  /** A finished match, with every card shown. */
  async replay(matchId: string, options?: CallOptions): Promise<ReplayStep[]> {
    let steps: ReplayStep[] = [];
    await this.#connection.stream(
      MatchService.method.replayMatch,
      {
        opened: (socket) => ((steps = []), socket.send({ matchId })),
        received: (news) => steps.push(...news.steps),
      },
      options,
    );
    return steps;
  }

  #callsOf<Service extends DescService>(service: Service): Calls<Service> {
    const unary = service.methods.filter(({ methodKind }) => methodKind === "unary");
    const calls = unary.map((method: Method<DescMessage, DescMessage>) => [
      method.localName,
      (request: {}, options?: CallOptions) => this.#connection.call(method, request, options),
    ]);
    return Object.fromEntries(calls);
  }
}
