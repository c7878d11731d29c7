"""The one path by which a match changes: check, commit, apply.

A round takes at most one input for each match and commits them together. Nothing is applied before it is
committed, so memory never runs ahead of the store and a failed commit has nothing to undo.
"""

import asyncio
from collections import Counter
from time import perf_counter
from typing import Final, Protocol

from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import Refusal
from arbiter.match.act import Act
from arbiter.match.inputs import Input, Leave, LeaveCause, dump_input
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import StoreHealth, unavailable
from arbiter.runtime.matches.commit_delay import CommitDelay
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import ClockOrder, Creation, Draft, Order, Waiter
from arbiter.runtime.matches.owned_cards import check_owned, owner_behind
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.collections import CollectionStore, Owner
from arbiter.store.database import StoreError
from arbiter.store.database.heads import Loss
from arbiter.store.matches import MatchStore
from arbiter.store.rows import Batch, Receipt

MAX_ROUND_ORDERS: Final = 4096
RETRY_SECONDS: Final = 0.1
# How long a round may apply its inputs before it lets the loop serve others.
APPLY_SECONDS: Final = 0.025


class Observer(Protocol):
    """Told of each change once it is committed and applied."""

    def created(self, match: LiveMatch) -> LiveMatch:
        """Returns the copy of the match to use from now on."""

    def changed(self, match: LiveMatch, was_waiting: bool, entry: Input | None) -> None:
        """`entry` is the input that we committed, or None after catching up with the store."""

    def summarized(self, match: LiveMatch) -> None: ...

    def lease_lost(self, match: LiveMatch) -> None: ...

    def set_aside(self, match: LiveMatch, error: Exception) -> None: ...

    def lost(self, match: LiveMatch, loss: Loss) -> None:
        """The store no longer holds all that this copy does."""


