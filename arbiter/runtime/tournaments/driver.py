"""Plays the server tournaments that this replica holds under its lease.

A round is stored before its fixtures, and a fixture before its match. The match is created under that
fixture's own request, and every write names the one before it. So a driver may stop anywhere, and the next
one reads on from the store.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from typing import Final

import structlog

from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Setup
from arbiter.runtime.background import Background
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.players.registry import Players
from arbiter.runtime.signals import Signals
from arbiter.runtime.tournaments.matches import PendingMatches, fixture_of
from arbiter.runtime.tournaments.pending import FinishedMatch
from arbiter.runtime.wakeup import Wakeup
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.store.database import StoreError, Topic
from arbiter.store.tournaments import (
    Progress,
    StoredTournament,
    TournamentState,
    TournamentStore,
    TournamentVersion,
)
from arbiter.tournament.ledger import News, Step, advance_ledger, close_ledger, open_ledger
from arbiter.tournament.results import VOID

# Stored results are read back this many at a time.
_RESULTS_A_PAGE: Final = 500
# A report's cost grows with the pairings, so past this many the reports are spaced out in proportion.
_PAIRINGS_A_POLL: Final = 500

log = structlog.get_logger()


class _Overtaken(Exception):
    """The stored tournament, or a match of it, is not as this driver left it."""


class TournamentDriver:
    def __init__(
        self,
        name: str,
        store: TournamentStore,
        setup_of: Callable[[str], Awaitable[Setup]],
        matches: Matches,
        factory: MatchFactory,
        players: Players,
        ledgers: WorkerPool,
        signals: Signals,
        background: Background,
        metrics: Metrics,
    ) -> None:
        """`name` is this replica's, `setup_of` finds a setup by its digest, and `ledgers` has one process."""
        self.name = name
        self.store = store
        self.matches = matches
        self.factory = factory
        self.players = players
        self.ledgers = ledgers
        self.signals = signals
        self.metrics = metrics
        self._setup_of = setup_of
        self._background = background
        # Wake it to have the store looked at now.
        self.wakeup = Wakeup()
        self._driven: set[str] = set()
        metrics.running_tournaments.set_function(lambda: len(self._driven))

    async def run(self) -> None:
        while True:
            await self.wakeup.wait_up_to(self.signals.poll_seconds)
            with suppress(StoreError):
                for id in set(await self.store.adopt(self.name)) - self._driven:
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
        with suppress(OSError, BrokenExecutor):
            await self.ledgers.run(close_ledger, id)
        self._driven.discard(id)

    async def _put_aside(self, id: str, error: Exception) -> None:
        # The error's message is left out, since it could quote the secret.
        cause = error.reason.name if isinstance(error, Refusal) else type(error).__name__
        log.error("tournament set aside", tournament_id=id, cause=cause)
        self.metrics.tournaments_set_aside.inc()
        with suppress(StoreError):
            await self.store.set_aside(id, self.name)
        self.signals.send(Topic.TOURNAMENT, id)


class _Run:
    """One driver's unbroken spell with one tournament."""

    def __init__(self, driver: TournamentDriver, row: StoredTournament, setup: Setup) -> None:
        self._driver = driver
        self._row = row
        self._version = TournamentVersion(row.state, row.driver, row.step)
        self._wakeup = Wakeup()
        self._pending = PendingMatches(
            driver.matches, driver.factory, driver.players, row, setup, self._wakeup
        )
        self._plan = self._pending.hosted.plan

    async def play(self) -> None:
        driver, row, pending = self._driver, self._row, self._pending
        with closing(pending), driver.signals.listening(Topic.TOURNAMENT, row.id, self._wakeup):
            step = await self._resume()
            if row.state == TournamentState.RUNNING:
                await self._play_matches(step)
            over = await pending.abort()
            # What was aborted here is listed, but settles no pairing.
            decided = [ended for ended in over if ended.results.winners != [VOID]]
            await self._save(over, await self._advance(_lines(decided), wants_report=True), last=True)
            log.info("tournament ended", tournament_id=row.id)

    async def _resume(self) -> Step:
        """The reads agree, or else another driver has written and our first save fails."""
        driver, row = self._driver, self._row
        await driver.ledgers.run(open_ledger, row.id, self._plan, row.draws)
        after = 0
        while page := await driver.store.results(row.id, after, _RESULTS_A_PAGE):
            await self._advance(list(page.values()))
            after = max(page)
        for stored in await driver.store.uncounted(row.id):
            self._pending.add(fixture_of(stored))
        await self._pending.find()
        return await self._advance([])

    async def _play_matches(self, step: Step) -> None:
        pending, period = self._pending, self._driver.signals.poll_seconds
        report_period = period * max(1, self._plan.pairing_count / _PAIRINGS_A_POLL)
        now = asyncio.get_running_loop().time
        report_at = look_at = 0.0
        unreported = True
        while not step.finished:
            if now() >= look_at:
                look_at = now() + period
                await pending.look_for_revocations()
            over = pending.pop_ended()
            unreported |= bool(over)
            reporting = unreported and now() >= report_at
            if over or reporting:
                step = await self._advance(_lines(over), pending.hosted.matches_at_once, reporting)
                await self._save(over, step)
                if reporting:
                    unreported, report_at = False, now() + report_period
            else:
                await self._check_version()
            if not step.finished:
                await pending.launch(step.withdrawn)
                await self._wakeup.wait_up_to(
                    min(period, max(0, report_at - now())) if unreported else period
                )

    async def _advance(self, results: list[str], at_once: int = 0, wants_report: bool = False) -> Step:
        fixtures = [match.fixture for match in self._pending.all]
        news = News(results, fixtures, self._pending.revoked, at_once, wants_report)
        return await self._driver.ledgers.run(advance_ledger, self._row.id, news)

    async def _save(self, over: list[FinishedMatch], step: Step, last: bool = False) -> None:
        driver, pending = self._driver, self._pending
        heads = [ended.head for ended in over if ended.head]
        progress = Progress(self._version, heads, report=step.report, draws=step.draws, ended=last)
        for ended, line in zip(over, _lines(over), strict=True):
            progress.results.append((pending.request_of(ended.fixture), line))
        for due in step.due:
            progress.fixtures.append(
                (due.pairing, due.match, json.dumps(due.entrants), pending.request_of(due))
            )
        if not await driver.store.save(self._row, progress):
            raise _Overtaken
        self._version = self._version._replace(step=progress.step)
        for due in step.due:
            pending.add(due)
        for ended in over:
            for fault in ended.results.faults:
                driver.metrics.tournament_forfeits.labels(fault.cause).inc()
        if step.report:
            driver.signals.send(Topic.TOURNAMENT, self._row.id)

    async def _check_version(self) -> None:
        if await self._driver.store.version(self._row.id) != self._version:
            raise _Overtaken


def _lines(over: list[FinishedMatch]) -> list[str]:
    return [json.dumps(ended.results.dump()) for ended in over]
