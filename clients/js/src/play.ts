// Plays one seat, on one connection that carries both its moves and its news.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Connection } from "./connection.js";
import { Cursor } from "./cursor.js";
import { ArbiterError } from "./errors.js";
import { BotService } from "./gen/arbiter/v1/bot_service_pb.js";
import type { PlayRequestSchema, PlayResponse, Prompt } from "./gen/arbiter/v1/bot_service_pb.js";
import type { Move } from "./gen/arbiter/v1/color_clash_pb.js";
import type { DeckSchema } from "./gen/arbiter/v1/clash_pb.js";
import type { Event, MatchView, Result } from "./gen/arbiter/v1/match_pb.js";
import { randomHex } from "./random.js";
import type { Socket } from "./socket.js";

const UNAVAILABLE = 14;

/** A move of Color Clash, or a deck of Clash. */
export type Answer = Move | MessageInitShape<typeof DeckSchema>;

export interface Turn {
  view: MatchView;
  /** Those since the last call. */
  events: Event[];
  /** A failover undid events that you were given. Drop them all, since these start again from the first. */
  rewound: boolean;
  /** Set if the seat must act. It resolves once the answer is stored, and rejects if it is refused. */
  act?: (answer: Answer) => Promise<void>;
  /** What the seat joined with, for `arbiter verify`. */
  joined?: { commitment: string; entropy: string };
}

type Request = MessageInitShape<typeof PlayRequestSchema>;

interface Unsettled {
  request: Request;
  decision: number;
  settled: Promise<void>;
  settle(error?: unknown): void;
}

export async function play(
  connection: Connection,
  seatToken: string,
  onTurn: (turn: Turn) => void,
  signal?: AbortSignal,
): Promise<Result> {
  const cursor = new Cursor();
  // By batch id. All of them are sent again on a new connection, which is harmless.
  const unsettled = new Map<number, Unsettled>();
  // `resent` is the last batch that came before this connection.
  let [batches, resent, news] = [0, 0, { events: [] as Event[], rewound: false }];
  let [socket, joined, result]: [Socket<typeof PlayRequestSchema>?, Turn["joined"]?, Result?] = [];
  let ending: unknown;

  const unsettledFor = (decision: number) => [...unsettled.values()].find((one) => one.decision === decision);

  async function send(request: Request, decision: number): Promise<void> {
    // A refusal names only its decision, so answers to one decision go one at a time.
    for (let earlier; (earlier = unsettledFor(decision));) await earlier.settled.catch(() => {});
    if (ending) throw ending;
    const batch = { ...request, batchId: ++batches };
    let settle!: Unsettled["settle"];
    const settled = new Promise<void>((resolve, reject) => {
      settle = (error) => (error ? reject(error) : resolve());
    });
    unsettled.set(batches, { request: batch, decision, settled, settle });
    socket?.send(batch);
    return settled;
  }

  function prompted({ matchId, seat, events, view, match }: Prompt) {
    const taken = cursor.take(events, view);
    news = taken.rewound ? taken : { ...news, events: [...news.events, ...taken.events] };
    if (!view || result) return;
    if (match && view.awaitedSeats.includes(seat!)) {
      joined ??= { commitment: match.commitment, entropy: match.seedChosen ? "" : randomHex() };
      // If another device joined first, no record will hold this entropy.
      send({ joins: [{ matchId, seat, ...joined }] }, 0).catch(() => (joined = undefined));
    }
    const { decision } = view;
    function act(answer: Answer) {
      const kind =
        typeof answer === "number"
          ? ({ case: "move", value: answer } as const)
          : ({ case: "deck", value: answer } as const);
      return send({ actions: [{ matchId, seat, decision, action: { kind } }] }, decision);
    }
    const isOpen = view.toAct.includes(seat!) && !unsettledFor(decision);
    const turn = { ...news, view, joined, act: isOpen ? act : undefined };
    [news, result] = [{ events: [], rewound: false }, view.result];
    onTurn(turn);
  }

  function received({ prompts, refusals, settledBatchId }: PlayResponse) {
    for (const { reason, message, code, decision } of refusals) {
      if (reason === "MATCH_REWOUND") throw (fail(new ArbiterError(reason, message)), cursor.rewind());
      const error = new ArbiterError(reason, message, code === UNAVAILABLE);
      const [id, refused] = [...unsettled].find(([, one]) => one.decision === decision) ?? [];
      if (error.temporary || !refused || reason === "WRONG_TOKEN") throw error;
      unsettled.delete(id!);
      refused.settle(error);
    }
    for (const [id, one] of unsettled) if (id <= settledBatchId) (unsettled.delete(id), one.settle());
    prompts.forEach(prompted);
    if (result && !unsettled.size) {
      ending = new ArbiterError("MATCH_OVER", "the match is over");
      socket!.close();
    }
  }

  function opened(fresh: Socket<typeof PlayRequestSchema>) {
    resent = batches;
    (socket = fresh).send({
      follow: true,
      attachments: [{ seatToken, afterRevision: cursor.afterRevision }],
    });
    for (const { request } of unsettled.values()) socket.send(request);
  }

  function fail(error: unknown) {
    for (const one of unsettled.values()) one.settle(error);
    unsettled.clear();
  }

  const isBehind = () => [...unsettled.keys()].some((id) => id <= resent);
  // After a restart, a crowd behind one address reconnects faster than it is let in.
  const outlasts = ({ reason }: ArbiterError) => reason === "LIMIT_REACHED";

  connection.refuseClearText();
  try {
    const listener = { opened, received, isBehind, outlasts };
    await connection.stream(BotService.method.play, listener, { key: "", signal });
  } catch (error) {
    fail((ending = error));
    throw error;
  }
  return result!;
}
