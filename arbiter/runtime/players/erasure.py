"""Deletes players: forfeits their seats, and erases their names from the store and from every replica.

The call makes one pass. A second follows a few seconds later, on whichever replicas are running, and the
store remembers that it is owed. It finishes what a kill cut short, and catches any seat or invitation that
a replica gave the player before it had heard.
"""

import asyncio
from contextlib import suppress
from typing import Final

import structlog

from arbiter.match.inputs import Leave
from arbiter.runtime.costs.slicing import rest
from arbiter.runtime.lobby.invitations import Invitations
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.players.registry import Players, no_such_player
from arbiter.runtime.signals import Signals
from arbiter.runtime.tournaments.erasure import seats_of_entrant, without_name
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import FIRST_PAGE, StoreError, Topic
from arbiter.store.erasure import NAMES_ERASED, ErasureStore
from arbiter.store.tournaments import TournamentStore

# By then every replica has refused the player's keys and ended its streams.
LAST_PASS_AFTER_MS: Final = 5_000
# An erasure is stamped before it commits, and a match may be loading meanwhile, so looks overlap by this.
OVERLAP_MS: Final = 5_000
ERASED_AT_ONCE: Final = 100

log = structlog.get_logger()


class Eraser:
    def __init__(
        self,
        store: ErasureStore,
        tournaments: TournamentStore,
        players: Players,
        invitations: Invitations,
        matches: Matches,
        cache: MatchCache,
        signals: Signals,
    ) -> None:
        self._store = store
        self._tournaments = tournaments
        self._players = players
        self._invitations = invitations
        self._matches = matches
        self._cache = cache
        self._signals = signals
        # In the database's time: the copies in memory show every erasure from before this.
        self._seen_ms: int | None = None

    async def delete(self, player_id: str) -> None:
        await self._invitations.decline_all(player_id)
        begin = self._store.begin(player_id, LAST_PASS_AFTER_MS)
        if not await self._players.change(player_id, begin, lambda _: None):
            raise no_such_player()
        log.info("player deleted", player_id=player_id)
        await self._erase(player_id)
        await self._store.drop_old_pages()

    async def make_last_passes(self) -> None:
        while True:
            await asyncio.sleep(self._signals.poll_seconds)
            with suppress(StoreError):
                due = await self._store.due(ERASED_AT_ONCE)
                for player_id in due:
                    await self._invitations.decline_all(player_id)
                    await self._erase(player_id)
                if due and await self._store.drop_old_pages():
                    for player_id in due:
                        await self._store.finish(player_id)
                        log.info("player erased", player_id=player_id)

    async def follow_erasures(self) -> None:
        news = Wakeup()
        with self._signals.listening(Topic.ERASURE, NAMES_ERASED, news):
            while True:
                await news.wait_up_to(self._signals.poll_seconds)
                with suppress(StoreError):
                    await self.update_copies()
                await rest()

    async def update_copies(self) -> None:
        """Takes the names that the store has lately erased out of the matches in memory."""
        ids, now_ms = await self._store.erased_since(self._seen_ms)
        await self._cache.reread_names(ids)
        self._seen_ms = now_ms - OVERLAP_MS

    async def _erase(self, player_id: str) -> None:
        while left := await self._store.matches_left(player_id, ERASED_AT_ONCE):
            unfinished = await self._matches.read_many([id for id, ended in left.items() if not ended])
            await self._forfeit(unfinished, player_id)
            await self._store.erase_names(player_id, dict.fromkeys(left, ()))
            await rest()
        for tournament_id in await self._store.tournaments_of(player_id):
            await self._erase_from_tournament(tournament_id, player_id)
        await self.update_copies()

    async def _forfeit(self, matches: list[LiveMatch], player_id: str) -> None:
        orders = [Order(match, Leave(seat)) for match in matches for seat in match.seats_of(player_id)]
        await self._matches.settle_or_skip(orders)

    async def _erase_from_tournament(self, id: str, player_id: str) -> None:
        """An entrant that has to forfeit gets a seat with its name and no owner, which its history lacks."""
        row = await self._tournaments.change(id, lambda row, _: without_name(row, player_id))
        self._signals.send(Topic.TOURNAMENT, id)
        before = FIRST_PAGE
        while row and (fixtures := await self._tournaments.fixtures(id, before, ERASED_AT_ONCE)):
            if seats := seats_of_entrant(row, fixtures, player_id):
                await self._store.erase_names(player_id, seats)
            before = fixtures[-1].number
            await rest()
