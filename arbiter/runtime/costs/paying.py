"""Charges work to the account that it is done for, however deep in a call it happens."""

import asyncio
import types
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Sequence
from contextvars import ContextVar
from time import perf_counter
from typing import Any, Final, TypeVar

from arbiter.runtime.costs.accounts import REST_SECONDS, Account

T = TypeVar("T")

# The account that the running task works for, or None for the arbiter's own work.
PAYER: Final[ContextVar[Account | None]] = ContextVar("payer", default=None)


def metered(account: Account, work: Awaitable[T]) -> Awaitable[T]:
    """Charges the time that `work` takes on the event loop, but not the time that it waits."""
    PAYER.set(account)
    return _step_by_step(account, work) if account.limited else work


@types.coroutine
def _step_by_step(account: Account, work: Awaitable[T]) -> Generator[Any, Any, T]:
    steps = work.__await__()
    resume: Callable[[Any], Any] = steps.send
    value: Any = None
    while True:
        began = perf_counter()
        try:
            awaited = resume(value)
        except StopIteration as end:
            result: T = end.value
            return result
        finally:
            # A thrown error would otherwise keep this frame, and the frame the error.
            value = None
            # The work may have passed itself on to another payer.
            (PAYER.get() or account).charge_time(perf_counter() - began)
        try:
            resume, value = steps.send, (yield awaited)
        except BaseException as error:
            resume, value = steps.throw, error


def spawn(work: Coroutine[Any, Any, T], account: Account | None = None) -> asyncio.Task[T]:
    """A task that is charged to `account`, or else to whoever pays for the running one."""
    payer = account or PAYER.get()

    async def run() -> T:
        return await (metered(payer, work) if payer else work)

    task = asyncio.create_task(run())
    # In case it was cancelled before it began.
    task.add_done_callback(lambda _: work.close())
    return task


def charge_rows(count: int) -> None:
    if payer := PAYER.get():
        payer.charge_rows(count)


async def wait_turn() -> None:
    if payer := PAYER.get():
        await payer.wait_turn()


async def rest() -> None:
    """Lets the loop serve others, between two slices of long work."""
    payer = PAYER.get()
    await (payer.rest() if payer else asyncio.sleep(REST_SECONDS))


async def slices(items: Sequence[T], size: int) -> AsyncIterator[Sequence[T]]:
    """The items that there are now, `size` at a time, with rests between. A slice should take a few ms."""
    count = len(items)
    for start in range(0, count, size):
        if start:
            await rest()
        yield items[start : min(start + size, count)]
