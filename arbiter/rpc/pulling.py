"""The dispatcher sends a stream's messages. This hands them to a listener that asks for each one instead."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from arbiter.rpc.heartbeats import Send
from arbiter.runtime.wakeup import Wakeup


async def pull(stream: Callable[[Send], Coroutine[Any, Any, None]]) -> AsyncGenerator[bytes]:
    """A message counts as sent once the next is asked for. Closing this cancels the stream."""
    waiting: list[bytes] = []
    came, taken = Wakeup(), Wakeup()

    async def send(message: bytes) -> None:
        waiting.append(message)
        came.wake()
        await taken.wait()

    task = asyncio.create_task(stream(send))
    task.add_done_callback(lambda _: came.wake())
    try:
        while not task.done():
            await came.wait()
            if waiting:
                yield waiting.pop()
                taken.wake()
        task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        # Or it would be in a cycle with its error.
        del task
