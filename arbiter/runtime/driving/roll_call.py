"""Tells up to when the other replicas were alive, so that no seat is timed out because its replica died.

A seat may be connected to any replica, and one that dies may be sitting on its prompt or its action. So a
timeout waits until every other replica has renewed its lease since the deadline. Asked to, they do that at
once. One that does not is soon found silent, which restarts the clocks.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from typing import Final

import structlog

from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import StoreHealth
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError
from arbiter.store.matches import MatchStore

LEASE_MS: Final = 5_000
# The least time between two of a replica's calls or answers.
PAUSE_SECONDS: Final = 0.025

log = structlog.get_logger()


class RollCall:
    def __init__(self, name: str, store: MatchStore, time: FairTime, health: StoreHealth) -> None:
        # Every other replica that has a lease was alive at this time.
        self.all_present_at = inf
        self._name = name
        self._store = store
        self._time = time
        self._health = health
        self._silent: set[tuple[str, bool]] | None = None
        self._calling = False
        self._work = Wakeup()

    def call(self) -> None:
        """Asks the others to renew their leases, and looks at whether they have."""
        self._calling = True
        self._work.wake()

    def answer(self) -> None:
        self._work.wake()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            calling, self._calling, asked_at = self._calling, False, self._time.now()
            with suppress(StoreError):
                self.note(await self._store.roll_call(self._name, LEASE_MS, calling), asked_at)
            await asyncio.sleep(PAUSE_SECONDS)

    def note(self, leases: Mapping[str, int], asked_at: float) -> None:
        """`leases` has the milliseconds left on each other replica's.

        A replica is silent once when its renewal is overdue, and again when its lease runs out.
        """
        silent = {(name, left_ms <= 0) for name, left_ms in leases.items() if left_ms < LEASE_MS / 2}
        if self._silent is not None and silent - self._silent:
            log.warning("another replica is silent")
            self._health.stalled()
        self._silent = silent
        least_ms = min((left_ms for left_ms in leases.values() if left_ms > 0), default=inf)
        self.all_present_at = asked_at - (LEASE_MS - least_ms) / 1000
