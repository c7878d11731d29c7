"""Puts what arrives about a pairing's matches back in the order of those matches."""

import heapq
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")


class Backlog(Generic[T]):
    """Each item waits here until every match before its first one has been played."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, T]] = []
        self._arrivals = count()

    def __len__(self) -> int:
        return len(self._heap)

    def put(self, first_match: int, item: T) -> None:
        heapq.heappush(self._heap, (first_match, next(self._arrivals), item))

    def take(self, played: int) -> T | None:
        """The earliest item, unless it would leave a gap after the matches played."""
        return heapq.heappop(self._heap)[2] if self._heap and self._heap[0][0] <= played else None

    def clear(self) -> None:
        self._heap.clear()
