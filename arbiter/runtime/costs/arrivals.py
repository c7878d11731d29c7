"""What has reached the server and is not yet a call under way: the memory that it holds, and its wait.

A newcomer is never refused for lack of room. Whoever holds the most is dropped instead, so a flood cannot
take the room from other callers.
"""

from collections import Counter
from collections.abc import Callable
from typing import Final

from arbiter.runtime.costs.accounts import Account, Accounts

# What a call or a connection takes before it holds any bytes.
ARRIVAL_BYTES: Final = 20 * 1024
# A request's bytes are in buffers with room to spare, and are copied when they are read.
_BYTES_FACTOR: Final = 2
# gRPC's core frees a dropped call's bytes late and in pieces, so they take more.
_CALL_BYTES_FACTOR: Final = 8
# A request this small is never dropped for its caller's other requests.
_SMALL_BYTES: Final = 16 * 1024
# Choosing what to drop looks at everything, so each choice frees this share of the room.
_FREED_AT_ONCE: Final = 1 / 16
# A wait this long is logged.
_LONG_WAIT_SECONDS: Final = 0.5


class Arrivals:
    def __init__(self, accounts: Accounts) -> None:
        self.accounts = accounts
        # The loop's lag is off the clocks already, so waits are timed without it.
        self.now = accounts.time.now
        self.held_bytes = 0
        # Those that hold anything, oldest first.
        self.weights: dict[Arrival, int] = {}
        self._by_payer = Counter[str]()
        self._most = accounts.limits.arriving_megabytes << 20
        self._callers_most = accounts.limits.caller_arriving_megabytes << 20
        accounts.metrics.arriving_bytes.set_function(lambda: self.held_bytes)

    def note_wait(self, came_at: float) -> None:
        """For a call or a connection that has come out of a listener's queue. `came_at` is from `now`."""
        seconds = self.now() - came_at
        self.accounts.time.note_wait(seconds)
        self.accounts.metrics.call_wait_seconds.observe(seconds)
        if seconds > _LONG_WAIT_SECONDS:
            self.accounts.report_flood("queue", seconds=round(seconds, 3))

    def weigh(self, arrival: "Arrival", weight: int) -> None:
        change = weight - self.weights.get(arrival, 0)
        if weight:
            self.weights[arrival] = weight
        else:
            self.weights.pop(arrival, None)
        self.held_bytes += change
        if self.held_bytes > self._most and change > 0:
            self._make_room()

    def count_unread(self, payer: str, change: int) -> bool:
        """Whether the payer is still within its own limit."""
        total = self._by_payer[payer] = self._by_payer[payer] + change
        if not total:
            del self._by_payer[payer]
        return total <= self._callers_most

    def _make_room(self) -> None:
        """Drops from those who hold the most: the largest first, and of equals the oldest."""
        totals, ranks = Counter[object](), {}
        newest_first = [*reversed(self.weights)]
        for arrival in sorted(newest_first, key=lambda each: self.weights[each] // ARRIVAL_BYTES):
            totals[arrival.holder] += self.weights[arrival]
            ranks[arrival] = totals[arrival.holder]
        for arrival in reversed(sorted(ranks, key=ranks.__getitem__)):  # noqa: C413
            if self.held_bytes <= self._most * (1 - _FREED_AT_ONCE):
                return
            arrival.drop("arriving_megabytes")


class Arrival:
    """A call or a connection. Its listener says what it holds, and must `close` it. `end` gets rid of it."""

    __slots__ = (
        *("_all", "_connection", "_end", "_identified", "_limited", "_unread"),
        *("address", "is_open", "is_pending", "is_trusted", "is_whole", "payer", "read"),
    )

    def __init__(
        self, arrivals: Arrivals, address: str, end: Callable[[], None], connection: "Arrival | None" = None
    ) -> None:
        self._all = arrivals
        self._end = end
        self._connection = connection
        self._identified = self._limited = False
        self._unread = 0
        self.address = self.payer = address
        self.is_open = True
        # Its caller has an operator's limits.
        self.is_trusted = False
        # It waits for its request or for its turn.
        self.is_pending = True
        # The client has sent all that it will.
        self.is_whole = False
        # The bytes of a request that has been read, and waits for its turn.
        self.read = 0

    @property
    def unread(self) -> int:
        return self._unread

    @property
    def holder(self) -> object:
        """Its caller, or else its connection, since honest callers may share an address with a flood."""
        return self.payer if self._identified else self._connection or self

    def hold(self, unread: int) -> None:
        if not self.is_open:
            return
        change, self._unread = unread - self._unread, unread
        within = not self._limited or not change or self._all.count_unread(self.payer, change)
        if not within and change > 0 and unread > _SMALL_BYTES:
            self.drop("caller_arriving_megabytes")
        elif unread or self.is_pending:
            factor = _CALL_BYTES_FACTOR if self._connection else _BYTES_FACTOR
            self._all.weigh(self, ARRIVAL_BYTES + factor * (unread + self.read))
        else:
            self._all.weigh(self, 0)

    def hold_read(self, size: int) -> None:
        self.read, self.is_pending = size, True
        self.hold(self._unread)

    def charge_to(self, account: Account) -> None:
        unread, self._identified = self._unread, True
        if self._limited and unread:
            self._all.count_unread(self.payer, -unread)
        self.payer, self._limited, self.is_trusted = account.name, account.limited, not account.limited
        if self._limited and unread:
            self._all.count_unread(self.payer, unread)
        if connection := self._connection:
            connection.payer, connection.is_trusted = self.payer, self.is_trusted

    def begin(self) -> None:
        """The call is under way, so from now on only what it has yet to read counts here."""
        self.read, self.is_pending = 0, False
        self.hold(self._unread)
        if self._connection and self._connection.is_pending:
            self._connection.begin()

    def drop(self, limit: str) -> None:
        if self.is_open:
            self._all.accounts.metrics.dropped[limit].inc()
            self._all.accounts.report_flood(limit, caller=self.payer)
            self.end()

    def ends_with(self, end: Callable[[], None]) -> None:
        if self.is_open:
            self._end = end
        else:
            end()

    def end(self) -> None:
        end = self._end
        self.close()
        end()

    def close(self) -> None:
        self.is_pending = False
        self.hold(0)
        # Its owner refers to it, and a cycle would keep both until a garbage collection.
        self.is_open, self._end = False, _nothing


def _nothing() -> None:
    pass
