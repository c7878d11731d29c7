"""The one error that users' code is given. The SDK exports it."""

from arbiter.core.refusal import Refusal


class ArbiterError(Exception):
    """A call was refused, the server stayed out of reach, or a bot failed.

    `code` names a gRPC status code, such as "NOT_FOUND". `reason` is one of the server's stable reasons; or
    one of the SDK's own, such as "UNREACHABLE", which docs/sdk.md lists; or empty if the answer had none.
    """

    def __init__(self, code: str, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.reason or self.code})"


def refused(refusal: Refusal, context: str = "") -> ArbiterError:
    return ArbiterError(refusal.reason.code.name, refusal.reason.name, context + refusal.message)
