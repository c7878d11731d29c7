"""The log for events that callers can cause as often as they like."""

from collections import Counter
from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, Final

import structlog

from arbiter.runtime.costs.rates import Rate
from arbiter.runtime.matches.live_match import LiveMatch

LINES_PER_SECOND: Final = 100
# The ids that the running call came with, as fields of the log.
REQUEST_IDS: Final[ContextVar[Mapping[str, str]]] = ContextVar("request_ids", default=MappingProxyType({}))

log = structlog.get_logger()


class BoundedLog:
    """Each event has a rate of its own, and its next line says how many were `skipped`."""

    def __init__(self) -> None:
        self._rate = Rate(LINES_PER_SECOND, LINES_PER_SECOND)
        self._skipped: Counter[str] = Counter()

    def write(self, event: str, level: str = "info", **fields: Any) -> None:
        if not self._rate.admit(event):
            self._skipped[event] += 1
            return
        if skipped := self._skipped.pop(event, 0):
            fields["skipped"] = skipped
        getattr(log, level)(event, **fields, **REQUEST_IDS.get())


def seat_fields(match: LiveMatch, seat: int) -> dict[str, Any]:
    """Names no player by name, since a log outlives a deleted account."""
    return {"match_id": match.id, "seat": seat, "player_id": match.referee.seats[seat].player_id}
