"""Pairs callers who want the same match. Tickets live in the store, so callers may be on any replica."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Final

from arbiter.core.credentials import SEAT, Credential
from arbiter.core.refusal import Refusal
from arbiter.match.header import Seat
from arbiter.runtime.background import Background
from arbiter.runtime.health import unavailable
from arbiter.runtime.lobby.groups import groups_by_arrival, groups_by_rating
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import cannot_be_rated
from arbiter.runtime.lobby.mode import DEFAULT_CLOCK, MAX_WAIT_MS, Mode
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.tickets import Standing, Ticket, TicketStore

JOIN_LIMIT_MS: Final = 30_000
TICKET_LIFE_MS: Final = 5_000


@dataclass(frozen=True, repr=False)
class Seated:
    match: LiveMatch
    seat: int
    token: str


@dataclass
class _WaitingCaller:
    wakeup: Wakeup
    # With no name, it may differ from the queue's in its house bot.
    mode: Mode
    since: float
    waiting: int = 0
    # When there were last too few for a match.
    enough_since: float = 0.0
    seated: Ticket | None = None
    hung_up: bool = False

    @property
    def house_bot_at(self) -> float:
        return self.since + self.mode.house_bot_after_ms / 1000


@dataclass
class _Queue:
    """This replica's part of one queue."""

    mode: Mode
    wakeup: Wakeup = field(default_factory=Wakeup)
    # Both are by the hash of the ticket's token.
    callers: dict[str, _WaitingCaller] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)

    def turn_away(self, token_hash: str, refusal: Refusal) -> None:
        if (caller := self.callers.get(token_hash)) and not caller.seated:
            caller.wakeup.fail(refusal)


