"""The server's worker processes, for searching bots and simulations. Busy threads would stall commits."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Final, TypeVar, TypeVarTuple

from arbiter.core.lifeline import end_with_parent

T = TypeVar("T")
Args = TypeVarTuple("Args")

MAX_WORKERS: Final = 4
ATTEMPTS: Final = 3


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    parent = multiprocessing.parent_process()
    assert parent is not None
    end_with_parent(parent.sentinel)


class WorkerPool:
    """Processes start when first needed. Work should come in slices of a second or less, as plain data."""

    def __init__(self, count: int = 0) -> None:
        self._count = count or min(MAX_WORKERS, max(1, (os.cpu_count() or 2) - 1))
        # The pool's own queue cannot be cancelled, so work waits here, first come first served.
        self._turns = asyncio.Semaphore(self._count)
        self._pool: ProcessPoolExecutor | None = None

    async def run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        await self._turns.acquire()
        running = asyncio.create_task(self._run(work, *args))
        running.add_done_callback(self._finished)
        return await asyncio.shield(running)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    def _finished(self, running: asyncio.Task[T]) -> None:
        self._turns.release()
        if not running.cancelled():
            # Marks it as seen, in case its caller has gone.
            running.exception()

    async def _run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        for _ in range(ATTEMPTS):
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    self._count, multiprocessing.get_context("spawn"), _start_worker
                )
            pool = self._pool
            try:
                return await asyncio.get_running_loop().run_in_executor(pool, work, *args)
            except BrokenProcessPool:
                if self._pool is pool:
                    self.close()
        raise BrokenProcessPool(f"a worker died {ATTEMPTS} times over")
