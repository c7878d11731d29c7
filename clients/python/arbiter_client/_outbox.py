"""What waits to be sent on one Play stream. A batch is whatever came in during the write before it."""

import asyncio
from collections import deque
from typing import Final, TypeAlias

from arbiter.v1 import bot_service_pb2 as pb

Item: TypeAlias = pb.Attachment | pb.PlayJoin | pb.PlayAction

MAX_BATCH_ITEMS: Final = 1024
MAX_BATCH_BYTES: Final = 1 << 20
# Far more than any legal action takes.
MAX_ITEM_BYTES: Final = 64 << 10


class Outbox:
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._filled = asyncio.Event()

    def put(self, item: Item) -> None:
        if not self._items:
            self._filled.set()
        self._items.append(item)

    async def next_batch(self) -> bytes:
        """A serialized PlayRequest."""
        await self._filled.wait()
        count = min(len(self._items), MAX_BATCH_ITEMS)
        items = [self._items.popleft() for _ in range(count)]
        while len(batch := _serialize(items)) > MAX_BATCH_BYTES and count > 1:
            count //= 2
            self._items.extendleft(reversed(items[count:]))
            del items[count:]
        if not self._items:
            self._filled.clear()
        return batch


def _serialize(items: list[Item]) -> bytes:
    return pb.PlayRequest(
        attachments=[item for item in items if type(item) is pb.Attachment],
        joins=[item for item in items if type(item) is pb.PlayJoin],
        actions=[item for item in items if type(item) is pb.PlayAction],
    ).SerializeToString()
