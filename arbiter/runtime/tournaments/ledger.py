"""Counts a served tournament's results, and picks its next matches.

This runs in a worker process, since pairing and rating would stall the serving loop. Between steps the
server keeps the ledger as bytes that it never opens. They are never stored, and never come from a caller.
"""

import heapq
import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from arbiter.runtime.tournaments.terms import MAX_IN_FLIGHT
from arbiter.tournament.fixtures import Fixture, match_key
from arbiter.tournament.plan import Kind, Plan
from arbiter.tournament.results import Results
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.strikes import Strikes


def dump_result(match_id: str, results: Results) -> str:
    """One match's result, as the line that is stored."""
    return json.dumps({"match_id": match_id, **results.dump()})


def load_result(line: str) -> tuple[str, Results]:
    plain = json.loads(line)
    return plain["match_id"], Results.load(plain)


class News(NamedTuple):
    # Results that the ledger has not had, one on each line.
    results: str
    in_flight: Sequence[Fixture]
    revoked: frozenset[int]
    # The most matches that a remote entrant may have in flight. 0: start no more for anyone.
    at_once: int
    wants_report: bool


class Step(NamedTuple):
    ledger: bytes
    due: list[Fixture]
    # By pairing, the entrants that forfeit without playing.
    withdrawn: dict[int, frozenset[int]]
    finished: bool
    # Empty unless it was asked for.
    report: str


def advance(before: Plan | bytes, news: News) -> Step:
    """`before` is the last step's ledger, or the plan to begin one."""
    ledger: _Ledger = _Ledger(before) if isinstance(before, Plan) else pickle.loads(before)
    for line in news.results.splitlines():
        ledger.add(*load_result(line))
    withdrawn = {
        pairing: strikes.withdrawn for pairing, strikes in ledger.strikes.items() if strikes.withdrawn
    }
    due = ledger.pick(news, withdrawn) if news.at_once else []
    report = ledger.report() if news.wants_report else ""
    return Step(pickle.dumps(ledger), due, withdrawn, ledger.schedule.finished, report)


class _Ledger:
    def __init__(self, plan: Plan) -> None:
        self.schedule = Schedule(plan)
        self.strikes: defaultdict[int, Strikes] = defaultdict(Strikes)
        # By pairing: how many matches have been given out, and how many counted. Both go in order.
        self._given: Counter[int] = Counter()
        self._counted: Counter[int] = Counter()
        self._waiting: dict[tuple[int, int], Results] = {}
        # By key, the ids of the matches with a fault.
        self._ids: dict[str, str] = {}

    def add(self, match_id: str, results: Results) -> None:
        pairing = results.pairing
        self._given[pairing] = max(self._given[pairing], results.end)
        self._waiting[pairing, results.first] = results
        if results.faults:
            self._ids[match_key(pairing, results.first)] = match_id
        while next_results := self._waiting.pop((pairing, self._counted[pairing]), None):
            self._counted[pairing] += 1
            self.strikes[pairing].add(next_results)
            self.schedule.add(next_results)

    def pick(self, news: News, withdrawn: dict[int, frozenset[int]]) -> list[Fixture]:
        """The pairings that have had the fewest matches go first, so that the standings draw on all."""
        given, pairings = self._given, self.schedule.open
        entrants = self.schedule.plan.entrants
        remote = {number for number, entrant in enumerate(entrants) if entrant.kind is Kind.REMOTE}

        def playing(pairing: int, seated: tuple[int, ...]) -> set[int]:
            return remote.intersection(seated) - news.revoked - withdrawn.get(pairing, frozenset())

        busy: Counter[int] = Counter()
        for fixture in news.in_flight:
            given[fixture.pairing] = max(given[fixture.pairing], fixture.match + 1)
            busy.update(playing(fixture.pairing, fixture.entrants))
        due: list[Fixture] = []
        turns = sorted((given[number], number) for number in pairings)
        while turns and len(due) + len(news.in_flight) < MAX_IN_FLIGHT:
            index, number = heapq.heappop(turns)
            bots = playing(number, pairings[number].entrants)
            if index < pairings[number].horizon and all(busy[bot] < news.at_once for bot in bots):
                due.append(pairings[number].fixtures.at(index))
                busy.update(bots)
                given[number] += 1
                heapq.heappush(turns, (index + 1, number))
        return due

    def report(self) -> str:
        # Imported here, so that the serving process does not load numpy.
        from arbiter.tournament.report.outcome import outcome_of

        result = outcome_of(self.schedule, "", "", {}, lambda fixture: "").result
        for faults in result["faults"]:
            for example in faults["examples"]:
                example["match_id"] = self._ids[example["match_key"]]
        # A match that has been counted and is no pairing's example will never be one.
        needed = {
            match_key(pairing.number, f.match) for pairing in self.schedule.pairings for f in pairing.faults
        }
        needed.update(match_key(*waiting) for waiting in self._waiting)
        self._ids = {key: match_id for key, match_id in self._ids.items() if key in needed}
        return json.dumps({**result, "expected_matches": self.schedule.expected}, allow_nan=False)
