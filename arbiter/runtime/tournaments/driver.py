"""Plays the served tournaments that this replica holds under its lease.

A fixture is stored before its match is created, the match is created under that fixture's own request, and
every write names the one before it. So a driver may stop anywhere, and the next one reads on from the store.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from typing import Final

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge

from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Setup
from arbiter.runtime.background import Background
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.matches import Matches
from arbiter.runtime.players import Players
from arbiter.runtime.signals import Signals
from arbiter.runtime.tournaments.ledger import News, Step, advance, dump_result
from arbiter.runtime.tournaments.matches import Flight, Flights, fixture_of
from arbiter.runtime.wakeup import Wakeup
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.store.database import StoreError, Topic
from arbiter.store.tournaments import Head, Progress, StoredTournament, TournamentState, TournamentStore
from arbiter.tournament.plan import Plan
from arbiter.tournament.results import VOID, Cause

CAUSES: Final = (Cause.TIMEOUT, Cause.ILLEGAL_ACTION, Cause.RESIGNED, Cause.CRASH, Cause.WITHDRAWN)

log = structlog.get_logger()


class _Overtaken(Exception):
    """The stored tournament is not as this driver left it."""


class TournamentDriver:
    def __init__(
        self,
        name: str,
        store: TournamentStore,
        setup_of: Callable[[str], Awaitable[Setup]],
        matches: Matches,
        factory: MatchFactory,
        players: Players,
        workers: WorkerPool,
        signals: Signals,
        background: Background,
        registry: CollectorRegistry,
    ) -> None:
        """`name` is this replica's, and `setup_of` finds a setup by its digest."""
        self.name = name
        self.store = store
        self.matches = matches
        self.factory = factory
        self.players = players
        self.workers = workers
        self.signals = signals
        self._setup_of = setup_of
        self._background = background
        # Wake it to have the store looked at now.
        self.wakeup = Wakeup()
        self._driven: set[str] = set()
        Gauge(
            "arbiter_running_tournaments", "Tournaments that this replica drives.", registry=registry
        ).set_function(lambda: len(self._driven))
        self._set_aside = Counter(
            "arbiter_tournaments_set_aside_total", "Failed attempts to run a tournament.", registry=registry
        )
        self.forfeits = Counter(
            "arbiter_tournament_forfeits_total", "Forfeits in tournaments.", ["cause"], registry=registry
        )
        for cause in CAUSES:
            self.forfeits.labels(cause)

    async def run(self) -> None:
        while True:
            await self.wakeup.wait_up_to(self.signals.poll_seconds)
            with suppress(StoreError):
                for id in set(await self.store.hold(self.name)) - self._driven:
                    self._driven.add(id)
                    self._background.spawn(self._drive(id))

    async def _drive(self, id: str) -> None:
        """Returns when the tournament ends or anything fails. If it is still ours, `run` starts afresh."""
        try:
            row = await self.store.get(id)
            if row and row.driver == self.name and not (row.ended_ms or row.set_aside):
                setup = await self._setup_of(row.setup_digest)
                await _Run(self, row, setup).play()
        except _Overtaken:
            self.wakeup.wake()
        except (OSError, BrokenExecutor) as error:
            log.warning("tournament interrupted", tournament_id=id, cause=type(error).__name__)
        except Exception as error:
            if not (isinstance(error, Refusal) and error.reason is General.STORE_UNAVAILABLE):
                await self._put_aside(id, error)
        finally:
            self._driven.discard(id)

    async def _put_aside(self, id: str, error: Exception) -> None:
        # The error's message is left out, since it could quote the secret.
        cause = error.reason.name if isinstance(error, Refusal) else type(error).__name__
        log.error("tournament set aside", tournament_id=id, cause=cause)
        self._set_aside.inc()
        with suppress(StoreError):
            await self.store.set_aside(id, self.name)
        self.signals.send(Topic.TOURNAMENT, id)


class _Run:
    """One driver's unbroken spell with one tournament."""

    def __init__(self, driver: TournamentDriver, row: StoredTournament, setup: Setup) -> None:
        self._driver = driver
        self._row = row
        self._head = Head(row.revision, row.state, row.driver, row.step)
        self._wakeup = Wakeup()
        self._flights = flights = Flights(
            driver.matches, driver.factory, driver.players, row, setup, self._wakeup
        )
        self._ledger: Plan | bytes = flights.terms.plan(flights.entrants)

    async def play(self) -> None:
        driver, row, flights = self._driver, self._row, self._flights
        with closing(flights), driver.signals.listening(Topic.TOURNAMENT, row.id, self._wakeup):
            # The two reads agree, or else another driver has written and our first save fails.
            for stored in await driver.store.uncounted(row.number):
                flights.add(fixture_of(stored))
            step = await self._advance(await driver.store.results(row.number), 0, False)
            await flights.find()
            if row.state == TournamentState.RUNNING:
                await self._play_matches(step)
            await flights.abort()
            # What was aborted here is listed, but settles no pairing.
            over = flights.take_over()
            decided = [flight for flight in over if flight.results().winners != [VOID]]
            await self._save(over, await self._advance(_lines(decided), 0, True), ended=True)
            log.info("tournament ended", tournament_id=row.id)

    async def _play_matches(self, step: Step) -> None:
        flights, period = self._flights, self._driver.signals.poll_seconds
        now = asyncio.get_running_loop().time
        report_at = look_at = 0.0
        unreported = True
        while not step.finished:
            if now() >= look_at:
                look_at = now() + period
                await flights.look_for_revocations()
            over = flights.take_over()
            unreported |= bool(over)
            reporting = unreported and now() >= report_at
            if over or reporting:
                step = await self._advance(_lines(over), flights.terms.matches_at_once, reporting)
                await self._save(over, step)
                if reporting:
                    unreported, report_at = False, now() + period
            else:
                await self._check_head()
            if not step.finished:
                await flights.launch(step.withdrawn)
                await self._wakeup.wait_up_to(max(0, report_at - now()) if unreported else period)

    async def _advance(self, results: str, at_once: int, wants_report: bool) -> Step:
        flights = self._flights
        news = News(
            results, [flight.fixture for flight in flights.all], flights.revoked, at_once, wants_report
        )
        step = await self._driver.workers.run(advance, self._ledger, news)
        self._ledger = step.ledger
        return step

    async def _save(self, over: list[Flight], step: Step, ended: bool = False) -> None:
        driver, flights = self._driver, self._flights
        progress = Progress(self._head, report=step.report, ended=ended)
        for flight in over:
            progress.results.append((flights.request_of(flight.fixture), _lines([flight])))
        for due in step.due:
            progress.fixtures.append(
                (due.pairing, due.match, json.dumps(due.entrants), flights.request_of(due))
            )
        if not await driver.store.save(self._row, progress):
            raise _Overtaken
        self._head = self._head._replace(step=self._head.step + 1)
        for due in step.due:
            flights.add(due)
        for flight in over:
            for fault in flight.results().faults:
                driver.forfeits.labels(fault.cause).inc()
        if step.report:
            driver.signals.send(Topic.TOURNAMENT, self._row.id)

    async def _check_head(self) -> None:
        head = await self._driver.store.head(self._row.id)
        if head is None or head._replace(revision=self._head.revision) != self._head:
            raise _Overtaken


def _lines(flights: list[Flight]) -> str:
    return "\n".join(dump_result(flight.match_id, flight.results()) for flight in flights)
