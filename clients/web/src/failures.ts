// What a failed call means.
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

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