class Sequencer:
    def __init__(
        self,
        store: MatchStore,
        collections: CollectionStore,
        shared: bool,
        driver: str,
        time: FairTime,
        health: StoreHealth,
        metrics: Metrics,
    ) -> None:
        # The matches on their way into the store, by creator. Each leaves as the observer is told of it.
        self.creating: Counter[str] = Counter()
        self._store = store
        self._collections = collections
        self._shared = shared
        self._driver = driver
        self._time = time
        self._health = health
        self._metrics = metrics
        self._observer: Observer
        self._work = Wakeup()
        self._commit_delay = CommitDelay()
        self._orders: list[Order] = []
        self._creations: list[Creation] = []
        self._behind: set[LiveMatch] = set()
        self._unsummarized: set[LiveMatch] = set()
        self._flushes: list[asyncio.Future[None]] = []

    def submit(self, orders: list[Order]) -> asyncio.Future[None]:
        """Queues the orders. The future is done when all are settled; cancelling it does not recall them."""
        waiter = Waiter(len(orders), self._time.now())
        for order in orders:
            order.waiter = waiter
        if len(orders) == 1:
            self._commit_delay.note_call(orders[0].match.id)
        if orders:
            self._orders += orders
            self._work.wake()
        else:
            waiter.done.set_result(None)
        return waiter.done

    def create(self, drafts: list[Draft]) -> asyncio.Future[list[LiveMatch | None]]:
        """The future must not be cancelled."""
        creation = Creation(drafts, asyncio.get_running_loop().create_future())
        self._creations.append(creation)
        self.creating += creation.by_creator()
        self._work.wake()
        return creation.done

    def catch_up(self, match: LiveMatch) -> None:
        """Has the next round read the match's newer inputs, before it checks any order."""
        match.set_behind(True)
        self._behind.add(match)
        self._work.wake()

    def summarize(self, match: LiveMatch) -> None:
        self._unsummarized.add(match)
        self._work.wake()

    def flush(self) -> asyncio.Future[None]:
        """Done after the next round, which stores the summary of everything acknowledged so far."""
        self._flushes.append(asyncio.get_running_loop().create_future())
        self._work.wake()
        return self._flushes[-1]

    async def run(self, observer: Observer) -> None:
        self._observer = observer
        while True:
            await self._work.wait()
            await self._commit_delay.wait()
            flushes, self._flushes = self._flushes, []
            succeeded = await self._round()
            for flush in flushes:
                if not flush.done():
                    flush.set_result(None)
            if not succeeded:
                await asyncio.sleep(RETRY_SECONDS)
            if self._orders or self._behind or self._unsummarized:
                self._work.wake()
                # A round with nothing to store never yields by itself.
                await asyncio.sleep(0)

    async def _round(self) -> bool:
        orders, self._orders = self._orders[:MAX_ROUND_ORDERS], self._orders[MAX_ROUND_ORDERS:]
        creations, self._creations = self._creations, []
        behind, self._behind = self._behind, set()
        summarized: set[LiveMatch] = set()
        readable = True
        owned: dict[Owner, str] = {}
        try:
            if behind:
                await self._read_newer_inputs(behind)
            if owners := {owner for order in orders if (owner := owner_behind(order))}:
                owned = await self._health.wait_for(self._collections.read(owners))
        except StoreError as error:
            self._health.doubt(error)
            unread = {order for order in orders if order.match in behind or owner_behind(order)}
            self._fail(list(unread), [], behind)
            orders = [order for order in orders if order not in unread]
            readable = False
        try:
            batch = Batch(self._driver, creations=[draft.row for each in creations for draft in each.drafts])
            orders = self._check(orders, behind, batch, owned)
            behind = {order.match for order in orders}
            summarized, self._unsummarized = self._unsummarized, set()
            for match in summarized:
                batch.summaries.append(match.summary())
                if match.referee.result:
                    batch.released += [(owner, match.id) for owner in match.owners()]
            if not (orders or creations or summarized):
                return readable
            receipt = await self._health.wait_for(self._store.commit(batch), commits=True)
        except StoreError as error:
            self._health.failed(error)
            self._fail(orders, creations, behind)
            self._unsummarized |= summarized
            return False
        for match in summarized:
            self._observer.summarized(match)
        await self._apply(orders, receipt)
        for creation in creations:
            self.creating -= creation.by_creator()
            creation.done.set_result([self._open(draft.match, receipt) for draft in creation.drafts])
        return readable

    async def _read_newer_inputs(self, matches: set[LiveMatch]) -> None:
        newer = await self._health.wait_for(self._store.inputs_after(list({each.head() for each in matches})))
        now = self._time.now()
        for match in matches:
            match.set_behind(match in self._behind)
            news = newer.get(match.head())
            if news is None or match.set_aside:
                continue
            if isinstance(news, Loss):
                self._observer.lost(match, news)
                continue
            was_waiting = match.referee.position is None
            try:
                match.replay(news, now)
            except Exception as error:
                self._observer.set_aside(match, error)
            else:
                self._observer.changed(match, was_waiting, None)

    def _check(
        self, orders: list[Order], caught_up: set[LiveMatch], batch: Batch, owned: dict[Owner, str]
    ) -> list[Order]:
        """Settles what needs no commit, requeues what must wait, and returns the orders put in `batch`."""
        taken: dict[str, Order] = {}
        later: list[Order] = []
        # The matches with an order put off, which their later orders must not overtake.
        held_up: set[str] = set()
        for order in orders:
            match = order.match
            if match.set_aside:
                order.settle(match.unusable())
            elif order.entry is None and type(order) is Order:
                order.settle()
            elif match.id in taken or match.id in held_up:
                later.append(order)
            else:
                try:
                    line = self._line_for(order, batch, owned)
                except Refusal as refusal:
                    # Another replica may have moved the match on, so look before refusing.
                    stale = match.referee.result is None and self._catch_up_if_unsure(match, caught_up)
                    if stale or self._forfeits(order, refusal):
                        held_up.add(match.id)
                        later.append(order)
                    else:
                        order.settle(refusal.with_traceback(None))
                except Exception as error:
                    self._observer.set_aside(match, error)
                    later.append(order)
                else:
                    # A repeat is an acknowledgement too, so the store must still hold the first.
                    if line is None and order.index >= 0 and self._catch_up_if_unsure(match, caught_up):
                        held_up.add(match.id)
                        later.append(order)
                    elif line is None:
                        order.settle()
                    else:
                        order.index = len(match.revisions)
                        batch.inputs.append((match.id, match.number, order.index, match.last_input_ms, line))
                        taken[match.id] = order
        self._orders[:0] = later
        return list(taken.values())

    def _catch_up_if_unsure(self, match: LiveMatch, caught_up: set[LiveMatch]) -> bool:
        """True if a shared store may know more of the match than we do. The next round then reads it."""
        unsure = self._shared and match not in caught_up
        if unsure:
            self.catch_up(match)
        return unsure

    def _line_for(self, order: Order, batch: Batch, owned: dict[Owner, str]) -> str | None:
        """The line to store for an order, or None if it changes nothing. Raises its Refusal."""
        match, entry = order.match, order.entry
        referee = match.referee
        if type(order) is ClockOrder:
            entry = order.entry = order.decide(match)
        if entry is None:
            return None
        order.index = referee.repeated(entry)
        if order.index >= 0:
            return None
        referee.check(entry)
        if type(entry) is Act:
            if owned:
                check_owned(match, entry, owned)
            if referee.decision_ms and not referee.house_bot_at(entry.seat):
                sent_at = order.waiter.arrived_at - self._time.extra_seconds(match.opened_at)
                entry.charged_ms = min(match.elapsed_ms(sent_at), referee.allowance_ms(entry.seat))
            return entry.line(match.game)
        order.add_to(batch)
        return dump_input(entry, match.game)

    @staticmethod
    def _forfeits(order: Order, refusal: Refusal) -> bool:
        """In a strict match, turns an illegal action into its seat's forfeit. Being late is not illegal."""
        entry = order.entry
        if not order.match.header.strict or type(entry) is not Act or isinstance(refusal.reason, Refereeing):
            return False
        order.refusal = refusal
        # The record will show this note to others, who must learn nothing of a collection.
        note = refusal.reason.name + ("" if order.match.options.owned_cards_only else f": {refusal}")
        order.entry = Leave(entry.seat, LeaveCause.ILLEGAL_ACTION, note)
        return True

    async def _apply(self, orders: list[Order], receipt: Receipt) -> None:
        done = 0
        while (done := self._apply_some(orders, done, receipt)) < len(orders):
            await asyncio.sleep(0)

    def _apply_some(self, orders: list[Order], start: int, receipt: Receipt) -> int:
        """Returns where it stopped. One input can set off a whole battle, so it stops by the time."""
        now, stop_at, place = self._time.now(), perf_counter() + APPLY_SECONDS, start
        again: list[Order] = []
        actions: dict[str, int] = {}
        by_house: dict[str, int] = {}
        while place < len(orders) and (place == start or place % 8 or perf_counter() < stop_at):
            order = orders[place]
            place += 1
            match, entry = order.match, order.entry
            assert entry is not None
            if match.id in receipt.unleased:
                self._observer.lease_lost(match)
                order.settle()
            elif match.id in receipt.conflicts:
                self.catch_up(match)
                again.append(order)
            else:
                # Settled first, so that a stream can send its acknowledgement and its next prompt as one.
                order.settle()
                was_waiting = match.referee.position is None
                if type(entry) is Act and match.referee.house_bot_at(entry.seat):
                    by_house[match.game_name] = by_house.get(match.game_name, 0) + 1
                try:
                    match.apply(entry, receipt.now_ms, now)
                except Exception as error:
                    self._observer.set_aside(match, error)
                    continue
                if type(entry) is Act:
                    actions[match.game_name] = actions.get(match.game_name, 0) + 1
                self._observer.changed(match, was_waiting, entry)
        for game, count in actions.items():
            self._metrics.actions[game].inc(count)
        for game, count in by_house.items():
            self._metrics.house_actions[game].inc(count)
        if again:
            self._metrics.commit_conflicts.inc(len(again))
            self._orders[:0] = again
        return place

    def _open(self, match: LiveMatch, receipt: Receipt) -> LiveMatch | None:
        if match.id not in receipt.created:
            return None
        match.note_stored(receipt.created[match.id], receipt.now_ms, self._time.now())
        return self._observer.created(match)

    def _fail(self, orders: list[Order], creations: list[Creation], unsure: set[LiveMatch]) -> None:
        for match in unsure:
            self.catch_up(match)
        refusal = unavailable()
        for order in orders:
            order.settle(refusal)
        for creation in creations:
            self.creating -= creation.by_creator()
            creation.done.set_exception(refusal)
