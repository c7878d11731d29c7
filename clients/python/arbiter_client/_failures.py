"""What a failed call means, and for how long it is tried again."""

import asyncio
import logging
import random
import time
from typing import Final

import grpc
from google.rpc import error_details_pb2, status_pb2

from arbiter.core.errors import ArbiterError

FIRST_PAUSE_SECONDS: Final = 0.05
LONGEST_PAUSE_SECONDS: Final = 1.0
# An outage this long is a warning, which Python prints unless logging is set up otherwise.
WARNING_SECONDS: Final = 5.0
CODE_NAMES: Final = {code.value[0]: code.name for code in grpc.StatusCode}
# With no reason attached, these come from a broken connection or a proxy, and not from the arbiter.
_BROKEN: Final = ("CANCELLED", "DEADLINE_EXCEEDED", "INTERNAL", "UNKNOWN")

log = logging.getLogger("arbiter_client")


def client_closed() -> ArbiterError:
    return ArbiterError("CANCELLED", "", "the client is closed")


def clear_text(address: str) -> ArbiterError:
    return ArbiterError(
        "FAILED_PRECONDITION",
        "CLEAR_TEXT",
        f"{address} is not loopback, and a key or token would cross the network in clear text; give"
        " tls=Tls(), or trusted_network=True if nobody can read the traffic",
    )


def ended_early() -> ArbiterError:
    return ArbiterError("UNAVAILABLE", "", "the server ended the stream")


def error_of(error: grpc.aio.AioRpcError) -> ArbiterError:
    info = error_details_pb2.ErrorInfo()
    details = (error.trailing_metadata() or grpc.aio.Metadata()).get("grpc-status-details-bin")
    if isinstance(details, bytes):
        status = status_pb2.Status.FromString(details)
        for detail in status.details:
            detail.Unpack(info)
        # HAProxy resets a stream that we had not closed, which hides the server's own code and message.
        if status.code and status.code in CODE_NAMES:
            return ArbiterError(CODE_NAMES[status.code], info.reason, status.message)
    return ArbiterError(error.code().name, info.reason, error.details() or "the call failed")


def may_pass(error: ArbiterError) -> bool:
    return error.code == "UNAVAILABLE" or (error.code in _BROKEN and not error.reason)


class Outage:
    """Spaces out the attempts that follow a failure, and ends them in time."""

    def __init__(self, address: str, seconds: float) -> None:
        self._address = address
        self._seconds = seconds
        self.end()

    def end(self) -> None:
        self._began: float | None = None
        self._pause = FIRST_PAUSE_SECONDS
        self._warned = False

    def pause_after(self, error: ArbiterError) -> float:
        """The seconds to wait before the next attempt. Raises once the time for attempts is over."""
        now = time.monotonic()
        if self._began is None:
            self._began = now
            log.info("trying %s again for up to %g s: %s", self._address, self._seconds, error)
        left, cause = self._seconds - (now - self._began), error.message.rpartition("last error: ")[2]
        if left <= 0:
            message = f"gave up on {self._address} after {self._seconds:g} s: {cause}"
            raise ArbiterError(error.code, error.reason or "UNREACHABLE", message) from None
        if now - self._began >= WARNING_SECONDS and not self._warned:
            self._warned = True
            log.warning("still waiting for %s, for up to %.0f s more: %s", self._address, left, cause)
        pause, self._pause = self._pause, min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        return min(pause * random.uniform(0.5, 1), left)

    async def wait_out(self, error: ArbiterError) -> None:
        """Pauses before the next attempt, or raises an error that another attempt would not cure."""
        if not may_pass(error):
            raise error from None
        await asyncio.sleep(self.pause_after(error))
