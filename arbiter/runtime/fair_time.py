"""The time that seats are charged. It stands still while the arbiter lags, or its store is slow or down."""

import asyncio
from math import inf
from typing import Final

TICK_SECONDS: Final = 0.025
# Timers are never exact, so this much lateness in a tick still counts as time.
_TOLERANCE_SECONDS: Final = 0.005
# A bot's next batch waits while its last one waits for the store, so a longer wait is not charged.
SLOW_STORE_SECONDS: Final = 0.05


class FairTime:
    def __init__(self) -> None:
        self._real = asyncio.get_running_loop().time
        self._ticked_at = self._real()
        self._elapsed = 0.0
        self._held = False
        self.paused = False
        # The real time at which the sequencer began to wait for the store, while it does.
        self.waiting_since = inf

    def now(self) -> float:
        if self.paused or self._held:
            return self._elapsed
        return self._elapsed + min(self._real() - self._ticked_at, TICK_SECONDS + _TOLERANCE_SECONDS)

    async def tick(self) -> float:
        """Sleeps for a tick, and returns how many seconds late it woke."""
        began = self._real()
        await asyncio.sleep(TICK_SECONDS)
        self._elapsed, self._ticked_at = self.now(), self._real()
        self._held = self._ticked_at - self.waiting_since > SLOW_STORE_SECONDS
        return max(0.0, self._ticked_at - began - TICK_SECONDS)
