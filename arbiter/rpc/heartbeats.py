"""Empty messages on a quiet stream, by which its client tells a quiet match from a dead connection."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Final, TypeAlias

from arbiter.runtime.costs.paying import spawn

HEARTBEAT_SECONDS = 4.0
# A stream with this header gets heartbeats. A WebSocket always does.
HEARTBEAT_HEADER: Final = "arbiter-heartbeat"

# How a listener sends one message of a stream. If its client has gone, the call is cancelled.
Send: TypeAlias = Callable[[bytes], Coroutine[Any, Any, None]]


class Heartbeats:
    """Sends a stream's messages, and `empty` in each lull. It never has two on their way at once."""

    def __init__(self, send: Send, empty: bytes) -> None:
        self._send = send
        self._empty = empty
        self._loop = asyncio.get_running_loop()
        self._now = self._loop.time
        self._sent_at = self._now()
        self._is_sending = False
        self._beat: asyncio.Task[None] | None = None
        self._timer = self._loop.call_later(HEARTBEAT_SECONDS, self._tick)

    async def send(self, message: bytes) -> None:
        self._is_sending = True
        if self._beat:
            await self._beat
            self._beat = None
        await self._send(message)
        self._is_sending, self._sent_at = False, self._now()

    async def __aenter__(self) -> Send:
        return self.send

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        """A heartbeat on its way goes out first, unless the call is cancelled. Its status comes after it."""
        self._timer.cancel()
        if self._beat and isinstance(error, asyncio.CancelledError):
            self._beat.cancel()
        elif self._beat:
            await self._beat

    def _tick(self) -> None:
        # Timers are never exact.
        if self._now() - self._sent_at > 0.9 * HEARTBEAT_SECONDS:
            self._sent_at = self._now()
            if not self._is_sending and (self._beat is None or self._beat.done()):
                self._beat = spawn(self._send(self._empty))
        self._timer = self._loop.call_at(self._sent_at + HEARTBEAT_SECONDS, self._tick)
