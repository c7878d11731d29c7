"""The tasks that a replica runs beside its calls."""

import asyncio
from collections.abc import Coroutine
from contextvars import Context
from typing import Any


class Background:
    def __init__(self) -> None:
        # The exception of a task that died. The server cannot go on without any of them.
        self.crashed: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs `work` until it returns or `stop` is called."""
        # In a context of its own, since it is no work of the call that happens to start it.
        task = asyncio.create_task(work, context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.crashed.done():
            self.crashed.set_result(error)
