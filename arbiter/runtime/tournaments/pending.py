"""One match that a server tournament waits for."""

from dataclasses import replace
from typing import NamedTuple

from arbiter.match.act import Act
from arbiter.match.header import Seat
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database.heads import Head
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.forfeits import forfeit_of
from arbiter.tournament.results import Fault, ResultBatch


class FinishedMatch(NamedTuple):
    fixture: Fixture
    results: ResultBatch
    # Of the copy that the results were read from.
    head: Head | None


class PendingMatch:
    """One fixture, from when it is stored until its result is."""

    def __init__(self, fixture: Fixture, ended: Wakeup) -> None:
        self.fixture = fixture
        self.request_id = fixture.key
        # Empty until the match exists. With an id and no match, it cannot be replayed.
        self.match_id = ""
        self.match: LiveMatch | None = None
        self._ended = ended

    @property
    def over(self) -> bool:
        match = self.match
        return bool(self.match_id) and (match is None or match.set_aside or match.referee.result is not None)

    @property
    def actions(self) -> int:
        return sum(type(entry) is Act for entry in self.match.referee.inputs) if self.match else 0

    def head(self) -> Head | None:
        return self.match.head() if self.match else None

    def follow(self, match: LiveMatch) -> None:
        self.match_id, self.match = match.id, match
        match.add_listener(self)
        self.wake()

    def wake(self) -> None:
        if self.over:
            self._ended.wake()

    def close(self) -> None:
        if self.match is not None:
            self.match.remove_listener(self)


class Trial(PendingMatch):
    """A match in which the winner of a walkover is asked for one move. See tournament/walkover.py."""

    def __init__(self, walkover: FinishedMatch, seat: int, terms: MatchPlan, ended: Wakeup) -> None:
        super().__init__(walkover.fixture, ended)
        self.request_id += "/trial"
        self._walkover = walkover
        self.entrant = walkover.fixture.entrants[seat]
        # The winner moves first, on a deal of its own, and nobody has the other seats.
        seats = (terms.seats[seat], *[Seat()] * (len(terms.seats) - 1))
        self.plan = replace(terms.another(self.request_id), seats=seats, chosen_seed=b"")

    def wake(self) -> None:
        """At each change, since the first move ends it."""
        self._ended.wake()

    def judged(self) -> FinishedMatch:
        """The walkover, which its winner forfeits too if it has forfeited here."""
        walkover, match = self._walkover, self.match
        if match and (result := match.referee.result) and not self.actions:
            for gone in result.departures:
                if gone.seat == 0:
                    why = forfeit_of(match.referee, 0, gone.cause)
                    faults = [*walkover.results.faults, Fault(self.fixture.match, self.entrant, *why)]
                    return walkover._replace(results=replace(walkover.results, faults=faults))
        return walkover
