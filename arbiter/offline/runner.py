"""Plays what a schedule has due, in jobs, on any executor."""

import math
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import chain
from typing import Final, NamedTuple

from arbiter.offline.job import Job, JobContext, PlayedJob
from arbiter.offline.worker import MAX_KEPT_ENTRANTS, play
from arbiter.tournament.backlog import Backlog
from arbiter.tournament.pairing import Pairing
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Schedule

_MAX_JOB_MATCHES: Final = 4096
# A pairing's results wait in memory for those before them. Past this many jobs, its later matches wait too.
_MAX_WAITING_JOBS: Final = 256
_TICK_SECONDS: Final = 0.25


class Pool(NamedTuple):
    executor: Executor
    # How many jobs it plays at once.
    slots: int
    # True if its processes end with the run.
    private: bool


class _Queue:
    """One pairing's matches on their way through the pool."""

    def __init__(self) -> None:
        # Everything below this index has been given out, except for what was handed back unplayed.
        self.given = 0
        self.handed_back: list[range] = []
        self.waiting: Backlog[PlayedJob] = Backlog()
        self.seconds_a_match = math.inf
        # Where each counted job begins. A damaged job leaves a gap before one, which is filled exactly.
        self.starts: list[int] = []

    def take(self, pairing: Pairing, job_seconds: float, slots: int) -> range:
        self.given = max(self.given, pairing.played)
        if self.handed_back:
            self.handed_back.sort(key=lambda matches: -matches.start)
            matches = self.handed_back.pop()
        elif len(self.waiting) < _MAX_WAITING_JOBS:
            next_start = self.starts[bisect_left(self.starts, self.given) :][:1]
            matches = range(self.given, min([pairing.horizon, *next_start]))
        else:
            return range(0)
        # Jobs shrink towards the end, so that the workers finish together.
        share = max(len(matches) / slots, job_seconds / 16 / self.seconds_a_match)
        size = max(1, int(min(job_seconds / self.seconds_a_match, share, _MAX_JOB_MATCHES)))
        if matches.start >= self.given:
            self.given += len(matches[:size])
        elif matches[size:]:
            self.handed_back.append(matches[size:])
        return matches[:size]


class Runner:
    """Each pairing's results count in order, and are the same however its matches are split into jobs."""

    def __init__(
        self,
        context: JobContext,
        schedule: Schedule | None = None,
        withdrawn: frozenset[int] = frozenset(),
    ) -> None:
        """The entrants in `withdrawn` forfeit every match without being started."""
        self.context = context
        self.schedule = schedule or Schedule(context.plan)
        self._queues: defaultdict[int, _Queue] = defaultdict(_Queue)
        self._absent = withdrawn
        self._turns: deque[Pairing] = deque()

    def count(self, results: ResultBatch) -> None:
        """Takes a pairing's next results. Give it the stored ones before `run`, to resume."""
        insort(self._queues[results.pairing].starts, results.first)
        self.schedule.add(results)

    def run(
        self,
        pool: Pool,
        counted: Callable[[PlayedJob], None] = lambda done: None,
        tick: Callable[[], None] = lambda: None,
        keep_inputs: bool = False,
    ) -> None:
        """Calls `counted` just before results count, and `tick` a few times a second or more."""
        running: dict[Future[PlayedJob], Job] = {}
        try:
            while not self.schedule.finished:
                while len(running) < pool.slots and (job := self._next_job(pool, keep_inputs)):
                    running[pool.executor.submit(play, job)] = job
                tick()
                for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                    self._receive(running.pop(future), future.result(), counted)
        finally:
            for future in running:
                future.cancel()

    def _next_job(self, pool: Pool, keep_inputs: bool) -> Job | None:
        """A batch's pairings take turns, so that live standings draw on all of them."""
        for batch in chain([self._turns], self._batches()):
            self._turns = batch
            while self._turns:
                pairing = self._turns.popleft()
                queue = self._queues[pairing.number]
                if pairing.finished:
                    continue
                # Elsewhere each job pays for a round trip and for starting its bots.
                if matches := queue.take(pairing, 0.5 if pool.private else 2.0, pool.slots):
                    self._turns.append(pairing)
                    withdrawn = self._withdrawn(pairing)
                    return Job(self.context, pairing.fixtures, matches, withdrawn, keep_inputs, pool.private)
        return None

    def _batches(self) -> Iterator[deque[Pairing]]:
        """The open pairings, in batches that each involve no more bots than a worker keeps running.

        Otherwise, in a large field, nearly every job would wait for a bot to start.
        """
        plan = self.context.plan
        size = MAX_KEPT_ENTRANTS // (1 if len(plan.entrants) <= MAX_KEPT_ENTRANTS else plan.seats)
        batches: defaultdict[tuple[int, ...], deque[Pairing]] = defaultdict(deque)
        for pairing in self.schedule.open.values():
            batches[tuple(sorted(entrant // size for entrant in pairing.entrants))].append(pairing)
        yield from batches.values()

    def _receive(self, job: Job, done: PlayedJob, counted: Callable[[PlayedJob], None]) -> None:
        pairing, queue = self.schedule.pairings[job.fixtures.pairing], self._queues[job.fixtures.pairing]
        if job.withdrawn != self._withdrawn(pairing):
            return
        played = len(done.results.winners)
        queue.seconds_a_match = max(done.seconds / played, 1e-6)
        if job.matches[played:]:
            queue.handed_back.append(job.matches[played:])
        queue.waiting.put(done.results.first, done)
        while not pairing.finished and (due := queue.waiting.take(pairing.played)):
            counted(due)
            self.count(due.results)
            if job.withdrawn != self._withdrawn(pairing):
                # A job ends at a strike, so all later matches were given out with the bot still seated.
                queue.given, queue.handed_back, queue.waiting = pairing.played, [], Backlog()

    def _withdrawn(self, pairing: Pairing) -> frozenset[int]:
        return self._absent | pairing.strikes.withdrawn
