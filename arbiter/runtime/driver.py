"""Holds this replica's lease, adopts the matches that nobody drives, and keeps up with other replicas."""

import asyncio
from collections import Counter
from typing import Final

import structlog

from arbiter.runtime.health import StoreHealth
from arbiter.runtime.house import House
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.sequencer import Sequencer
from arbiter.runtime.shelf import Shelf
from arbiter.runtime.timekeeper import Timekeeper
from arbiter.store.database import StoreError
from arbiter.store.matches import MatchStore

LEASE_MS: Final = 5_000
# With the only lock on the store, there is nobody to lose a lease to.
_SOLE_LEASE_MS: Final = 10**13

log = structlog.get_logger()


class Driver:
    def __init__(
        self,
        name: str,
        shared: bool,
        store: MatchStore,
        shelf: Shelf,
        sequencer: Sequencer,
        timekeeper: Timekeeper,
        house: House,
        health: StoreHealth,
        metrics: Metrics,
    ) -> None:
        self.name = name
        self.count = 0
        self.count_by_creator: Counter[str] = Counter()
        self._shared = shared
        self._store = store
        self._shelf = shelf
        self._sequencer = sequencer
        self._timekeeper = timekeeper
        self._house = house
        self._health = health
        self._metrics = metrics
        # The store may say that we drive matches that we do not know of.
        self._unsure = True
        health.on_change.append(self.doubt)

    def doubt(self) -> None:
        self._unsure = True

    def take(self, match: LiveMatch) -> None:
        if not match.driven:
            self._count(match, +1)
            self.attend(match)

    def drop(self, match: LiveMatch) -> None:
        if match.driven:
            self._count(match, -1)

    def attend(self, match: LiveMatch) -> None:
        """Looks after a driven match that has just changed."""
        self._timekeeper.watch(match)
        if match.has_house_bots:
            self._house.attend(match)

    async def hold(self) -> None:
        """Renews the lease and takes up whatever is ours to drive. Raises StoreError."""
        lapsed, adopted = await self._store.hold(self.name, LEASE_MS if self._shared else _SOLE_LEASE_MS)
        self._health.succeeded()
        if lapsed or adopted or self._unsure:
            self._unsure = False
            ids = await self._store.ids_of_driver(self.name)
            self._resume(await self._shelf.get_many(ids))

    async def run(self, poll_seconds: float) -> None:
        while True:
            await asyncio.sleep(poll_seconds)
            self._shelf.forget_unused()
            if self._shared:
                # Notifications can be lost, so look at the head of every match that someone here waits on.
                for match in self._shelf.by_id.values():
                    if match.driven or match.listeners:
                        self._sequencer.catch_up(match)
            if self._shared or self._unsure:
                try:
                    await self.hold()
                except StoreError as error:
                    self.doubt()
                    self._health.failed(error)

    def _resume(self, matches: list[LiveMatch]) -> None:
        resumed = 0
        for match in matches:
            if match.referee.result is not None:
                # Its last driver stopped between the final input and the summary.
                self._sequencer.summarize(match)
            elif not match.driven and not match.set_aside and self._shelf.keep(match) is match:
                resumed += 1
                self._sequencer.catch_up(match)
                self._sequencer.summarize(match)
                self._timekeeper.restart(match)
                self.take(match)
        if resumed:
            log.info("matches resumed", count=resumed)

    def _count(self, match: LiveMatch, change: int) -> None:
        match.driven = change > 0
        self.count += change
        self._metrics.live_matches.labels(match.game.name).inc(change)
        self.count_by_creator[match.creator] += change
        if not self.count_by_creator[match.creator]:
            del self.count_by_creator[match.creator]
