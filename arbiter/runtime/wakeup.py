"""How a stream waits for news without ever holding up whoever brings it."""

import asyncio
from typing import Protocol

from arbiter.core.refusal import Refusal


class Listener(Protocol):
    def wake(self) -> None:
        """Notes that there is news. It must return at once."""


class Wakeup:
    """A flag for one waiter. Any number of wakes count as one, so a slow waiter costs no memory."""

    __slots__ = ("_refusal", "_waiter", "_woken")

    def __init__(self) -> None:
        self._woken = False
        self._waiter: asyncio.Future[None] | None = None
        self._refusal: Refusal | None = None

    def wake(self) -> None:
        self._woken = True
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def fail(self, refusal: Refusal) -> None:
        """Makes every wait from now on raise `refusal`."""
        self._refusal = refusal
        self.wake()

    async def wait(self) -> None:
        if not self._woken and self._refusal is None:
            # Asking for the running loop takes a system call.
            loop = asyncio.get_running_loop() if self._waiter is None else self._waiter.get_loop()
            self._waiter = loop.create_future()
            await self._waiter
        self._woken = False
        self.check()

    def check(self) -> None:
        if self._refusal is not None:
            raise Refusal(self._refusal.reason, self._refusal.message)

    async def wait_up_to(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self.wake)
        try:
            await self.wait()
        finally:
            timer.cancel()
