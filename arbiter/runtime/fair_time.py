"""The time that seats are charged.

It stands still while the arbiter lags, or its store is slow or down. While calls wait to be accepted, it runs
so slowly that each wait takes about one tick.
"""

import asyncio
from collections import deque
from math import inf
from typing import Final

TICK_SECONDS: Final = 0.025
# Timers are never exact, so this much lateness in a tick still counts as time.
_TOLERANCE_SECONDS: Final = 0.005
# A bot's next batch waits while its last one waits for the store, so a longer wait is not charged.
SLOW_STORE_SECONDS: Final = 0.05
# gRPC takes several passes of the loop to hand over one call, so a wait is remembered for this many ticks.
_WAIT_TICKS: Final = 4


class FairTime:
    def __init__(self) -> None:
        self._real = asyncio.get_running_loop().time
        self._ticked_at = self._real()
        self._elapsed = 0.0
        self._held = False
        # The longest wait in each of the last ticks.
        self._waits: deque[float] = deque([0.0], _WAIT_TICKS)
        self.speed = 1.0
        self.paused = False
        # The real time at which the sequencer began to wait for the store, while it does.
        self.waiting_since = inf

    def now(self) -> float:
        if self.paused or self._held:
            return self._elapsed
        passed = min(self._real() - self._ticked_at, TICK_SECONDS + _TOLERANCE_SECONDS)
        return self._elapsed + passed * self.speed

    def note_wait(self, seconds: float) -> None:
        """A call waited this long for the arbiter. Whoever made it, a move may be waiting behind it."""
        if seconds > self._waits[-1]:
            self._waits[-1] = seconds

    async def tick(self) -> float:
        """Sleeps for a tick, and returns how many seconds late it woke."""
        began = self._real()
        await asyncio.sleep(TICK_SECONDS)
        self._elapsed, self._ticked_at = self.now(), self._real()
        self._held = self._ticked_at - self.waiting_since > SLOW_STORE_SECONDS
        self.speed = TICK_SECONDS / max(TICK_SECONDS, *self._waits)
        self._waits.append(0.0)
        return max(0.0, self._ticked_at - began - TICK_SECONDS)
