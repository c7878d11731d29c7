"""The server's worker processes, for searching bots and simulations. Busy threads would stall commits."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Final, TypeVar, TypeVarTuple

from arbiter.core.cores import usable_cores
from arbiter.core.lifeline import end_with_parent
from arbiter.runtime.costs.paying import PAYER
from arbiter.runtime.costs.turns import Turns

T = TypeVar("T")
Args = TypeVarTuple("Args")

MAX_WORKERS: Final = 4
# A worker that dies uses up two: its job fails, and then the broken pool refuses the next.
ATTEMPTS: Final = 6


def _start_worker() -> None:
    # These may be sent to the whole process group, and are the server's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.nice(5)
    parent = multiprocessing.parent_process()
    assert parent is not None
    end_with_parent(parent.sentinel)


class WorkerPool:
    """Processes start when first needed. Work should come in slices of a second or less, as plain data."""

    def __init__(self, count: int = 0) -> None:
        self._count = count or min(MAX_WORKERS, max(1, usable_cores() - 1))
        # The pool's own queue is not fair and cannot be cancelled, so work waits here.
        self._turns = Turns(self._count)
        self._pool: ProcessPoolExecutor | None = None

    @property
    def waiting(self) -> int:
        return self._turns.waiting

    async def run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        """Charges the payer for the worker's time. Raises an OSError if no worker can be had.

        Cancelling it drops a job that waits, and lets one that has begun run to its end.
        """
        payer, now = PAYER.get(), asyncio.get_running_loop().time
        account = payer.name if payer else ""
        await self._turns.take(account)
        began, job = now(), asyncio.create_task(self._run(work, *args))

        def release(_: object = None) -> None:
            self._turns.charge(account, now() - began)
            self._turns.release()
            if not job.cancelled():
                # Marks it as seen, in case its caller has gone.
                job.exception()

        try:
            return await asyncio.shield(job)
        finally:
            if job.done():
                release()
            else:
                job.add_done_callback(release)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    async def _run(self, work: Callable[[*Args], T], *args: *Args) -> T:
        for _ in range(ATTEMPTS):
            with suppress(BrokenProcessPool):
                return await self._submit(work, *args)
        raise OSError(f"no worker could be started, or stayed up, in {ATTEMPTS} attempts")

    def _submit(self, work: Callable[[*Args], T], *args: *Args) -> asyncio.Future[T]:
        try:
            if self._pool is None:
                context = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(self._count, context, _start_worker)
            return asyncio.wrap_future(self._pool.submit(work, *args))
        except (OSError, RuntimeError) as error:
            # The pool has lost a worker, or could get no process, pipe or thread. A new one may.
            self.close()
            raise BrokenProcessPool from error
