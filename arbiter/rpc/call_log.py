"""What is logged of a call: that it was refused, failed, was slow, or came with a request id."""

from collections.abc import Mapping
from typing import Any, Final

from arbiter.core.refusal import Refusal
from arbiter.runtime.bounded_log import REQUEST_IDS, BoundedLog
from arbiter.runtime.ids import looks_issued
from arbiter.runtime.metrics import Metrics

SLOW_SECONDS: Final = 0.5


def note_match(about: dict[str, Any], request: Any) -> None:
    """The match that a request names wins over that of the caller's token."""
    match_id = getattr(request, "match_id", "")
    if match_id and match_id != about.get("match_id"):
        about["match_id"] = match_id
        about.pop("seat", None)


class CallLog:
    """`about` has the match, seat and player of the call, as far as they are known."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._log = BoundedLog()

    def refused(self, refusal: Refusal, method: str, about: Mapping[str, Any] | None = None) -> None:
        """Counts it too. The message stays out of the log, since it may name a card in the caller's hand."""
        self._metrics.refusals.labels(refusal.reason.name).inc()
        self._write("refused", method, about or {}, reason=refusal.reason.name)

    def answered(self, method: str, about: Mapping[str, Any]) -> None:
        if REQUEST_IDS.get():
            self._write("call answered", method, about)

    def slow(self, method: str, about: Mapping[str, Any], seconds: float) -> None:
        self._write("slow call", method, about, level="warning", seconds=round(seconds, 3))

    def short_of_resources(self, method: str, about: Mapping[str, Any], error: Exception) -> None:
        self._write("call short of resources", method, about, level="warning", cause=type(error).__name__)

    def failed(self, method: str, about: Mapping[str, Any], error: Exception) -> None:
        self._write("call failed", method, about, level="error", exc_info=error)

    def _write(self, event: str, method: str, about: Mapping[str, Any], **fields: Any) -> None:
        known = dict(about)
        # These may be the caller's own text, and so anything, such as a key in the wrong field.
        if not looks_issued(known.get("match_id", "")):
            known.pop("match_id", None)
        if known.get("player_id") and not looks_issued(known["player_id"]):
            del known["player_id"]
        self._log.write(event, method=method, **known, **fields)
