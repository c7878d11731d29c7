"""Long work on the event loop goes in slices, with a rest between them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from arbiter.runtime.costs.accounts import REST_SECONDS
from arbiter.runtime.costs.paying import PAYER

T = TypeVar("T")


async def rest() -> None:
    """Lets the loop serve others."""
    payer = PAYER.get()
    await (payer.rest() if payer else asyncio.sleep(REST_SECONDS))


async def slices(items: Sequence[T], size: int) -> AsyncIterator[Sequence[T]]:
    """The items that there are now, `size` at a time, with rests between. A slice should take a few ms."""
    count = len(items)
    for start in range(0, count, size):
        if start:
            await rest()
        yield items[start : min(start + size, count)]
