"""What a list shows of a match. It comes from a stored row with no replay, or from a match in memory."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from arbiter.match.header import Header, Seat
from arbiter.match.outcome import MatchState, Result
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.store.options import MatchOptions
from arbiter.store.rows import StoredMatch


@dataclass(frozen=True, slots=True, repr=False)
class Listing:
    header: Header
    seats: Sequence[Seat]
    state: MatchState
    result: Result | None
    options: MatchOptions
    created_ms: int
    # A match that has a result ended at this time.
    last_input_ms: int

    @classmethod
    def of(cls, match: LiveMatch) -> "Listing":
        referee = match.referee
        return cls(
            match.header,
            referee.seats,
            referee.state,
            referee.result,
            match.options,
            match.created_ms,
            match.last_input_ms or match.created_ms,
        )

    @classmethod
    def of_row(cls, row: StoredMatch, header: Header) -> "Listing":
        return cls(
            header,
            [Seat(*seat) for seat in json.loads(row.claimed_seats)] if row.claimed_seats else header.seats,
            MatchState(row.state),
            Result.load(row.result) if row.result else None,
            MatchOptions.load(row.options),
            row.created_ms,
            row.last_input_ms or row.created_ms,
        )
