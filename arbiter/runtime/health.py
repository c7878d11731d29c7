"""Whether the store answers. While it does not, clocks stand still and the server is not ready."""

import asyncio
from collections.abc import Awaitable, Callable
from math import inf
from typing import Final, TypeVar

import structlog

from arbiter.core.refusal import General, Refusal
from arbiter.runtime.bounded_log import BoundedLog
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError

T = TypeVar("T")

# After a pause this long, of the event loop or of a commit, every open decision's clock starts again.
STALL_SECONDS: Final = 1.0
# The least time between two probes of the store.
PROBE_SECONDS: Final = 0.1

log = structlog.get_logger()


def unavailable() -> Refusal:
    return Refusal(
        General.STORE_UNAVAILABLE, "the store did not confirm the call; it is safe to send it again"
    )


class StoreHealth:
    def __init__(self, time: FairTime, metrics: Metrics) -> None:
        self.up = True
        self.on_change: list[Callable[[], None]] = []
        self.on_stall: list[Callable[[], None]] = []
        self._time = time
        self._metrics = metrics
        self._real_time = asyncio.get_running_loop().time
        self._doubts = Wakeup()
        self._log = BoundedLog()
        metrics.store_up.set_function(lambda: self.up)

    def doubt(self, error: StoreError) -> None:
        """One use of the store has failed, which may be its own fault. A probe finds out."""
        self._metrics.store_errors.inc()
        if self.up:
            self._log.write("store call failed", "error", cause=str(error))
            self._doubts.wake()

    async def settle_doubts(self, probe: Callable[[], Awaitable[None]]) -> None:
        while True:
            await self._doubts.wait()
            try:
                await probe()
            except StoreError as error:
                self.failed(error)
            await asyncio.sleep(PROBE_SECONDS)

    def failed(self, error: StoreError) -> None:
        """For a commit, a lease or a probe, without which no match can go on."""
        self._metrics.store_errors.inc()
        if self.up:
            log.error("store failed", cause=str(error))
            self._set(up=False)

    def succeeded(self) -> None:
        """Only a write counts, since a full disk still reads."""
        if not self.up:
            log.info("store recovered")
            self._set(up=True)
            self.stalled()

    def stalled(self) -> None:
        self._metrics.stalls.inc()
        for callback in self.on_stall:
            callback()

    async def wait_for(self, use: Awaitable[T], commits: bool = False) -> T:
        """For a use of the store that holds up every order behind it."""
        started = self._time.waiting_since = self._real_time()
        try:
            result = await use
        finally:
            self._time.waiting_since = inf
        seconds = self._real_time() - started
        if seconds > STALL_SECONDS and self.up:
            self.stalled()
        if commits:
            self._metrics.commit_seconds.observe(seconds)
            self.succeeded()
        return result

    def _set(self, up: bool) -> None:
        self.up = up
        self._time.paused = not up
        for callback in self.on_change:
            callback()
