"""What callers hand to the sequencer, and get back."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Input, RestartClock
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.store.rows import Batch, NewMatch


class Waiter:
    """One future for a whole batch of orders, since a future for each would cost more than the move."""

    __slots__ = ("arrived_at", "done", "open")

    def __init__(self, count: int, arrived_at: float) -> None:
        self.open = count
        self.arrived_at = arrived_at
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()


class Order:
    """An input on its way into a match. With no input, it only waits until the match is up to date.

    Once settled, either `refusal` is set, or `index` is the input's place in the match.
    """

    __slots__ = ("entry", "index", "match", "refusal", "waiter")
    waiter: Waiter

    def __init__(self, match: LiveMatch, entry: Input | None) -> None:
        self.match = match
        self.entry = entry
        self.refusal: Refusal | None = None
        self.index = -1

    def add_to(self, batch: Batch) -> None:
        """Adds what must be committed with a checked input other than an action. It may still refuse."""

    def settle(self, refusal: Refusal | None = None) -> None:
        if refusal is not None:
            self.refusal = refusal
        waiter = self.waiter
        waiter.open -= 1
        if not waiter.open and not waiter.done.done():
            waiter.done.set_result(None)


def refusals_of(orders: list[Order]) -> list[tuple[int, Refusal]]:
    """The place and the refusal of each order that was refused."""
    return [(place, order.refusal) for place, order in enumerate(orders) if order.refusal is not None]


class ClockOrder(Order):
    """An input that is decided at the last moment, since an action may have come in ahead of it."""

    __slots__ = ("decide",)

    def __init__(self, match: LiveMatch, decide: Callable[[LiveMatch], Input | None]) -> None:
        super().__init__(match, None)
        self.decide = decide

    def add_to(self, batch: Batch) -> None:
        if type(self.entry) is not RestartClock:
            batch.leased.append(self.match.id)


class Draft(NamedTuple):
    """A match that is not stored yet."""

    match: LiveMatch
    row: NewMatch


class Creation(NamedTuple):
    """Matches to be stored in one commit. Each comes back, or None in its place if the store declined it."""

    drafts: list[Draft]
    done: "asyncio.Future[list[LiveMatch | None]]"

    def by_creator(self) -> Counter[str]:
        return Counter(draft.match.options.creator for draft in self.drafts)