class QuickMatch:
    def __init__(
        self,
        tickets: TicketStore,
        modes: Modes,
        matches: Matches,
        factory: MatchFactory,
        signals: Signals,
        background: Background,
        metrics: Metrics,
    ) -> None:
        self._metrics = metrics
        metrics.quick_match_stuck.set_function(self._stuck_seconds)
        self._tickets = tickets
        self._modes = modes
        self._matches = matches
        self._factory = factory
        self._signals = signals
        self._background = background
        self._queues: dict[str, _Queue] = {}
        self._renewing = False
        # Each ticket is a write of its own, and a burst of them must not queue ahead of the moves.
        self._writing = asyncio.Semaphore(2)
        self._now = asyncio.get_running_loop().time

    async def wait(self, mode: Mode, seat: Seat, joins: bool, wakeup: Wakeup) -> AsyncGenerator[int | Seated]:
        """Yields how many wait, whenever that changes, and last the seat. Closing it gives up the place.

        `joins` asks for joins in a mode that has none, which must not give the caller a queue of its own.
        """
        self._factory.check(mode.setup, [Seat(house_bot=mode.house_bot)] * mode.seat_count, mode.stand_in)
        token, started = Credential.mint(SEAT), self._now()
        caller = _WaitingCaller(wakeup, mode, started)
        adding = asyncio.create_task(self._enter(seat, joins, token, caller))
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
            self._metrics.quick_match_seconds.observe(self._now() - started)
            yield Seated(match, ticket.seat, token.text(match.id))
        finally:
            caller.hung_up = True
            adding.add_done_callback(self._leave)

    def _stuck_seconds(self) -> float:
        callers = [caller for queue in self._queues.values() for caller in queue.callers.values()]
        enough = [one for one in callers if one.waiting >= one.mode.seat_count and not one.seated]
        return max((self._now() - one.enough_since for one in enough), default=0.0)

    async def _enter(
        self, seat: Seat, joins: bool, token: Credential, caller: _WaitingCaller
    ) -> tuple[_Queue, str]:
        key = caller.mode.queue
        async with self._writing:
            if caller.hung_up:
                raise asyncio.CancelledError
            await self._tickets.add(key, seat.name, seat.player_id, joins, token.hash, TICKET_LIFE_MS)
        queue = self._queues.get(key)
        if queue is None:
            queue = self._queues[key] = _Queue(caller.mode)
            self._background.spawn(self._serve(queue))
        if not self._renewing:
            self._renewing = True
            self._background.spawn(self._renew())
        queue.callers[token.hash] = caller
        queue.wakeup.wake()
        return queue, token.hash

    @staticmethod
    def _leave(adding: asyncio.Task[tuple[_Queue, str]]) -> None:
        if not adding.cancelled() and adding.exception() is None:
            queue, token_hash = adding.result()
            del queue.callers[token_hash]
            queue.gone.add(token_hash)
            queue.wakeup.wake()

    async def _renew(self) -> None:
        """Keeps the tickets of all our queues alive, in one write."""
        renewed_at = self._now()
        while self._queues:
            await asyncio.sleep(self._signals.poll_seconds)
            started = self._now()
            with suppress(StoreError):
                callers = {
                    hash: one for queue in self._queues.values() for hash, one in queue.callers.items()
                }
                for lost in await self._tickets.renew(list(callers), TICKET_LIFE_MS):
                    # A failover has lost the ticket, so its caller must ask again.
                    callers[lost].wakeup.fail(unavailable())
                if self._now() - renewed_at >= TICKET_LIFE_MS / 1000:
                    # Tickets had run out, so a queue may have been overlooking some.
                    for queue in self._queues.values():
                        queue.wakeup.wake()
                renewed_at = started
        self._renewing = False

    async def _serve(self, queue: _Queue) -> None:
        key = queue.mode.queue
        with self._signals.listening(Topic.QUEUE, key, queue.wakeup):
            while queue.callers or queue.gone:
                started, pause = self._now(), self._signals.poll_seconds
                # Whatever fails is tried again at the next poll, and abandoned tickets run out by themselves.
                with suppress(StoreError, Refusal):
                    if gone := list(queue.gone):
                        queue.gone.clear()
                        async with self._writing:
                            await self._tickets.remove(key, gone)
                    await self._look(queue)
                    # In a rated queue, time alone can make a group.
                    if not queue.mode.rated:
                        pause = self._signals.quiet_poll_seconds
                for caller in queue.callers.values():
                    if caller.mode.house_bot and caller.house_bot_at > started:
                        pause = min(pause, max(0.001, caller.house_bot_at - self._now()))
                if queue.callers:
                    await queue.wakeup.wait_up_to(pause)
            del self._queues[key]

    async def _look(self, queue: _Queue) -> None:
        """Tells our callers their news, and forms the groups that are ours to form."""
        tickets = await self._tickets.in_queue(queue.mode.queue)
        for ticket in tickets:
            if ticket.match_id and (caller := queue.callers.get(ticket.token_hash)):
                caller.seated = ticket
                caller.wakeup.wake()
        waiting = [
            ticket for ticket in tickets if not ticket.match_id and ticket.token_hash not in queue.gone
        ]
        try:
            # After the tickets, so that nobody gets terms from before they asked.
            mode = queue.mode = await self._modes.renewed(queue.mode)
        except Refusal as refusal:
            for ticket in waiting:
                queue.turn_away(ticket.token_hash, refusal)
            return
        if strays := {
            hash for hash, one in queue.callers.items() if one.mode.setup.game is not mode.setup.game
        }:
            for hash in strays:
                queue.turn_away(hash, Refusal(Access.TERMS_NOT_OFFERED, "the mode is now of another game"))
            waiting = [ticket for ticket in waiting if ticket.token_hash not in strays]
        if mode.rated:
            standings = await self._standings(queue, waiting)
            waiting = [ticket for ticket in waiting if ticket.player_id in standings]
            groups = groups_by_rating(waiting, mode.seat_count, standings)
        else:
            groups = groups_by_arrival(waiting, mode.seat_count)
        players = len({ticket.player_id or ticket.token_hash for ticket in waiting})
        for ticket in waiting:
            if caller := queue.callers.get(ticket.token_hash):
                if caller.waiting < mode.seat_count:
                    caller.enough_since = self._now()
                caller.waiting = players
                caller.mode = mode if mode.name else caller.mode
                caller.wakeup.wake()
        forming = [
            self._form(mode, group, house_bot)
            for group in groups
            if (house_bot := self._ready(queue, group)) is not None
        ]
        if any(await asyncio.gather(*forming)):
            queue.wakeup.wake()

    async def _standings(self, queue: _Queue, waiting: list[Ticket]) -> dict[str, Standing]:
        """Of those who may be seated in a rated match now. Our other callers are told why not."""
        mode, ids = queue.mode, {ticket.player_id for ticket in waiting}
        standings = await self._tickets.standings(ids, mode.setup.game.name, mode.rating_pool)
        for ticket in waiting:
            if ticket.player_id not in standings:
                queue.turn_away(
                    ticket.token_hash, cannot_be_rated("needs the key of a player who is not a guest")
                )
            elif (match_id := standings[ticket.player_id].playing) and ticket.token_hash in queue.callers:
                await self._check_playing(queue, ticket, match_id)
        return {id: standing for id, standing in standings.items() if not standing.playing}

    async def _check_playing(self, queue: _Queue, ticket: Ticket, match_id: str) -> None:
        """The store says that the player is in this match, but it may just have ended, or be the ticket's."""
        try:
            match = await self._matches.read(match_id)
        except Refusal as refusal:
            if refusal.reason is not Access.MATCH_SET_ASIDE:
                raise
            # It will never end.
            await self._tickets.free(ticket.player_id, match_id)
            return
        if match.referee.result is None and ticket.token_hash not in match.tokens:
            busy = Refusal(Access.ALREADY_PLAYING, f"finish your rated match {match_id} first")
            queue.turn_away(ticket.token_hash, busy)

    def _ready(self, queue: _Queue, group: list[Ticket]) -> str | None:
        """The house bot for the empty seats, if the group is ours to form now."""
        if len(group) == queue.mode.seat_count:
            return "" if group[0].token_hash in queue.callers else None
        ours = [queue.callers[ticket.token_hash] for ticket in group if ticket.token_hash in queue.callers]
        due = [one.mode.house_bot for one in ours if one.house_bot_at <= self._now()]
        return next(filter(None, due), None)

    async def _form(self, mode: Mode, group: list[Ticket], house_bot: str) -> bool:
        seats = [Seat(ticket.name, player_id=ticket.player_id) for ticket in group]
        seats += [Seat(house_bot, house_bot)] * (mode.seat_count - len(group))
        joins = mode.wait_for_joins or all(ticket.joins for ticket in group)
        options = MatchOptions(
            origin=Origin.QUICK_MATCH,
            creator=group[0].player_id,
            rated=mode.rated,
            start_limit_ms=JOIN_LIMIT_MS,
        )
        plan = replace(mode, clock=mode.clock or DEFAULT_CLOCK, wait_for_joins=joins).plan(
            tuple(seats), options
        )
        tokens = {ticket.token_hash: seat for seat, ticket in enumerate(group)}
        return await self._factory.store(plan, tokens, tickets=tuple(tokens)) is not None
