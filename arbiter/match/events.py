"""Events of the match around the game. All are public, and only `Aborted` is in the canonical log."""

from dataclasses import dataclass
from typing import Self

from arbiter.match.inputs import AbortCause, LeaveCause


class MatchEvent:
    def seen_by(self, seat: int) -> Self:
        return self

    def lines(self) -> list[str]:
        return []


@dataclass(frozen=True)
class SeatClaimed(MatchEvent):
    seat: int
    name: str


@dataclass(frozen=True)
class SeatJoined(MatchEvent):
    seat: int
    brought_entropy: bool


@dataclass(frozen=True)
class ActionSealed(MatchEvent):
    """The seat's action is in, and stays hidden until every seat that owes the decision has acted."""

    seat: int


@dataclass(frozen=True)
class TimedOut(MatchEvent):
    seat: int


@dataclass(frozen=True)
class StandInSeated(MatchEvent):
    seat: int


@dataclass(frozen=True)
class StandInDismissed(MatchEvent):
    seat: int


@dataclass(frozen=True)
class Departure(MatchEvent):
    seat: int
    cause: LeaveCause


@dataclass(frozen=True)
class ClockRestarted(MatchEvent):
    pass


@dataclass(frozen=True)
class Aborted(MatchEvent):
    cause: AbortCause

    def lines(self) -> list[str]:
        return ["aborted"]
