"""A Play stream's batches: reads each into orders, and answers it once they are settled."""

import asyncio
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, Final

from arbiter.core.credentials import Credential, is_id
from arbiter.core.refusal import General, Refusal
from arbiter.rpc.call_log import SLOW_SECONDS, CallLog
from arbiter.rpc.caller import Caller, pick_seat
from arbiter.rpc.gate import Gate
from arbiter.rpc.message_costs import Requests
from arbiter.rpc.services.prompts import MAX_BATCH_ITEMS, PLAY, Prompter, action_order
from arbiter.rpc.services.requests import join_of
from arbiter.runtime.bounded_log import seat_fields
from arbiter.runtime.costs.slicing import rest, slices
from arbiter.runtime.health import unavailable
from arbiter.runtime.limits import Limits
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order, refusals_of
from arbiter.runtime.matches.owned_cards import owner_of
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import ANYWHERE, Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.collections import CollectionStore, Owner
from arbiter.store.database import StoreError, Topic

# A refused item costs as much of the caller's rate as a whole batch, and so does this many good ones.
_ITEMS_PER_CALL: Final = 64
_REFUSALS_A_SLICE: Final = 256


class _Batch:
    def __init__(self, id: int, size: int) -> None:
        self.id = id
        self.size = size
        self.began = perf_counter()
        # Each order, and the join or action that it came from.
        self.orders: list[Order] = []
        self.items: list[Any] = []


