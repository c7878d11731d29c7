"""One pairing of entrants, and its results so far."""

from collections import defaultdict
from functools import cache
from typing import Final

from arbiter.tournament.backlog import Backlog
from arbiter.tournament.fault_tally import FaultTally
from arbiter.tournament.fixtures import Fixtures
from arbiter.tournament.plan import Plan, System
from arbiter.tournament.results import DRAW, VOID, Fault, ResultBatch, Thinking
from arbiter.tournament.sequential import Finding, SequentialTest
from arbiter.tournament.strikes import Strikes

# A level best-of-N goes on until one match is won, for at most this many more.
MAX_TIE_BREAKS: Final = 10


class Pairing:
    """Results count in the order of their matches, so the order in which they arrive changes nothing."""

    def __init__(
        self, plan: Plan, number: int, entrants: tuple[int, ...], sharing: "list[Pairing] | None"
    ) -> None:
        """`sharing` has all the pairings that play this one's deals, if others do."""
        self.number = number
        self.entrants = entrants
        self.fixtures = Fixtures(number, entrants, plan.repeats_deals(entrants), plan.same_deals)
        self.test = SequentialTest(plan.sprt) if plan.sprt else None
        # The matches that count, from index 0 with no gap. One that is not rated is VOID.
        self.winners = bytearray()
        # For each of them: 1 if anyone forfeited it.
        self.forfeited = bytearray()
        # For each of them, if the plan asks for it: seat 0's luck.
        self.luck: list[float] = []
        self.actions = 0
        self.wins = dict.fromkeys(entrants, 0)
        self.draws = 0
        self.tally = FaultTally()
        self.fault_counts = self.tally.counts
        self.faults: list[Fault] = []
        # By index, for the matches of those faults. Only a server's matches have an id.
        self.match_ids: dict[int, str] = {}
        self.thinking = dict.fromkeys(entrants, Thinking())
        self.strikes = Strikes()
        self._sharing = sharing
        self._matches = plan.matches
        self._best_of = plan.system is System.ELIMINATION
        self._forfeiters: set[int] = set()
        self._early: Backlog[ResultBatch] = Backlog()

    @property
    def played(self) -> int:
        return len(self.winners)

    @property
    def horizon(self) -> int:
        """The matches below this index are played or due. It moves as results come in."""
        played = self.played
        if self.test and self.test.finding is not Finding.UNDECIDED:
            return played
        if not self._best_of or self.unplayable:
            return max(played, self._matches)
        lead = max(self.wins.values()) - min(self.wins.values())
        left = max(0, self._matches - played)
        if lead > left or played >= self._matches + MAX_TIE_BREAKS:
            return played
        # The fewest further matches that could settle it.
        return played + (left - lead) // 2 + 1

    @property
    def finished(self) -> bool:
        return self.played >= self.horizon

    @property
    def unplayable(self) -> bool:
        """True while every entrant has forfeited and none has ever acted. A walkover then shows nothing."""
        return not self.actions and len(self._forfeiters) == len(self.entrants)

    @property
    def leader(self) -> int | None:
        """The entrant with the most wins; None if that is shared."""
        most = max(self.wins.values())
        leaders = [entrant for entrant, wins in self.wins.items() if wins == most]
        return leaders[0] if len(leaders) == 1 else None

    def add(self, results: ResultBatch) -> None:
        """A match that already has a result, or that turns out not to be needed, is passed over."""
        self._early.put(results.first, results)
        while due := self._early.take(self.played):
            self._count(due)
        if self.finished:
            self._early.clear()

    def deal_is_over(self, index: int) -> bool:
        """True once the match counts and no other is still to be played on its deal."""
        size = len(self.entrants) if self.fixtures.duplicate else 1
        end = index - index % size + size
        sharing = [self] if self._sharing is None else self._sharing
        return index < self.played and all(each.finished or end <= each.played for each in sharing)

    def rotations(self) -> list[tuple[float, ...]]:
        """Each rotation's scores, in the order of `entrants`. The last may be incomplete."""
        size, cycle = len(self.entrants), len(self.fixtures.orders)
        winners, scores = bytes(self.winners), cache(self._scores)
        return [scores(first % cycle, winners[first : first + size]) for first in range(0, self.played, size)]

    def rotations_without_luck(self) -> list[tuple[float, ...]]:
        """Each score less the luck of its matches. It averages the same, but may be below 0."""
        rotations, orders = self.rotations(), self.fixtures.orders
        adjusted = [list(scores) for scores in rotations]
        for index, luck in enumerate(self.luck):
            if self.winners[index] != VOID:
                lucky = self.entrants.index(orders[index % 2][0])
                adjusted[index // 2][lucky] -= luck
                adjusted[index // 2][1 - lucky] += luck
        # A few matches, or a sweep, can leave an entrant with no points, and no rating fits that.
        if any(sum(scores) < 0.5 for scores in zip(*adjusted, strict=True)):
            return rotations
        return [tuple(scores) for scores in adjusted]

    def _scores(self, first: int, winners: bytes | bytearray) -> tuple[float, ...]:
        orders = self.fixtures.orders
        scores = dict.fromkeys(self.entrants, winners.count(DRAW) / len(self.entrants))
        for index, seat in enumerate(winners, first):
            if seat < DRAW:
                scores[orders[index % len(orders)][seat]] += 1
        return tuple(scores.values())

    def _count(self, results: ResultBatch) -> None:
        first = self.played
        forfeiters: defaultdict[int, set[int]] = defaultdict(set)
        for fault in () if results.upheld else results.faults:
            forfeiters[fault.match].add(fault.entrant)
        # Matches are tallied in bulk, unless one of them could stop the pairing or be void.
        step = 1 if self.test or self._best_of or forfeiters else self._matches
        while self.played < results.end and not self.finished:
            start = self.played - results.first
            part = slice(start, start + min(step, self.horizon - self.played))
            self.actions += sum(results.actions[part])
            void = self.played in forfeiters and self._nobody_could_play(forfeiters[self.played])
            self._tally([VOID] if void else results.winners[part])
            if self.test and self.played % 2 == 0 and VOID not in self.winners[-2:]:
                score = self._scores(self.played - 2, self.winners[-2:])[0] / 2
                self.test.add(score, last=self.played + 2 > self._matches)
        if self.played == first:
            return
        counted = results.between(first, self.played)
        self.luck += counted.luck
        self.strikes.add(counted)
        self.forfeited += bytes(self.played - first)
        for fault in counted.faults:
            self.forfeited[fault.match] = 1
            if self.tally.add(fault):
                self.faults.append(fault)
                self.match_ids[fault.match] = results.match_id
        for entrant, spent in counted.thinking.items():
            self.thinking[entrant] = self.thinking[entrant].plus(spent)

    def _nobody_could_play(self, forfeiters: set[int]) -> bool:
        """Takes those who forfeited the next match. Once nobody can play, the walkovers so far are void."""
        was_unplayable = self.unplayable
        self._forfeiters |= forfeiters
        if self.unplayable and not was_unplayable:
            self.winners[:] = [VOID] * self.played
            self.wins, self.draws = dict.fromkeys(self.entrants, 0), 0
            self.test = SequentialTest(self.test.sprt) if self.test else None
        return self.unplayable or len(forfeiters) == len(self.entrants)

    def _tally(self, winners: list[int]) -> None:
        orders = self.fixtures.orders
        for offset in range(min(len(orders), len(winners))):
            alike = winners[offset :: len(orders)]
            for seat, entrant in enumerate(orders[(self.played + offset) % len(orders)]):
                self.wins[entrant] += alike.count(seat)
        self.draws += winners.count(DRAW)
        self.winners.extend(winners)
