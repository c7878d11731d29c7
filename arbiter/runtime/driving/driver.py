"""Holds this replica's lease, adopts the matches that nobody drives, and keeps up with other replicas."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import Final

import structlog

from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.driving.house import HouseSeats
from arbiter.runtime.driving.roll_call import LEASE_MS, RollCall
from arbiter.runtime.driving.timekeeper import Timekeeper
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import StoreHealth
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.metrics import Metrics
from arbiter.store.database import StoreError, StoreOutdated
from arbiter.store.matches import MatchStore

# With the only lock on the store, there is nobody to lose a lease to.
_SOLE_LEASE_MS: Final = 10**13
# The most matches whose heads one poll reads. Any more take turns.
MAX_POLLED: Final = 5_000
RESUMED_AT_ONCE: Final = 250

log = structlog.get_logger()


class Driver:
    def __init__(
        self,
        name: str,
        shared: bool,
        store: MatchStore,
        cache: MatchCache,
        sequencer: Sequencer,
        timekeeper: Timekeeper,
        house: HouseSeats,
        roll_call: RollCall,
        time: FairTime,
        health: StoreHealth,
        metrics: Metrics,
    ) -> None:
        self.name = name
        self.count = 0
        self.count_by_creator: Counter[str] = Counter()
        # Called when the store may have lost some of this replica's writes, or its lease.
        self.on_doubt: list[Callable[[], None]] = []
        # Called when it may have lost anyone's, since its server has restarted or been replaced.
        self.on_failover: list[Callable[[], None]] = [cache.doubt_store, self.recheck]
        self._shared = shared
        self._store = store
        self._cache = cache
        self._sequencer = sequencer
        self._timekeeper = timekeeper
        self._house = house
        self._roll_call = roll_call
        self._time = time
        self._health = health
        self._metrics = metrics
        # How many more times to ask the store which matches we drive.
        self._rechecks = 0
        self._unpolled: list[LiveMatch] = []
        self._server_start: str | None = None
        health.on_change.append(self.recheck)

    def recheck(self) -> None:
        """Has the next poll ask the store which matches are ours."""
        # On a shared store, a commit that we gave up on may still land after the first look.
        self._rechecks = 2 if self._shared else 1

    def take(self, match: LiveMatch) -> None:
        if not match.driven:
            self._count(match, +1)
            self.attend(match)

    def drop(self, match: LiveMatch) -> None:
        if match.driven:
            self._count(match, -1)
            self._house.drop(match)

    def attend(self, match: LiveMatch) -> None:
        """Looks after a driven match that has just changed."""
        self._timekeeper.watch(match)
        if match.has_house_bots:
            self._house.attend(match)

    async def renew_lease(self) -> None:
        """Renews the lease and takes up whatever is ours to drive. Raises StoreError."""
        while True:
            asked_at, lease_ms = self._time.now(), LEASE_MS if self._shared else _SOLE_LEASE_MS
            try:
                renewal = await self._store.renew_lease(self.name, lease_ms)
            except StoreError as error:
                self._health.failed(error)
                raise
            self._health.succeeded()
            self._roll_call.note(renewal.others, asked_at)
            self._note_server(renewal.server_start)
            if renewal.lapsed or self._rechecks:
                self._rechecks = max(0, self._rechecks - 1)
                for tell in self.on_doubt:
                    tell()
                await self._reconcile()
            else:
                await self._resume(renewal.adopted)
            if not renewal.adopted:
                return

    async def run(self, poll_seconds: float) -> None:
        while True:
            await asyncio.sleep(poll_seconds)
            self._cache.forget_unused()
            if self._shared:
                self._poll()
            if self._shared or self._rechecks:
                try:
                    await self.renew_lease()
                except StoreOutdated:
                    raise
                except StoreError as error:
                    self.recheck()
                    if self._health.up:
                        self._health.doubt(error)

    def _poll(self) -> None:
        """Notifications can be lost, so looks at the head of every match that someone here waits on."""
        if not self._unpolled:
            self._unpolled = [
                match for match in self._cache.by_id.values() if match.driven or match.has_listeners
            ]
        for match in self._unpolled[-MAX_POLLED:]:
            if match.referee.result is None:
                self._sequencer.catch_up(match)
        del self._unpolled[-MAX_POLLED:]

    def _note_server(self, started: str) -> None:
        """After a failover, matches that we saw end may be live again, and ours to drive."""
        if self._server_start not in (None, started):
            log.warning("the database restarted or failed over")
            for tell in self.on_failover:
                tell()
        self._server_start = started

    async def _reconcile(self) -> None:
        """Drives just what the store says is ours."""
        driven = [match for match in self._cache.by_id.values() if match.driven]
        ids = await self._store.ids_of_driver(self.name)
        ours = set(ids)
        async for some in slices(driven, MAX_POLLED):
            for match in some:
                if match.id in ours:
                    ours.remove(match.id)
                else:
                    self.drop(match)
        await self._resume([id for id in ids if id in ours])

    async def _resume(self, ids: list[str]) -> None:
        resumed = 0
        if ids:
            # Their last driver's memory no longer vouches for their last inputs.
            await self._store.fold_tallies()
        async for some in slices(ids, RESUMED_AT_ONCE):
            for match in await self._cache.get_many(some):
                if match.referee.result is not None:
                    # Its last driver stopped between the final input and the summary.
                    self._sequencer.summarize(match)
                elif not match.driven and not match.set_aside and self._cache.keep(match) is match:
                    resumed += 1
                    self._sequencer.catch_up(match)
                    self._sequencer.summarize(match)
                    self._timekeeper.resume(match)
                    self.take(match)
            # Or all their work would pile up for one round.
            await self._sequencer.flush()
        if resumed:
            log.info("matches resumed", count=resumed)

    def _count(self, match: LiveMatch, change: int) -> None:
        match.set_driven(change > 0)
        self.count += change
        self._metrics.live_matches[match.game_name].inc(change)
        creator = match.options.creator
        self.count_by_creator[creator] += change
        if not self.count_by_creator[creator]:
            del self.count_by_creator[creator]
