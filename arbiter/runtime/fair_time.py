"""The time that seats are charged.

It stands still while the arbiter lags, or its store is slow or down. While calls wait to be accepted, open
decisions get extra time. Slowing the clocks instead would let a flooder think for as long as it floods.
"""

import asyncio
from bisect import bisect_left
from math import ceil, inf
from typing import Final

TICK_SECONDS: Final = 0.025
# Timers are never exact, so this much lateness in a tick still counts as time.
_TOLERANCE_SECONDS: Final = 0.005
# A bot's next batch waits while its last one waits for the store, so a longer wait is not charged.
SLOW_STORE_SECONDS: Final = 0.05
# A decision may wait for this many calls in a row: one that learns of it, one for its view, and the move.
CALLS_A_DECISION: Final = 3
# The most that is allowed for a wait that has not ended yet, or that its caller could have lengthened.
UNPROVEN_WAIT_SECONDS: Final = 3.0
_MAX_SPANS: Final = 64


class FairTime:
    def __init__(self) -> None:
        self._real = asyncio.get_running_loop().time
        self._ticked_at = self._real()
        self._elapsed = 0.0
        self._held = False
        # When a wait ended, and its length, for each that is longer than all after it.
        self._wait_ends: list[float] = []
        self._waits: list[float] = []
        # The start and end of each stretch in which some call was waiting.
        self._spans: list[tuple[float, float]] = []
        self.paused = False
        # The real time at which the sequencer began to wait for the store, while it does.
        self.waiting_since = inf

    def now(self) -> float:
        if self.paused or self._held:
            return self._elapsed
        passed = min(self._real() - self._ticked_at, TICK_SECONDS + _TOLERANCE_SECONDS)
        return self._elapsed + passed

    def note_wait(self, seconds: float) -> None:
        """A call waited this long for the arbiter. Whoever made it, a move may be waiting behind it."""
        if seconds > TICK_SECONDS:
            ends, waits = self._wait_ends, self._waits
            # Whole ticks, so that the lists stay short.
            seconds = TICK_SECONDS * ceil(seconds / TICK_SECONDS)
            while waits and waits[-1] <= seconds:
                del ends[-1], waits[-1]
            ends.append(self.now())
            waits.append(seconds)
            self._note_span(ends[-1] - seconds, ends[-1])

    def longest_wait(self, since: float) -> float:
        if not self._waits or self._wait_ends[-1] < since:
            return 0.0
        return self._waits[bisect_left(self._wait_ends, since)]

    def extra_seconds(self, opened_at: float) -> float:
        """What a decision that opened then is not charged. No call of its own waited while none did."""
        seconds = CALLS_A_DECISION * self.longest_wait(opened_at)
        if seconds <= UNPROVEN_WAIT_SECONDS:
            return seconds
        waited = sum([end - max(start, opened_at) for start, end in self._spans if end > opened_at])
        return min(seconds, waited + UNPROVEN_WAIT_SECONDS)

    async def tick(self) -> float:
        """Sleeps for a tick, and returns how many seconds late it woke."""
        began = self._real()
        await asyncio.sleep(TICK_SECONDS)
        self._elapsed, self._ticked_at = self.now(), self._real()
        self._held = self._ticked_at - self.waiting_since > SLOW_STORE_SECONDS
        return max(0.0, self._ticked_at - began - TICK_SECONDS)

    def _note_span(self, start: float, end: float) -> None:
        spans = self._spans
        while spans and spans[-1][1] >= start:
            start = min(start, spans.pop()[0])
        spans.append((start, end))
        if len(spans) > _MAX_SPANS:
            spans[:2] = [(spans[0][0], spans[1][1])]
