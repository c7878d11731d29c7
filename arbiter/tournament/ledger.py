"""Counts a server tournament's results, and picks its next matches.

Pairing and rating would stall the serving loop, so the ledgers live in a process of their own. It is sent
only what is new, and a ledger that is lost with it is made again from the stored results.
"""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import NamedTuple

import msgspec

from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.hosted import MAX_PENDING
from arbiter.tournament.plan import Kind, Plan
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Draw, Schedule


class News(NamedTuple):
    # Results that the ledger has not had, as they are stored.
    results: Sequence[str]
    pending: Sequence[Fixture]
    revoked: frozenset[int]
    # The most matches that a remote entrant may have pending. 0: start no more for anyone.
    at_once: int
    wants_report: bool


class Step(NamedTuple):
    due: list[Fixture]
    # By pairing, for those with a match due or pending: the entrants that forfeit without playing.
    withdrawn: dict[int, frozenset[int]]
    finished: bool
    # These are to be stored, and are empty unless a report was asked for, or a round has been drawn.
    report: str
    draws: str


class Ledger:
    def __init__(self, plan: Plan, draws: str = "[]") -> None:
        stored = msgspec.json.decode(draws, type=list[Draw])
        self._schedule = Schedule(plan, stored)
        self._draws_stored = len(stored)
        self._remote = {number for number, entrant in enumerate(plan.entrants) if entrant.kind is Kind.REMOTE}
        # By pairing, how many matches have been given out. They go in order.
        self._given: Counter[int] = Counter()
        # A pairing waits in one of three places, so that a result wakes only those that it could free:
        # for its turn, in a heap by matches given; for a busy entrant; or for a result of its own.
        self._turns: list[tuple[int, int]] = []
        self._awaiting_entrant: defaultdict[int, list[int]] = defaultdict(list)
        self._awaiting_result: set[int] = set()
        self._pairings_seen = 0

    def advance(self, news: News) -> Step:
        for line in news.results:
            self._add(ResultBatch.load(json.loads(line)))
        due = self._pick(news) if news.at_once else []
        withdrawn = {fixture.pairing: self._withdrawn(fixture.pairing) for fixture in (*news.pending, *due)}
        report = self._report() if news.wants_report else ""
        # A step with neither is only reading stored results back, and is not saved.
        draws = self._new_draws() if due or report else ""
        return Step(due, withdrawn, self._schedule.finished, report, draws)

    def _add(self, results: ResultBatch) -> None:
        number = results.pairing
        self._given[number] = max(self._given[number], results.end)
        self._schedule.add(results)
        if number in self._awaiting_result:
            self._awaiting_result.remove(number)
            self._queue(number)

    def _pick(self, news: News) -> list[Fixture]:
        """The pairings that have had the fewest matches go first, so that the standings draw on all."""
        given, pairings = self._given, self._schedule.pairings

        def playing(number: int) -> set[int]:
            return (
                self._remote.intersection(pairings[number].entrants) - news.revoked - self._withdrawn(number)
            )

        busy: Counter[int] = Counter()
        for fixture in news.pending:
            given[fixture.pairing] = max(given[fixture.pairing], fixture.match + 1)
            busy.update(playing(fixture.pairing))
        self._queue(*range(self._pairings_seen, len(pairings)))
        self._pairings_seen = len(pairings)
        for entrant in [entrant for entrant in self._awaiting_entrant if busy[entrant] < news.at_once]:
            self._queue(*self._awaiting_entrant.pop(entrant))

        due: list[Fixture] = []
        while self._turns and len(due) + len(news.pending) < MAX_PENDING:
            index, number = heapq.heappop(self._turns)
            if index >= pairings[number].horizon:
                self._awaiting_result.add(number)
            elif full := [entrant for entrant in playing(number) if busy[entrant] >= news.at_once]:
                self._awaiting_entrant[full[0]].append(number)
            else:
                due.append(pairings[number].fixtures.at(index))
                busy.update(playing(number))
                given[number] += 1
                self._queue(number)
        return due

    def _queue(self, *numbers: int) -> None:
        for number in numbers:
            heapq.heappush(self._turns, (self._given[number], number))

    def _withdrawn(self, number: int) -> frozenset[int]:
        return self._schedule.pairings[number].strikes.withdrawn

    def _report(self) -> str:
        # Imported here, so that the serving process does not load numpy.
        from arbiter.tournament.standings import report_of

        return msgspec.json.encode(report_of(self._schedule)).decode()

    def _new_draws(self) -> str:
        draws, stored = self._schedule.draws, self._draws_stored
        self._draws_stored = len(draws)
        return json.dumps(draws) if len(draws) > stored else ""


# By tournament id. It and the three functions below are for the ledgers' process.
_ledgers: dict[str, Ledger] = {}


def open_ledger(id: str, plan: Plan, draws: str) -> None:
    _ledgers[id] = Ledger(plan, draws)


def advance_ledger(id: str, news: News) -> Step:
    if id not in _ledgers:
        raise BrokenExecutor("the ledgers' process has been replaced")
    return _ledgers[id].advance(news)


def close_ledger(id: str) -> None:
    _ledgers.pop(id, None)
