"""Notices a stream that has gone silent. Keepalive pings cannot, since a proxy answers them itself."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Any, Final

import grpc

from arbiter.core.errors import ArbiterError
from arbiter_client._failures import ended_early, error_of

# With this header, a stream gets an empty message after 4 quiet seconds.
HEARTBEATS: Final = ("arbiter-heartbeat", "on")
# Ticks are counted, and not time, since this process may be the one that stood still.
TICK_SECONDS: Final = 2.0
MAX_QUIET_TICKS: Final = 5


async def messages_of(
    call: Any, is_alive: Callable[[Any], bool] = lambda _: True
) -> AsyncGenerator[Any, None]:
    """Always ends with an ArbiterError that says why. Only a message that `is_alive` ends a silence."""
    loop, reading, quiet_ticks = asyncio.get_running_loop(), False, 0
    timer: asyncio.TimerHandle

    def tick() -> None:
        nonlocal timer, quiet_ticks
        quiet_ticks += reading
        if quiet_ticks < MAX_QUIET_TICKS:
            timer = loop.call_later(TICK_SECONDS, tick)
        else:
            call.cancel()

    timer = loop.call_later(TICK_SECONDS, tick)
    try:
        while True:
            reading = True
            if (message := await call.read()) is grpc.aio.EOF:
                raise ended_early()
            reading = False
            if quiet_ticks < MAX_QUIET_TICKS and is_alive(message):
                quiet_ticks = 0
            yield message
    except grpc.aio.AioRpcError as error:
        raise error_of(error) from None
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if quiet_ticks < MAX_QUIET_TICKS or (task and task.cancelling()):
            raise
        raise ArbiterError("UNAVAILABLE", "", "the server stopped answering") from None
    finally:
        timer.cancel()
        call.cancel()
