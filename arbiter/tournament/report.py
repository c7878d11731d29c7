"""What a tournament's results come to, by entrant number. It holds no name and no sentence.

A final report is stored as the JSON of these classes, so a field keeps its name, and a new one has a default.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from arbiter.tournament.results import Cause, Thinking
from arbiter.tournament.sequential import Finding
from arbiter.tournament.swiss import SwissScore


class Estimate(NamedTuple):
    """An Elo figure, and the ends of its 95% interval."""

    elo: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def rounded(self) -> "Estimate":
        """As it is published. Adding 0.0 turns -0.0 into 0.0."""
        return Estimate(*(round(figure, 2) + 0.0 for figure in self))


@dataclass(kw_only=True)
class Tally:
    wins: int = 0
    draws: int = 0
    losses: int = 0

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses


@dataclass(kw_only=True)
class Standing(Tally):
    entrant: int
    rating: Estimate
    # From 1, and shared by equals. None if it never played, and then its rating means nothing.
    rank: int | None = None
    # Whether the matches cannot tell it from the next in the standings. If so, about how many more for each
    # pairing would, unless the two are level.
    too_close: bool = False
    more_matches: int | None = None
    forfeits: int = 0
    # Its matches that were aborted, or that no seat could play.
    unrated: int = 0
    thinking: Thinking = field(default_factory=Thinking)
    swiss: SwissScore | None = None
    # In elimination.
    rounds_survived: int = 0
    # Its row of the cross-table, by opponent. In a larger pairing a loss is a match that this opponent won.
    against: dict[int, Tally] = field(default_factory=dict)

    @property
    def merit(self) -> tuple[float, ...]:
        """What it is ranked by. The rating is rounded, so that equal results tie on every machine."""
        return (*(self.swiss or ()), self.rounds_survived, bool(self.matches), round(self.rating.elo, 4))


@dataclass(frozen=True)
class Bout:
    """A place in a round of Swiss or elimination. One entrant alone has a bye."""

    entrants: tuple[int, ...]
    wins: tuple[int, ...]
    # None until it is over, and for a level Swiss pairing or an unplayable one.
    winner: int | None


@dataclass(frozen=True)
class FaultExample:
    match_key: str
    seat: int
    detail: str
    output: str = ""
    # On a server.
    match_id: str = ""


@dataclass(frozen=True)
class FaultKind:
    # What may be published of each.
    summary: str
    matches: int
    first: FaultExample


@dataclass(frozen=True)
class EntrantFaults:
    """One entrant's forfeits of one cause."""

    entrant: int
    cause: Cause
    matches: int
    examples: list[FaultExample]
    # The commonest first. A server cannot tell them apart.
    kinds: list[FaultKind] = field(default_factory=list)


@dataclass(frozen=True)
class SprtReport:
    # The log-likelihood ratio, and the two at which the test stops, to three decimals.
    llr: float
    llr_low: float
    llr_high: float
    finding: Finding


@dataclass(frozen=True, kw_only=True)
class Report:
    matches: int
    expected_matches: int
    duplicate_matches: int = 0
    actions: int
    finished: bool
    # Best first: by points and tie-breaks in Swiss, by the round reached in elimination, else by rating.
    standings: list[Standing]
    # More than one are tied. There are none before the end, in a gauntlet, or if the leaders could not play.
    winners: list[int]
    # Empty unless the system has rounds.
    rounds: list[list[Bout]]
    faults: list[EntrantFaults]
    # The two entrants that the verdict is about, and how far the first is above the second.
    compared: tuple[int, int]
    lead: Estimate
    # The same with the luck of the cards taken out, if the plan asks for it.
    lead_without_luck: Estimate | None = None
    sprt: SprtReport | None = None

    @property
    def first_is_better(self) -> bool:
        """Whether the first entrant passed the sequential test, or else is clearly above all the others."""
        if any(self.standing_of(entrant).rank is None for entrant in self.compared):
            return False
        if self.sprt:
            return self.sprt.finding is Finding.UPPER
        return self.compared[0] == 0 and (self.lead_without_luck or self.lead).low > 0

    def standing_of(self, entrant: int) -> Standing:
        return next(row for row in self.standings if row.entrant == entrant)
