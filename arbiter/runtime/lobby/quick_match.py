"""Pairs callers who want the same match. Tickets live in the store, so callers may be on any replica."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final

from arbiter.core.credentials import SEAT, Credential, hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Clock, Seat, Setup
from arbiter.runtime.background import Background
from arbiter.runtime.health import unavailable
from arbiter.runtime.lobby.groups import groups_by_arrival, groups_by_rating
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import MatchPlan, cannot_be_rated
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.tickets import Ticket, TicketStore

DEFAULT_CLOCK: Final = Clock(decision_ms=60_000)
MAX_WAIT_MS: Final = 600_000
JOIN_LIMIT_MS: Final = 30_000
TICKET_LIFE_MS: Final = 5_000


@dataclass(frozen=True)
class QuickTerms:
    """What callers must agree on to be paired."""

    setup: Setup
    seat_count: int
    clock: Clock
    wait_for_joins: bool
    rated: bool

    @property
    def pool(self) -> str:
        return hash_of(
            self.setup.digest, repr((self.seat_count, self.clock, self.wait_for_joins, self.rated))
        )


@dataclass(frozen=True, repr=False)
class Seated:
    match: LiveMatch
    seat: int
    token: str


@dataclass
class _WaitingCaller:
    wakeup: Wakeup
    house_bot: str
    house_bot_at: float
    waiting: int = 0
    seated: Ticket | None = None
    hung_up: bool = False


@dataclass
class _Pool:
    """This replica's part of one pool."""

    terms: QuickTerms
    wakeup: Wakeup = field(default_factory=Wakeup)
    # Both are by the hash of the ticket's token.
    callers: dict[str, _WaitingCaller] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)