class BatchReader:
    def __init__(
        self,
        caller: Caller,
        prompter: Prompter,
        matches: Matches,
        collections: CollectionStore,
        gate: Gate,
        signals: Signals,
        call_log: CallLog,
        limits: Limits,
    ) -> None:
        self._caller = caller
        self._prompter = prompter
        self._matches = matches
        self._collections = collections
        self._gate = gate
        self._signals = signals
        self._call_log = call_log
        self._limits = limits
        self._unsettled: deque[tuple[_Batch, asyncio.Future[None]]] = deque()
        self._unsettled_items = 0
        self._refusals_charged = 0

    async def read(self, requests: Requests) -> None:
        """Reads on while batches commit, so that small ones share a commit, but only one full batch ahead."""
        while await self._read_next(requests):
            await self._prompter.wait_for_room()
        await self._settle_down_to(0)

    async def follow_player(self, player_id: str) -> None:
        news, now = Wakeup(), asyncio.get_running_loop().time
        places: set[str] = set()
        poll_at = 0.0
        with self._signals.listening(Topic.PLAYER, player_id, news, places):
            while True:
                ids = [] if ANYWHERE in places or now() >= poll_at else [*places]
                places.clear()
                seconds = self._signals.poll_seconds
                with suppress(StoreError):
                    await self.attach_owned(player_id, ids)
                    if self._prompter.has_room():
                        seconds = self._signals.crowd_poll_seconds
                poll_at = min(poll_at, now() + seconds) if ids else now() + seconds
                await news.wait_up_to(poll_at - now())

    async def attach_owned(self, player_id: str, ids: Sequence[str] = ()) -> None:
        """The player's seats in these matches, or else in all that the store lists."""
        prompter = self._prompter
        ids = ids or await self._matches.ids_of_player(player_id)
        async for some in slices(ids, MAX_BATCH_ITEMS):
            new = [id for id in some if not prompter.has_all_of(id, player_id)]
            matches = await self._matches.read_many(new)
            owned = await self._collections_of([(m, seat) for m in matches for seat in m.seats_of(player_id)])
            for match in matches:
                # The stream may have outlived its key.
                if self._caller.player and match.id not in prompter.ended:
                    for seat in match.seats_of(player_id):
                        if prompter.has_room() and seat not in prompter.seats.get(match.id, ()):
                            prompter.attach(match, seat, 0, owned)

    async def attach(self, seats: list[tuple[LiveMatch, int, int]]) -> None:
        await self._matches.refresh([match for match, _, _ in seats])
        owned = await self._collections_of([(match, seat) for match, seat, _ in seats])
        for match, seat, revision in seats:
            self._prompter.attach(match, seat, min(revision, len(match.referee.events)), owned)

    async def _collections_of(self, seats: list[tuple[LiveMatch, int]]) -> dict[Owner, str]:
        owners = {owner for match, seat in seats if (owner := owner_of(match, seat))}
        return await self._collections.read(owners) if owners else {}

    async def _read_next(self, requests: Requests) -> bool:
        """False at the end. It is a method of its own so that an idle stream keeps no parsed request."""
        request = await requests.next()
        if request is None:
            return False
        # The writing half may be blocked, and so cannot be left to notice a revocation.
        self._caller.wakeup.check()
        if request.follow:
            self._prompter.follow()
        attachments, joins, actions = request.attachments, request.joins, request.actions
        items = len(attachments) + len(joins) + len(actions)
        await self._settle_down_to(max(0, MAX_BATCH_ITEMS - max(1, items)))
        batch = _Batch(request.batch_id, max(1, items))
        if items > MAX_BATCH_ITEMS:
            too_big = f"a batch holds at most {MAX_BATCH_ITEMS} items, so all {items} are refused"
            self._prompter.refuse(Refusal(General.LIMIT_REACHED, too_big))
        else:
            if attachments:
                await self._attach_tokens(attachments)
            if joins:
                await self._read_joins(joins, batch)
            await self._read_actions(actions, batch)
        self._submit(batch)
        self._charge(1 + items // _ITEMS_PER_CALL)
        return True

    async def _attach_tokens(self, attachments: Iterable[Any]) -> None:
        prompter = self._prompter
        seats: list[tuple[LiveMatch, int, int]] = []
        for attachment in attachments:
            token = Credential.parse(attachment.seat_token)
            try:
                match, seat = await self._gate.seat_of(token)
                if not prompter.has_room(len(seats)) and seat not in prompter.seats.get(match.id, ()):
                    raise self._limits.reached("stream_seats")
            except (Refusal, StoreError) as error:
                refused = prompter.refuse(_as_refusal(error), token.subject if token else "")
                refused.seat_token = attachment.seat_token[:200]
            else:
                seats.append((match, seat, attachment.after_revision))
                self._gate.charge_seat_for(self._caller, match, seat)
        await self.attach(seats)

    async def _read_joins(self, joins: Iterable[Any], batch: _Batch) -> None:
        for join in joins:
            try:
                match, seat = await self._find_seat(join)
                batch.orders.append(Order(match, join_of(join, match.header, seat)))
                batch.items.append(join)
            except (Refusal, StoreError) as error:
                self._refuse(_as_refusal(error), join)

    async def _read_actions(self, actions: Iterable[Any], batch: _Batch) -> None:
        for item in actions:
            refused = self._prompter.refused
            try:
                order = self._prompter.order_for(item)
                if order is None:
                    match, seat = await self._find_seat(item)
                    order = action_order(match, seat, item)
                batch.orders.append(order)
                batch.items.append(item)
            except (Refusal, StoreError) as error:
                self._refuse(_as_refusal(error), item)
            if refused < self._prompter.refused and self._prompter.refused % _REFUSALS_A_SLICE == 0:
                await rest()

    def _submit(self, batch: _Batch) -> None:
        done = self._matches.submit(batch.orders)
        self._unsettled.append((batch, done))
        self._unsettled_items += batch.size
        if done.done():
            self._settle()
        else:
            done.add_done_callback(self._settle)

    def _settle(self, _: object = None) -> None:
        """Answers the batches that are done, in the order that they came."""
        while self._unsettled and self._unsettled[0][1].done():
            batch = self._unsettled.popleft()[0]
            self._unsettled_items -= batch.size
            for place, refusal in refusals_of(batch.orders):
                self._refuse(refusal, batch.items[place], batch.orders[place])
            if (seconds := perf_counter() - batch.began) > SLOW_SECONDS:
                for order in batch.orders:
                    self._call_log.slow(PLAY, _about(order), seconds)
            self._prompter.settle(batch.id)
        if self._prompter.refused > self._refusals_charged:
            self._charge(0)

    async def _settle_down_to(self, items: int) -> None:
        while self._unsettled_items > items:
            await self._unsettled[0][1]
            self._settle()

    def _charge(self, calls: int) -> None:
        """Counts `calls` and any new refusals against the caller's rate."""
        refusals = self._prompter.refused - self._refusals_charged
        self._refusals_charged += refusals
        self._caller.account.charge_calls(calls + refusals)

    async def _find_seat(self, item: Any) -> tuple[LiveMatch, int]:
        """Also finds a seat whose match has just ended, and one that the player was given a moment ago."""
        prompter = self._prompter
        if held := prompter.seats.get(item.match_id):
            seat = pick_seat({*held, *prompter.ended.get(item.match_id, ())}, item)
            return next(iter(held.values())).match, seat
        if item.match_id not in prompter.ended and self._caller.player is None:
            raise Refusal(
                Access.NOT_YOUR_SEAT, "the stream has no seat in this match; attach its token first"
            )
        match = await self._matches.read(item.match_id)
        return match, pick_seat({*prompter.ended.get(match.id, ()), *self._caller.seats_in(match)}, item)

    def _refuse(self, refusal: Refusal, item: Any, order: Order | None = None) -> None:
        player = self._caller.player
        about = _about(order) if order else {"player_id": player.id} if player else None
        refused = self._prompter.refuse(refusal, item.match_id if is_id(item.match_id) else "", about)
        refused.decision = getattr(item, "decision", 0)
        if item.HasField("seat"):
            refused.seat = item.seat


def _about(order: Order) -> dict[str, Any]:
    entry: Any = order.entry
    return seat_fields(order.match, entry.seat)


def _as_refusal(error: Refusal | StoreError) -> Refusal:
    return error if isinstance(error, Refusal) else unavailable()
