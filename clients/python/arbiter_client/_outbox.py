"""What waits to be sent on one Play stream.

The server commits a stream's batches one at a time, so small batches that queue up there are slow, and
bring small responses that keep them small. Items therefore gather here until the last batch is settled.
"""

import asyncio
from collections import deque
from typing import Final, TypeAlias

from arbiter.v1 import bot_service_pb2 as pb

Item: TypeAlias = pb.Attachment | pb.PlayJoin | pb.PlayAction

MAX_BATCH_ITEMS: Final = 1024
MAX_BATCH_BYTES: Final = 1 << 20
# Far more than any legal action takes.
MAX_ITEM_BYTES: Final = 64 << 10

_BATCH_IDS: Final = (1 << 32) - 1


class Outbox:
    def __init__(self) -> None:
        self._items: deque[Item] = deque()
        self._last_id = 0
        self.is_settled = True
        self._changed = asyncio.Event()

    def put(self, item: Item) -> None:
        if not self._items:
            self._changed.set()
        self._items.append(item)

    def settle(self, batch_id: int) -> None:
        if batch_id == self._last_id:
            self.is_settled = True
            self._changed.set()

    async def next_batch(self) -> bytes:
        """A serialized PlayRequest."""
        while not (self.is_settled and self._items):
            self._changed.clear()
            await self._changed.wait()
        self.is_settled = False
        self._last_id = self._last_id % _BATCH_IDS + 1
        count = min(len(self._items), MAX_BATCH_ITEMS)
        items = [self._items.popleft() for _ in range(count)]
        while len(batch := _serialize(items, self._last_id)) > MAX_BATCH_BYTES and count > 1:
            count //= 2
            self._items.extendleft(reversed(items[count:]))
            del items[count:]
        return batch


def _serialize(items: list[Item], batch_id: int) -> bytes:
    return pb.PlayRequest(
        attachments=[item for item in items if type(item) is pb.Attachment],
        joins=[item for item in items if type(item) is pb.PlayJoin],
        actions=[item for item in items if type(item) is pb.PlayAction],
        batch_id=batch_id,
    ).SerializeToString()