class QuickMatch:
    def __init__(
        self,
        tickets: TicketStore,
        matches: Matches,
        factory: MatchFactory,
        signals: Signals,
        background: Background,
    ) -> None:
        self._tickets = tickets
        self._matches = matches
        self._factory = factory
        self._signals = signals
        self._background = background
        self._pools: dict[str, _Pool] = {}
        self._renewing = False
        # Each ticket is a write of its own, and a burst of them must not queue ahead of the moves.
        self._writing = asyncio.Semaphore(2)
        self._now = asyncio.get_running_loop().time

    async def wait(
        self, terms: QuickTerms, seat: Seat, house_bot: str, house_bot_after_ms: int, wakeup: Wakeup
    ) -> AsyncGenerator[int | Seated]:
        """Yields how many wait, whenever that changes, and last the seat. Closing it gives up the place."""
        terms.setup.check_seats(terms.seat_count)
        self._factory.check(terms.setup, [Seat(house_bot=house_bot)] * terms.seat_count)
        if house_bot_after_ms > MAX_WAIT_MS:
            raise Refusal(General.INVALID_REQUEST, f"house_bot_after_ms is at most {MAX_WAIT_MS}")
        if terms.rated:
            if house_bot or not seat.player_id:
                raise cannot_be_rated("is between players, so it needs a player key and takes no house_bot")
            await self._factory.check_players([seat], rated=True)
        token, started = Credential.mint(SEAT), self._now()
        caller = _WaitingCaller(wakeup, house_bot, started + house_bot_after_ms / 1000)
        adding = asyncio.create_task(self._enter(terms, seat, token, caller))
        try:
            await asyncio.shield(adding)
            told = 0
            while (ticket := caller.seated) is None:
                if caller.waiting != told:
                    yield (told := caller.waiting)
                    continue
                left = started + (MAX_WAIT_MS + TICKET_LIFE_MS) / 1000 - self._now()
                if left <= 0:
                    raise Refusal(Access.NO_OPPONENT, "nobody else asked for such a match in ten minutes")
                await wakeup.wait_up_to(left)
            assert ticket.match_id is not None and ticket.seat is not None
            match = await self._matches.get(ticket.match_id)
            yield Seated(match, ticket.seat, token.text(match.id))
        finally:
            caller.hung_up = True
            adding.add_done_callback(self._leave)

    async def _enter(
        self, terms: QuickTerms, seat: Seat, token: Credential, caller: _WaitingCaller
    ) -> tuple[_Pool, str]:
        async with self._writing:
            if caller.hung_up:
                raise asyncio.CancelledError
            await self._tickets.add(terms.pool, seat.name, seat.player_id, token.hash, TICKET_LIFE_MS)
        pool = self._pools.get(terms.pool)
        if pool is None:
            pool = self._pools[terms.pool] = _Pool(terms)
            self._background.spawn(self._serve(pool))
        if not self._renewing:
            self._renewing = True
            self._background.spawn(self._renew())
        pool.callers[token.hash] = caller
        pool.wakeup.wake()
        return pool, token.hash

    @staticmethod
    def _leave(adding: asyncio.Task[tuple[_Pool, str]]) -> None:
        if not adding.cancelled() and adding.exception() is None:
            pool, token_hash = adding.result()
            del pool.callers[token_hash]
            pool.gone.add(token_hash)
            pool.wakeup.wake()

    async def _renew(self) -> None:
        """Keeps the tickets of all our pools alive, in one write."""
        renewed_at = self._now()
        while self._pools:
            await asyncio.sleep(self._signals.poll_seconds)
            started = self._now()
            with suppress(StoreError):
                callers = {hash: one for pool in self._pools.values() for hash, one in pool.callers.items()}
                for lost in await self._tickets.renew(list(callers), TICKET_LIFE_MS):
                    # A failover has lost the ticket, so its caller must ask again.
                    callers[lost].wakeup.fail(unavailable())
                if self._now() - renewed_at >= TICKET_LIFE_MS / 1000:
                    # Tickets had run out, so a pool may have been overlooking some.
                    for pool in self._pools.values():
                        pool.wakeup.wake()
                renewed_at = started
        self._renewing = False

    async def _serve(self, pool: _Pool) -> None:
        key = pool.terms.pool
        with self._signals.listening(Topic.POOL, key, pool.wakeup):
            while pool.callers or pool.gone:
                started, pause = self._now(), self._signals.poll_seconds
                # Whatever fails is tried again at the next poll, and abandoned tickets run out by themselves.
                with suppress(StoreError, Refusal):
                    if gone := list(pool.gone):
                        pool.gone.clear()
                        async with self._writing:
                            await self._tickets.remove(key, gone)
                    await self._look(pool)
                    # In a rated pool, time alone can make a group.
                    if not pool.terms.rated:
                        pause = self._signals.quiet_poll_seconds
                for caller in pool.callers.values():
                    if caller.house_bot and caller.house_bot_at > started:
                        pause = min(pause, max(0.001, caller.house_bot_at - self._now()))
                if pool.callers:
                    await pool.wakeup.wait_up_to(pause)
            del self._pools[key]

    async def _look(self, pool: _Pool) -> None:
        """Tells our callers their news, and forms the groups that are ours to form."""
        tickets = await self._tickets.in_pool(pool.terms.pool, pool.terms.setup.game.name)
        waiting = [
            ticket for ticket in tickets if ticket.match_id is None and ticket.token_hash not in pool.gone
        ]
        groups_of = groups_by_rating if pool.terms.rated else groups_by_arrival
        groups = [
            self._form(pool.terms, group, house_bot)
            for group in groups_of(waiting, pool.terms.seat_count)
            if (house_bot := self._ready(pool, group)) is not None
        ]
        players = len({ticket.player_id or ticket.token_hash for ticket in waiting})
        for ticket in tickets:
            if caller := pool.callers.get(ticket.token_hash):
                caller.waiting = players
                caller.seated = ticket if ticket.match_id else None
                caller.wakeup.wake()
        if any(await asyncio.gather(*groups)):
            pool.wakeup.wake()

    def _ready(self, pool: _Pool, group: list[Ticket]) -> str | None:
        """The house bot for the empty seats, if the group is ours to form now."""
        if len(group) == pool.terms.seat_count:
            return "" if group[0].token_hash in pool.callers else None
        ours = [pool.callers[ticket.token_hash] for ticket in group if ticket.token_hash in pool.callers]
        return next(
            (one.house_bot for one in ours if one.house_bot and one.house_bot_at <= self._now()), None
        )

    async def _form(self, terms: QuickTerms, group: list[Ticket], house_bot: str) -> bool:
        seats = [Seat(ticket.name, player_id=ticket.player_id) for ticket in group]
        seats += [Seat(house_bot, house_bot)] * (terms.seat_count - len(group))
        plan = MatchPlan(
            terms.setup,
            tuple(seats),
            terms.clock,
            wait_for_joins=terms.wait_for_joins,
            options=MatchOptions(
                origin=Origin.QUICK_MATCH,
                creator=group[0].player_id,
                rated=terms.rated,
                start_limit_ms=JOIN_LIMIT_MS,
            ),
        )
        tokens = {ticket.token_hash: seat for seat, ticket in enumerate(group)}
        return (
            await self._factory.store(plan, tokens, tickets=tuple(ticket.token_hash for ticket in group))
            is not None
        )
