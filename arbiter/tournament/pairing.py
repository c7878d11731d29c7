"""One pairing of entrants, and its results so far."""

from collections import Counter
from typing import Final

from arbiter.tournament.backlog import Backlog
from arbiter.tournament.fixtures import Fixtures
from arbiter.tournament.plan import Plan, System
from arbiter.tournament.results import DRAW, VOID, Cause, Fault, Results, Thinking
from arbiter.tournament.sequential import Finding, SequentialTest
from arbiter.tournament.strikes import Strikes

# A level best-of-N goes on until one match is won, for at most this many more.
MAX_TIE_BREAKS: Final = 10
# Every fault is counted, and this many for each entrant and cause are kept whole.
FAULT_EXAMPLES: Final = 3


class Pairing:
    """Results count in the order of their matches, so the order in which they arrive changes nothing."""

    def __init__(self, plan: Plan, number: int, entrants: tuple[int, ...]) -> None:
        self.number = number
        self.entrants = entrants
        duplicate = plan.duplicate and all(plan.entrants[entrant].forgets for entrant in entrants)
        self.fixtures = Fixtures(number, entrants, duplicate)
        self.test = SequentialTest(plan.sprt) if plan.sprt else None
        # The matches that count, from index 0 with no gap.
        self.winners = bytearray()
        self.actions = 0
        self.wins = dict.fromkeys(entrants, 0)
        self.draws = 0
        self.fault_counts: Counter[tuple[int, Cause]] = Counter()
        self.faults: list[Fault] = []
        self.thinking = dict.fromkeys(entrants, Thinking())
        self.strikes = Strikes()
        self._matches = plan.matches
        self._best_of = plan.system is System.ELIMINATION
        self._early: Backlog[Results] = Backlog()

    @property
    def played(self) -> int:
        return len(self.winners)

    @property
    def horizon(self) -> int:
        """The matches below this index are played or due. It moves as results come in."""
        played = self.played
        if self.test and self.test.finding is not Finding.UNDECIDED:
            return played
        if not self._best_of:
            return self._matches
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
    def leader(self) -> int | None:
        """The entrant with the most wins; None if that is shared."""
        most = max(self.wins.values())
        leaders = [entrant for entrant, wins in self.wins.items() if wins == most]
        return leaders[0] if len(leaders) == 1 else None

    def add(self, results: Results) -> None:
        """A match that already has a result, or that turns out not to be needed, is passed over."""
        self._early.put(results.first, results)
        while due := self._early.take(self.played):
            self._count(due)
        if self.finished:
            self._early.clear()

    def deal_is_over(self, index: int) -> bool:
        """True once the match counts and no other is still to be played on its deal."""
        size = len(self.entrants) if self.fixtures.duplicate else 1
        return index < self.played and (self.finished or index - index % size + size <= self.played)

    def rotations(self) -> Counter[tuple[float, ...]]:
        """How often a rotation gave each list of scores, which is in the order of `entrants`."""
        size, cycle = len(self.entrants), len(self.fixtures.orders)
        whole = self.played - self.played % size
        seen: Counter[tuple[float, ...]] = Counter()
        for start in range(0, min(cycle, whole), size):
            columns = [self.winners[start + turn : whole : cycle] for turn in range(size)]
            for winners, count in Counter(zip(*columns, strict=True)).items():
                seen[self._scores(start, bytes(winners))] += count
        if whole < self.played:
            seen[self._scores(whole, self.winners[whole:])] += 1
        seen.pop((0.0,) * size, None)
        return seen

    def _scores(self, first: int, winners: bytes | bytearray) -> tuple[float, ...]:
        orders = self.fixtures.orders
        scores = dict.fromkeys(self.entrants, winners.count(DRAW) / len(self.entrants))
        for index, seat in enumerate(winners, first):
            if seat < DRAW:
                scores[orders[index % len(orders)][seat]] += 1
        return tuple(scores.values())

    def _count(self, results: Results) -> None:
        first = self.played
        # A pairing that may stop early is looked at after each match.
        step = 1 if self.test or self._best_of else self._matches
        while self.played < results.end and not self.finished:
            start = self.played - results.first
            self._tally(results.winners[start : start + min(step, self.horizon - self.played)])
            if self.test and self.played % 2 == 0 and VOID not in self.winners[-2:]:
                score = self._scores(self.played - 2, self.winners[-2:])[0] / 2
                self.test.add(score, last=self.played + 2 > self._matches)
        if self.played == first:
            return
        counted = results.between(first, self.played)
        self.actions += sum(counted.actions)
        self.strikes.add(counted)
        for fault in counted.faults:
            self.fault_counts[fault.entrant, fault.cause] += 1
            if self.fault_counts[fault.entrant, fault.cause] <= FAULT_EXAMPLES:
                self.faults.append(fault)
        for entrant, spent in counted.thinking.items():
            self.thinking[entrant] = self.thinking[entrant].plus(spent)

    def _tally(self, winners: list[int]) -> None:
        orders = self.fixtures.orders
        for offset in range(min(len(orders), len(winners))):
            alike = winners[offset :: len(orders)]
            for seat, entrant in enumerate(orders[(self.played + offset) % len(orders)]):
                self.wins[entrant] += alike.count(seat)
        self.draws += winners.count(DRAW)
        self.winners.extend(winners)
