"""How a match ended for one seat."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from arbiter.core.game import Event


@dataclass(frozen=True, kw_only=True)
class SeatResult:
    match_id: str
    seat: int
    # None for a draw, and for an aborted match.
    winner: int | None
    aborted: bool
    # What the SDK saw and sent when it joined, in hex, for `arbiter verify`. Empty if it did not join.
    commitment: str
    entropy: str
    # Every event of the match, as the seat saw it.
    history: Sequence[Event] = field(repr=False)

    @property
    def won(self) -> bool:
        return self.winner == self.seat
