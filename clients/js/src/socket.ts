// One streaming call, on a WebSocket of its own.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { WebSocket } from "#websocket";
import { errorFrom, unreachable, type ArbiterError } from "./errors.js";

// The server sends a heartbeat after 4 quiet seconds.
const SILENCE_MS = 7000;
const CLOSED_WELL = 1000;

export interface Socket<Input extends DescMessage> {
  send(request: MessageInitShape<Input>): void;
  /** Ends the call well. */
  close(): void;
}

export interface Listener<Input extends DescMessage, Output extends DescMessage> {
  opened(socket: Socket<Input>): void;
  /** An error that it throws ends the call. */
  received(response: MessageShape<Output>, socket: Socket<Input>): void;
  /** Whether what an earlier connection sent is still unanswered. Until then, the outage goes on. */
  isBehind?(): boolean;
  /** Whether the call should be tried again, although its error is not temporary. */
  outlasts?(error: ArbiterError): boolean;
}

/** Resolves when either side ends the call well. `answered` is called at each frame, heartbeats included. */
export function converse<Input extends DescMessage, Output extends DescMessage>(
  url: string,
  method: { input: Input; output: Output },
  headers: Record<string, string>,
  listener: Listener<Input, Output>,
  answered: () => void,
  signal?: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const wire = new WebSocket(url.replace(/^http/, "ws"), "arbiter.proto");
    const socket: Socket<Input> = {
      send: (request) => wire.send(toBinary(method.input, create(method.input, request))),
      close: () => end(),
    };
    const abort = () => end(signal!.reason);
    let [silence, refusal]: [ReturnType<typeof setTimeout>?, ArbiterError?] = [];

    function end(error?: unknown) {
      clearTimeout(silence);
      signal?.removeEventListener("abort", abort);
      wire.onopen = wire.onmessage = wire.onclose = null;
      // Node would otherwise stay alive, waiting for a silent server to answer the close.
      "terminate" in wire && error ? (wire.terminate as () => void)() : wire.close();
      error ? reject(error) : resolve();
    }

    function listen() {
      clearTimeout(silence);
      silence = setTimeout(() => end(unreachable()), SILENCE_MS);
    }

    wire.binaryType = "arraybuffer";
    wire.onopen = () => {
      wire.send(JSON.stringify(headers));
      listener.opened(socket);
    };
    wire.onmessage = ({ data }) => {
      listen();
      try {
        if (typeof data === "string") return void (refusal = errorFrom(JSON.parse(data).error));
        if (data.byteLength) listener.received(fromBinary(method.output, new Uint8Array(data)), socket);
        if (!listener.isBehind?.()) answered();
      } catch (error) {
        end(error);
      }
    };
    // A close always follows.
    wire.onerror = () => {};
    wire.onclose = ({ code }) => end(code === CLOSED_WELL ? undefined : (refusal ?? unreachable()));
    signal?.addEventListener("abort", abort);
    listen();
  });
}
