"""Each caller's account: its calls, time on the event loop, stored rows and memory.

A caller that is past its calls or its memory is refused. One that is past its time or its rows only waits.
docs/limits.md has the rules, and paying.py is how the work of a call finds its account.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Final
from weakref import WeakValueDictionary

import structlog
from mypy_extensions import mypyc_attr

from arbiter.core.credentials import is_id
from arbiter.core.refusal import General, Refusal
from arbiter.runtime.costs.rates import Rate
from arbiter.runtime.costs.turns import Turns
from arbiter.runtime.fair_time import TICK_SECONDS, UNPROVEN_WAIT_SECONDS, FairTime
from arbiter.runtime.limits import Limits
from arbiter.runtime.metrics import Metrics

# A caller may save up this many seconds' worth of calls and of rows.
BURST_SECONDS: Final = 2
# It may save up little time, since all that it has saved can be spent in one pass of the loop.
BURST_MS: Final = 15
# A longer step is the arbiter's own doing, such as a garbage collection, so no more is charged for it.
MAX_STEP_MS: Final = 50
# The pause between two slices of long work. A loop that never rests starves the store's threads.
REST_SECONDS: Final = 0.001
# Long work gets shared time only once no call has arrived for this long.
_LULL_SECONDS: Final = 0.002
_ROOM_POLL_SECONDS: Final = 0.02
# About what a listener spends on a call, in steps that cannot be timed.
LISTENER_SECONDS: Final = 0.0002
# A refusal costs more, so that a flood of them leaves the loop mostly idle.
REFUSAL_SECONDS: Final = 0.001
# While calls wait to be accepted, time costs callers up to this many times as much.
_MOST_CROWDING: Final = 10
# gRPC takes several passes of the loop to hand over one call, so a wait counts as crowding for this long.
_CROWDED_SECONDS: Final = 0.1
# A caller with this many calls in its line is flooding, and its own time goes half as far.
_LONG_LINE: Final = 20
# More calls than a player's matches can need.
_FLOODED_LINE: Final = 100
_FLOOD_LOG_SECONDS: Final = 10
_SCRAPE_SECONDS: Final = 30
_KEPT_OPEN: Final = 256
# Callers together may hold as much as this many do at their limit. Past that, each may hold only a little.
_BUSY_CALLERS: Final = 10
_LITTLE_BYTES: Final = 1 << 20

log = structlog.get_logger()


class Accounts:
    """What all accounts share."""

    def __init__(self, limits: Limits, metrics: Metrics, time: FairTime, keyless: bool) -> None:
        self.limits = limits
        self.metrics = metrics
        self.time = time
        self.keyless = keyless
        self.max_held_bytes = limits.caller_megabytes << 20
        self.held_bytes = 0
        self.operator_calls, self.calls, self.rows = (
            Rate(rate, rate * BURST_SECONDS)
            for rate in (
                limits.operator_calls_per_second,
                limits.caller_calls_per_second,
                limits.caller_rows_per_second,
            )
        )
        self.abandoned_moves = Rate(
            limits.caller_abandoned_moves_per_hour / 3600, limits.caller_abandoned_moves_per_hour
        )
        self.own_time = Rate(limits.caller_loop_ms_per_second, BURST_MS)
        # Callers that have used up their own time take turns at one shared allowance.
        self.shared_time = Rate(limits.shared_loop_ms_per_second, BURST_MS)
        self.turns = Turns(1)
        self.resting = asyncio.Lock()
        self.arrivals = 0
        self._flood_lines = Rate(1 / _FLOOD_LOG_SECONDS, 1)
        self._open: WeakValueDictionary[str, Account] = WeakValueDictionary()
        # Kept open, or a caller of one call at a time would need a new account for each.
        self._newest: deque[Account] = deque(maxlen=_KEPT_OPEN)
        metrics.extra_seconds.set_function(lambda: time.extra_seconds(time.now() - _SCRAPE_SECONDS))
        metrics.waiting_calls.set_function(lambda: sum(each.in_line for each in self._open.values()))

    def of(self, name: str, operator: bool = False) -> "Account":
        account = self._open.get(name)
        if account is None:
            account = self._open[name] = Account(self, name, limited=not (operator or self.keyless))
            self._newest.append(account)
        return account

    def of_creator(self, creator: str) -> "Account":
        """Who pays for a match's house bots. A creator that is no player is an operator or a tournament."""
        return self.of(creator, operator=not is_id(creator))

    def report_flood(self, sign: str, **fields: object) -> None:
        if self._flood_lines.admit(sign):
            log.warning("flooded", sign=sign, **fields)


