// Makes each call until the arbiter answers, and knows meanwhile that it cannot be reached.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { ArbiterError, errorFrom, unreachable } from "./errors.js";
import { randomHex } from "./random.js";
import { converse, type Listener } from "./socket.js";

const MAX_PAUSE_MS = 3000;
// For a call's first try. Each later one may take twice as long, in case the call is just slow.
const PATIENCE_MS = 7000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface Settings {
  /** A player's or an operator's key. */
  key?: string;
  /** How long to keep trying while the server is unavailable. By default, a minute. */
  retryMs?: number;
  /** Send keys and tokens beyond loopback without TLS. */
  trustedNetwork?: boolean;
}

export interface CallOptions {
  /** A key or a seat token, in place of the client's key. With "", the call is a stranger's. */
  key?: string;
  signal?: AbortSignal;
}

export type Method<Input extends DescMessage, Output extends DescMessage> = Omit<
  DescMethod,
  "input" | "output"
> & {
  input: Input;
  output: Output;
};

export class Connection {
  key: string;
  readonly failing = new Set<object>();
  readonly #url: URL;

  constructor(
    url: string,
    private readonly settings: Settings,
    private readonly onStatus: () => void,
  ) {
    this.#url = new URL(url.replace(/\/?$/, "/"));
    this.key = settings.key ?? "";
  }

  /** Every unary call is safe to repeat, once it has a `requestId` if it takes one. */
  async call<Input extends DescMessage, Output extends DescMessage>(
    method: Method<Input, Output>,
    fields: MessageInitShape<Input>,
    { key = this.key, signal }: CallOptions = {},
  ): Promise<MessageShape<Output>> {
    const request = { ...create(method.input, fields) };
    if ("requestId" in request) Object.assign(request, { requestId: request.requestId || randomHex() });
    const headers = { "content-type": "application/proto", ...this.#headers(key) };
    const body = toBinary(method.input, request);
    let patience = PATIENCE_MS / 2;
    return this.#retrying(async () => {
      const stop = AbortSignal.any([
        AbortSignal.timeout((patience = Math.min(2 * patience, 60_000))),
        ...(signal ? [signal] : []),
      ]);
      let reply: Response, bytes: Uint8Array;
      try {
        reply = await fetch(this.#address(method), { method: "POST", headers, body, signal: stop });
        if (!reply.ok) throw errorFrom(await reply.json());
        bytes = new Uint8Array(await reply.arrayBuffer());
      } catch (error) {
        throw error instanceof ArbiterError ? error : unreachable();
      }
      return fromBinary(method.output, bytes);
    }, signal);
  }

  /** A stream that is opened again whenever it breaks, so `listener.opened` must ask for what is left. */
  async stream<Input extends DescMessage, Output extends DescMessage>(
    method: Method<Input, Output>,
    listener: Listener<Input, Output> & { mayEndFirst?(): Promise<boolean> },
    { key = this.key, signal }: CallOptions = {},
  ): Promise<void> {
    const [url, headers] = [this.#address(method), this.#headers(key)];
    let tries = 0;
    await this.#retrying(async (answered) => {
      if (tries++ && (await listener.mayEndFirst?.())) return;
      await converse(url, method, headers, listener, answered, signal).catch((error) => {
        const outlasted = error instanceof ArbiterError && listener.outlasts?.(error);
        throw outlasted ? new ArbiterError(error.reason, error.message, true) : error;
      });
    }, signal);
  }

  refuseClearText(): void {
    const { protocol, hostname } = this.#url;
    if (protocol === "https:" || LOOPBACK.test(hostname) || this.settings.trustedNetwork) return;
    const advice = "use https, or set trustedNetwork if nobody can read the traffic";
    throw new ArbiterError("CLEAR_TEXT", `a key would go to ${hostname} in clear text; ${advice}`);
  }

  #headers(key: string): Record<string, string> {
    if (key) this.refuseClearText();
    return key ? { authorization: `Bearer ${key}` } : {};
  }

  #address({ parent, name }: Pick<DescMethod, "parent" | "name">): string {
    return new URL(`${parent.typeName}/${name}`, this.#url).href;
  }

  async #retrying<T>(attempt: (answered: () => void) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const self = {};
    let [failures, since] = [0, 0];
    const answered = () => {
      failures = 0;
      if (this.failing.delete(self)) this.onStatus();
    };
    try {
      for (;;) {
        signal?.throwIfAborted();
        try {
          return await attempt(answered);
        } catch (error) {
          signal?.throwIfAborted();
          if (!failures++) since = Date.now();
          const inTime = Date.now() - since < (this.settings.retryMs ?? 60_000);
          if (!(error instanceof ArbiterError && error.temporary && inTime)) throw error;
        }
        this.failing.add(self);
        this.onStatus();
        // Jittered, so that a restarted server's clients do not all come back at once.
        const pause = Math.min(125 * 2 ** failures, MAX_PAUSE_MS) * (0.5 + Math.random() / 2);
        await new Promise((wake) => setTimeout(wake, pause));
      }
    } finally {
      answered();
    }
  }
}
