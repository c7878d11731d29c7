"""The time that seats are charged. It stands still while the arbiter lags or its store is down."""

import asyncio
from typing import Final

TICK_SECONDS: Final = 0.025
# Timers are never exact, so this much lateness in a tick still counts as time.
_TOLERANCE_SECONDS: Final = 0.005


class FairTime:
    def __init__(self) -> None:
        self._real = asyncio.get_running_loop().time
        self._ticked_at = self._real()
        self._elapsed = 0.0
        self.paused = False

    def now(self) -> float:
        if self.paused:
            return self._elapsed
        return self._elapsed + min(self._real() - self._ticked_at, TICK_SECONDS + _TOLERANCE_SECONDS)

    async def tick(self) -> float:
        """Sleeps for a tick, and returns how many seconds late it woke."""
        await asyncio.sleep(TICK_SECONDS)
        self._elapsed, earlier, self._ticked_at = self.now(), self._ticked_at, self._real()
        return max(0.0, self._ticked_at - earlier - TICK_SECONDS)
