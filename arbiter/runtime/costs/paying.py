"""Charges work to the account that it is done for, however deep in a call it happens."""

import asyncio
from collections.abc import Awaitable, Coroutine
from contextvars import ContextVar, copy_context
from time import perf_counter
from typing import Any, Final, TypeVar, cast

from arbiter.runtime.costs.accounts import Account

T = TypeVar("T")

# The account that the running task works for, or None for the arbiter's own work.
PAYER: Final[ContextVar[Account | None]] = ContextVar("payer", default=None)


class _Metered:
    """A coroutine that runs another, and charges for each of its steps."""

    __slots__ = ("_account", "_work")

    def __init__(self, account: Account, work: Any) -> None:
        self._account = account
        self._work = work

    def __await__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: Any) -> Any:
        began = perf_counter()
        try:
            return self._work.send(value)
        finally:
            self._charge_since(began)

    def throw(self, *error: Any) -> Any:
        began = perf_counter()
        try:
            return self._work.throw(*error)
        finally:
            # It would otherwise keep this frame, and the frame the error.
            error = ()
            self._charge_since(began)

    def close(self) -> None:
        self._work.close()

    def _charge_since(self, began: float) -> None:
        # The work may have passed itself on to another payer.
        (PAYER.get() or self._account).charge_time(perf_counter() - began)


def metered(account: Account, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
    """Charges the time that `work` takes on the event loop, but not the time that it waits."""
    PAYER.set(account)
    return cast(Any, _Metered(account, work)) if account.limited else work


def spawn(work: Coroutine[Any, Any, T], account: Account | None = None) -> asyncio.Task[T]:
    """A task that is charged to `account`, or else to whoever pays for the running one."""
    payer, context = account or PAYER.get(), copy_context()
    steps: Any = context.run(metered, payer, work) if payer else work
    return asyncio.create_task(steps, context=context)


def charge_rows(count: int) -> None:
    if payer := PAYER.get():
        payer.charge_rows(count)


async def wait_turn() -> None:
    if payer := PAYER.get():
        await payer.wait_turn()
