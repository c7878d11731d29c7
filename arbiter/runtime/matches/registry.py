"""What callers may ask of matches: to read them, list them and give them inputs."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Final

import structlog

from arbiter.core.log import log_of
from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import General, Refusal
from arbiter.match.record import Record, check_over, record_of
from arbiter.runtime.costs.paying import charge_rows
from arbiter.runtime.costs.slicing import rest, slices
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch, damaged
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.reasons import Access
from arbiter.store.database import StoreError
from arbiter.store.database.heads import WRITTEN_OFF
from arbiter.store.history import MatchFilter, MatchPage
from arbiter.store.matches import MatchStore
from arbiter.store.rows import Damaged, StoredMatch

SLICE_EVENTS: Final = 2_000

log = structlog.get_logger()


class Matches:
    """A method that needs the store raises StoreError when it fails."""

    def __init__(
        self, store: MatchStore, shared: bool, cache: MatchCache, sequencer: Sequencer, time: FairTime
    ) -> None:
        self._store = store
        self._shared = shared
        self._cache = cache
        self._sequencer = sequencer
        self._time = time

    async def get(self, match_id: str) -> LiveMatch:
        """The match, which may lack another replica's newest inputs. An order for it is still safe."""
        return await self._cache.get(match_id)

    async def read(self, match_id: str) -> LiveMatch:
        """The match, with everything that any replica has acknowledged."""
        match = await self._cache.get(match_id)
        await self.refresh([match])
        # After a failover, read what is left. But a token for an invited seat may be lost, and must be
        # checked again, so that caller is refused.
        if match.loss and not any(seat.invited for seat in match.header.seats):
            match = await self._cache.get(match_id)
            await self.refresh([match])
        match.check_usable()
        return match

    async def read_many(self, ids: Sequence[str]) -> list[LiveMatch]:
        """As `read`, for those of the matches that exist and can be replayed."""
        matches = await self._cache.get_many(ids)
        await self.refresh(matches)
        if lost := [match.id for match in matches if match.loss]:
            matches += await self._cache.get_many(lost)
        return [match for match in matches if not match.loss]

    async def refresh(self, matches: Iterable[LiveMatch]) -> None:
        shared = self._shared
        orders = [
            Order(match, None) for match in matches if (shared or match.behind) and not match.referee.result
        ]
        for order in orders:
            # Or the cache might forget a copy that is about to be listened to.
            order.match.note_use(self._time.now())
            self._sequencer.catch_up(order.match)
        await self._sequencer.submit(orders)
        if any(order.refusal and not order.match.set_aside for order in orders):
            raise StoreError("could not read the newest inputs")

    async def settle(self, order: Order) -> int:
        """Commits one input and returns its index in the match, or raises its Refusal."""
        charge_rows(1)
        await self._sequencer.submit([order])
        if order.refusal is not None:
            raise Refusal(order.refusal.reason, order.refusal.message)
        order.match.check_usable()
        return order.index

    async def get_or_write_off(self, match_id: str) -> LiveMatch | None:
        """As `read`, but a damaged match is aborted, and gives None."""
        self._cache.try_again(match_id)
        try:
            return await self.read(match_id)
        except Refusal as refusal:
            if refusal.reason is not Access.MATCH_SET_ASIDE:
                raise
        for row in await self._store.rows([match_id]):
            if await self._store.write_off(row.number):
                log.info("match aborted", match_id=match_id, cause="damaged")
            elif row.summarized_inputs != WRITTEN_OFF:
                raise Refusal(Refereeing.MATCH_OVER, "the match is damaged, but had already ended")
        return None

    async def settle_or_skip(self, orders: Sequence[Order]) -> None:
        """Commits those of the inputs that their matches will take."""
        await self.submit(list(orders))
        if any(order.refusal and order.refusal.reason is General.STORE_UNAVAILABLE for order in orders):
            raise StoreError("could not commit every input")

    def submit(self, orders: list[Order]) -> asyncio.Future[None]:
        """Queues a batch. When the future is done, each order holds its own outcome."""
        charge_rows(len(orders))
        return self._sequencer.submit(orders)

    async def record(self, match: LiveMatch) -> Record:
        await self.check_released(match)
        lines: list[str] = []
        async for events in slices(match.referee.events, SLICE_EVENTS):
            lines += log_of(events)
        return record_of(match.referee, lines)

    async def check_released(self, match: LiveMatch) -> None:
        """Refuses unless the match's record, and so every card of it, may be shown."""
        check_over(match.referee)
        if await self.deal_in_play(match):
            raise Refusal(
                Access.DEAL_IN_PLAY, "the record is released when every match with this seed is over"
            )

    async def deal_in_play(self, match: LiveMatch) -> bool:
        """Whether an unfinished match has this one's deal, whose cards must then stay secret."""
        if not match.options.deal:
            return False
        await self._sequencer.flush()
        return await self._store.deal_in_play(match.options.deal)

    async def input_times(self, match: LiveMatch) -> list[int]:
        """When each of the match's inputs was stored, in milliseconds. Only the store keeps that."""
        count = len(match.revisions)
        times: list[int] = []
        while len(times) < count:
            page = await self._store.inputs_page(
                (match.id, match.number, len(times), times[-1] if times else 0)
            )
            if page is None:
                raise Refusal(Access.MATCH_REWOUND, "the store lost the match's moves; read it again")
            if not page:
                self._cache.report(match.id, Damaged(f"input {len(times) + 1} is damaged or missing"))
                raise damaged()
            times += [stored.at_ms for stored in page]
            await rest()
        return times[:count]

    async def id_of_request(self, request: str) -> str | None:
        return await self._store.id_of_request(request)

    async def ids_of_player(self, player_id: str) -> list[str]:
        """The ids of the player's unfinished matches."""
        return await self._store.ids_of_player(player_id)

    async def page(self, wanted: MatchFilter, before: int, size: int) -> MatchPage:
        await self._sequencer.flush()
        return await self._store.page(wanted, before, size)

    async def page_of_player(self, player_id: str, before: int, size: int) -> MatchPage:
        await self._sequencer.flush()
        return await self._store.page_of_player(player_id, before, size)

    async def listings(self, rows: Sequence[StoredMatch]) -> list[Listing]:
        return await self._cache.listings(rows)
