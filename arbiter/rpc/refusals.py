"""How a refusal is counted, logged and spelled as a status."""

from typing import Final

import structlog
from google.rpc import error_details_pb2, status_pb2

from arbiter.core.credentials import is_id
from arbiter.core.refusal import Refusal
from arbiter.runtime.costs.rates import Rate
from arbiter.runtime.metrics import Metrics

ERROR_DOMAIN: Final = "arbiter.v1"
# A status travels in headers, which clients cap at 8 KB, and carries its message twice.
MAX_MESSAGE_BYTES: Final = 1400
LOGGED_PER_SECOND: Final = 100

log = structlog.get_logger()


def message_of(refusal: Refusal) -> str:
    text = refusal.message.encode(errors="replace")
    return text[:MAX_MESSAGE_BYTES].decode(errors="ignore") + ("…" if len(text) > MAX_MESSAGE_BYTES else "")


def error_info_of(refusal: Refusal) -> error_details_pb2.ErrorInfo:
    return error_details_pb2.ErrorInfo(reason=refusal.reason.name, domain=ERROR_DOMAIN)


def status_of(refusal: Refusal) -> status_pb2.Status:
    status = status_pb2.Status(code=refusal.reason.code, message=message_of(refusal))
    status.details.add().Pack(error_info_of(refusal))
    return status


class RefusalLog:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._rate = Rate(LOGGED_PER_SECOND, LOGGED_PER_SECOND)

    def note(self, refusal: Refusal, method: str, match_id: str = "") -> None:
        """The message stays out of the log, since it may name a card in the caller's hand."""
        self._metrics.refusals.labels(refusal.reason.name).inc()
        if self._rate.admit(""):
            where = {"match_id": match_id} if is_id(match_id) else {}
            log.info("refused", method=method, reason=refusal.reason.name, **where)