@mypyc_attr(weakrefs=True)
class Account:
    """It lives while something of the caller's is under way. Its rates outlive it."""

    def __init__(self, accounts: Accounts, name: str, limited: bool) -> None:
        self.name = name
        # An operator's account is not: only its calls are counted.
        self.limited = limited
        self.held_bytes = 0
        self.in_line = 0
        self._all = accounts
        self._calls = accounts.calls if limited else accounts.operator_calls
        self._streams = 0
        self._uncharged_seconds = 0.0
        self._unsent_bytes = 0
        self._holders: dict[object, int] = {}
        self._places: dict[str, asyncio.Semaphore] = {}

    def has_calls(self) -> bool:
        return self._calls.has_room(self.name)

    def check_calls(self) -> None:
        self._all.arrivals += 1
        if not self.has_calls():
            whose = "caller" if self.limited else "operator"
            raise self._all.limits.reached(f"{whose}_calls_per_second")

    def charge_calls(self, count: int) -> None:
        self._calls.spend(self.name, count)

    async def wait_for_calls(self) -> None:
        """A stream that is past its rate is slowed, where a new call would be refused."""
        if seconds := self._calls.debt_seconds(self.name):
            self._all.metrics.throttled["calls"].inc()
            await asyncio.sleep(seconds)

    def charge_rows(self, count: int) -> None:
        if self.limited:
            self._all.rows.spend(self.name, count)

    def admit_abandoned_move(self) -> bool:
        """Counts a house bot's move in a match that every caller has left, if one more is allowed."""
        return not self.limited or self._all.abandoned_moves.admit(self.name)

    def charge_time(self, seconds: float) -> None:
        # A stream takes several steps for each message, so its small charges are added up first.
        seconds += self._uncharged_seconds
        if self._streams and seconds < LISTENER_SECONDS:
            self._uncharged_seconds = seconds
            return
        self._uncharged_seconds = 0.0
        accounts, time, ms = self._all, self._all.time, min(seconds * 1000, MAX_STEP_MS)
        # Enough callers could fill the loop with their allowances, so those shrink while others wait.
        crowding = min(time.longest_wait(time.now() - _CROWDED_SECONDS) / TICK_SECONDS, _MOST_CROWDING)
        crowded_ms = min(ms * crowding, MAX_STEP_MS) if crowding else ms
        if accounts.own_time.debt_seconds(self.name):
            accounts.shared_time.spend("", crowded_ms)
            accounts.turns.charge(self.name, ms / 1000)
        else:
            accounts.own_time.spend(self.name, min(crowded_ms * (1 + self.in_line / _LONG_LINE), MAX_STEP_MS))

    def excuse_move(self, seconds: float) -> None:
        """For an accepted move that took this long. If others made it wait in line, clocks allow for it."""
        if 0 < self.in_line <= _FLOODED_LINE and self._all.turns.is_wanted_by_others(self.name):
            self._all.time.note_wait(min(seconds, UNPROVEN_WAIT_SECONDS))

    async def wait_turn(self) -> None:
        """Returns when the caller may do a little more. Never wait here while holding what others need."""
        if not self.limited:
            return
        accounts = self._all
        if accounts.rows.debt_seconds(self.name):
            accounts.metrics.throttled["rows"].inc()
            async with self.place("rows", 1):
                await asyncio.sleep(accounts.rows.debt_seconds(self.name))
        if accounts.own_time.debt_seconds(self.name):
            accounts.metrics.throttled["loop"].inc()
            self.in_line += 1
            if self.in_line > _FLOODED_LINE:
                accounts.report_flood("line", caller=self.name)
            try:
                async with self.place("line", 1):
                    await self._wait_for_time()
            finally:
                self.in_line -= 1

    async def rest(self) -> None:
        """Waits between slices. However many calls work in slices, a pass of the loop runs just one."""
        # One at a time, or all the caller's calls would go ahead before any of them was charged for.
        async with self.place("rest", 1):
            # The slice is charged for only once its step has ended.
            await asyncio.sleep(0)
            await self._wait_for_lull()
            await self.wait_turn()
            async with self._all.resting:
                await asyncio.sleep(REST_SECONDS)

    def place(self, work: str, at_once: int | None) -> AbstractAsyncContextManager[None]:
        """One of the caller's `at_once` places for this kind of work."""
        if not self.limited or at_once is None:
            return nullcontext()
        if work not in self._places:
            self._places[work] = asyncio.Semaphore(at_once)
        return self._places[work]

    def hold(self, size: int) -> None:
        self.held_bytes += size
        if self.limited:
            self._all.held_bytes += size

    def release(self, size: int) -> None:
        self.hold(-size)

    def check_room(self, size: int) -> None:
        accounts, held = self._all, self.held_bytes + size
        if self.limited and held > _LITTLE_BYTES:
            if held > accounts.max_held_bytes:
                raise accounts.limits.reached("caller_megabytes")
            if accounts.held_bytes + size > _BUSY_CALLERS * accounts.max_held_bytes:
                message = f"callers together hold {_BUSY_CALLERS} times one's limit (caller_megabytes)"
                raise Refusal(General.LIMIT_REACHED, message)

    def holding(self, size: int) -> AbstractContextManager[None]:
        """Refuses if that would take the caller past its limit."""
        return self.sharing(object(), size)

    @contextmanager
    def sharing(self, thing: object, size: int) -> Iterator[None]:
        """As `holding`, but `thing` counts once, however many of the caller's calls hold it."""
        if thing not in self._holders:
            self.check_room(size)
            self.hold(size)
        self._holders[thing] = self._holders.get(thing, 0) + 1
        try:
            yield
        finally:
            self._holders[thing] -= 1
            if not self._holders[thing]:
                del self._holders[thing]
                self.release(size)

    def note_unsent(self, change: int) -> None:
        self._unsent_bytes += change
        self.hold(change)

    async def wait_for_room(self) -> None:
        """Until little of what the caller has been answered is still unsent."""
        while self._unsent_bytes > self._all.max_held_bytes // 3:
            await asyncio.sleep(_ROOM_POLL_SECONDS)
        await self.rest()

    def open_stream(self) -> None:
        if self.limited and self._streams >= self._all.limits.caller_streams:
            raise self._all.limits.reached("caller_streams")
        self._streams += 1

    def close_stream(self) -> None:
        self._streams -= 1

    async def _wait_for_time(self) -> None:
        """For shared time. A lone call takes its own if that comes first, so nobody adds to its wait."""
        accounts = self._all
        if seconds := accounts.own_time.debt_seconds(self.name):
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds if self.in_line == 1 else None):
                    await accounts.turns.take(self.name)
                    try:
                        await asyncio.sleep(accounts.shared_time.debt_seconds(""))
                    finally:
                        accounts.turns.release()

    async def _wait_for_lull(self) -> None:
        """gRPC accepts one call in several passes of the loop, so slices would hold up a queue of them."""
        accounts, arrivals = self._all, -1
        while accounts.own_time.debt_seconds(self.name) and arrivals != accounts.arrivals:
            arrivals = accounts.arrivals
            await asyncio.sleep(_LULL_SECONDS)
