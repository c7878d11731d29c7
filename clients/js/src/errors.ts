export class ArbiterError extends Error {
  override readonly name = "ArbiterError";

  constructor(
    /** One of the server's stable reasons, or the client's own UNREACHABLE or CLEAR_TEXT. */
    readonly reason: string,
    message: string,
    /** Whether the same call may succeed later. The client has already tried for as long as it may. */
    readonly temporary = false,
  ) {
    super(message);
  }
}

export function unreachable(): ArbiterError {
  return new ArbiterError("UNREACHABLE", "the arbiter cannot be reached", true);
}

interface ConnectError {
  code?: string;
  message?: string;
  details?: { debug?: { reason?: string } }[];
}

/** An error with no reason is a proxy's, and not the arbiter's. */
export function errorFrom(error: ConnectError | undefined): ArbiterError {
  const reason = error?.details?.[0]?.debug?.reason;
  return reason ? new ArbiterError(reason, error.message ?? "", error.code === "unavailable") : unreachable();
}
