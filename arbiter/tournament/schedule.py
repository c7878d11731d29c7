"""Which matches are due, given a plan, the rounds that have been drawn and the results so far."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias

from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import Plan, System
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.swiss import pair_round

# One round's pairings, each as its entrants. One entrant alone has a bye.
Draw: TypeAlias = list[tuple[int, ...]]


def advancing(pairing: Pairing) -> int:
    """Who goes through from a finished elimination pairing. If it is still level, the higher seed does."""
    return min(pairing.entrants) if pairing.leader is None else pairing.leader


class Schedule:
    """Store each of `draws` before its results. To resume, give them back, and then the results."""

    def __init__(self, plan: Plan, draws: Sequence[Draw] = ()) -> None:
        self.plan = plan
        # For each round. Only a round that has none yet is drawn, so no change of rules can move a result.
        self.draws = list(draws)
        # By number. A round's pairings appear when the round before it is over.
        self.pairings: list[Pairing] = []
        # For each round so far, in the order drawn: a pairing, or an entrant that has a bye.
        self.rounds: list[list[Pairing | int]] = []
        # The pairings that have matches due.
        self.open: dict[int, Pairing] = {}
        self._early: defaultdict[int, list[ResultBatch]] = defaultdict(list)
        self._open_rounds()

    @property
    def finished(self) -> bool:
        return not self.open

    @property
    def byes(self) -> list[int]:
        return [slot for slots in self.rounds for slot in slots if isinstance(slot, int)]

    @property
    def played(self) -> int:
        return sum(pairing.played for pairing in self.pairings)

    @property
    def expected(self) -> int:
        """How many matches there will be in all, unless a pairing stops early or needs tie-breaks."""
        unopened = self.plan.pairing_count - len(self.pairings)
        return unopened * self.plan.matches + sum(
            pairing.played if pairing.finished else max(pairing.horizon, self.plan.matches)
            for pairing in self.pairings
        )

    def add(self, results: ResultBatch) -> None:
        """Takes results in any order. Repeats, and matches past a pairing's early stop, count for nothing."""
        if results.pairing >= len(self.pairings):
            self._early[results.pairing].append(results)
        elif pairing := self.open.get(results.pairing):
            pairing.add(results)
            if pairing.finished:
                del self.open[pairing.number]
                self._open_rounds()

    def _open_rounds(self) -> None:
        while not self.open and len(self.rounds) < self.plan.round_count:
            if len(self.draws) == len(self.rounds):
                self.draws.append(self._draw())
            self.rounds.append([self._seat(group) for group in self.draws[len(self.rounds)]])

    def _seat(self, group: tuple[int, ...]) -> Pairing | int:
        if len(group) == 1:
            return group[0]
        pairing = Pairing(
            self.plan, len(self.pairings), group, self.pairings if self.plan.same_deals else None
        )
        self.pairings.append(pairing)
        for results in self._early.pop(pairing.number, ()):
            pairing.add(results)
        if not pairing.finished:
            self.open[pairing.number] = pairing
        return pairing

    def _draw(self) -> Draw:
        field, seats = len(self.plan.entrants), self.plan.seats
        match self.plan.system:
            case System.ROUND_ROBIN:
                return [_turned(group) for group in combinations(range(field), seats)]
            case System.GAUNTLET:
                groups = [(0, *others) for others in combinations(range(1, field), seats - 1)]
                return groups if self.plan.same_deals else [_turned(group) for group in groups]
            case System.SWISS:
                return pair_round(self.plan, self.pairings, self.byes)
            case System.ELIMINATION:
                if self.rounds:
                    line = [slot if isinstance(slot, int) else advancing(slot) for slot in self.rounds[-1]]
                else:
                    line = _bracket_order(self.plan.round_count)
                pairs = [sorted(line[place : place + 2]) for place in range(0, len(line), 2)]
                return [tuple(seed for seed in pair if seed < field) for pair in pairs]


def _turned(group: tuple[int, ...]) -> tuple[int, ...]:
    """Varies who opens a pairing, so that the spare match of an odd count favors nobody throughout."""
    turn = (sum(group) - sum(range(len(group)))) % len(group)
    return group[turn:] + group[:turn]


def _bracket_order(rounds: int) -> list[int]:
    """The seeds from top to bottom, placed so that the best meet last."""
    line = [0]
    for _ in range(rounds):
        line = [seed for high in line for seed in (high, 2 * len(line) - 1 - high)]
    return line
