"""Where a match stands, and how it ended."""

import json
from dataclasses import dataclass
from enum import StrEnum

from arbiter.match.events import Departure
from arbiter.match.inputs import AbortCause, LeaveCause


class MatchState(StrEnum):
    WAITING = "waiting"
    LIVE = "live"
    FINISHED = "finished"
    ABORTED = "aborted"


@dataclass(frozen=True, slots=True)
class Result:
    # None for a draw, and for an aborted match.
    winner: int | None
    departures: tuple[Departure, ...] = ()
    abort_cause: AbortCause | None = None

    def dump(self) -> str:
        return json.dumps(
            [self.winner, [[gone.seat, gone.cause] for gone in self.departures], self.abort_cause]
        )

    @classmethod
    def load(cls, text: str) -> "Result":
        winner, departures, abort_cause = json.loads(text)
        return cls(
            winner,
            tuple(Departure(seat, LeaveCause(cause)) for seat, cause in departures),
            AbortCause(abort_cause) if abort_cause else None,
        )
