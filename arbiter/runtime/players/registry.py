"""Players and their keys."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Final, NamedTuple, TypeVar

import structlog

from arbiter.core.credentials import PLAYER, Credential, is_id
from arbiter.core.refusal import Refusal
from arbiter.match.header import check_name
from arbiter.runtime.ids import new_id
from arbiter.runtime.reasons import Access
from arbiter.store.players import NewPlayer, PlayerStore, StoredKey, StoredPlayer

T = TypeVar("T")

GUEST_DAYS: Final = 30
MAX_EXTERNAL_ID_CHARS: Final = 256
# How long another replica's change to a player may go unseen.
CACHE_SECONDS: Final = 2.0
# With no other replica, every change is seen at once.
SOLE_CACHE_SECONDS: Final = 60.0
MAX_CACHED: Final = 50_000

log = structlog.get_logger()


def no_such_player() -> Refusal:
    return Refusal(Access.PLAYER_NOT_FOUND, "no player has this id")


def _existing(player: StoredPlayer | None) -> StoredPlayer:
    if player is None:
        raise no_such_player()
    return player


def _revoked() -> Refusal:
    return Refusal(Access.PLAYER_REVOKED, "the player has been revoked, and gets no more keys")


class _Reading(NamedTuple):
    # None for one that is deleted, or must be read again.
    player: StoredPlayer | None
    at: float
    # Which of two is the newer. The clock is too coarse to tell.
    order: int


_UNREAD: Final = _Reading(None, 0.0, 0)


class Players:
    def __init__(self, store: PlayerStore, shared: bool) -> None:
        self.store = store
        self._shared = shared
        self._cache: dict[str, _Reading] = {}
        self._order = 0
        self._now = asyncio.get_running_loop().time

    async def create(
        self, name: str, external_id: str = "", guest: bool = False, request: str | None = None
    ) -> tuple[StoredPlayer, str]:
        """The player and its key."""
        check_name(external_id, "external_id", MAX_EXTERNAL_ID_CHARS)
        new = NewPlayer(new_id(), check_name(name), external_id, guest, request)
        key = Credential.mint(PLAYER)
        player = await self.change(new.id, self.store.create(new, key.hash))
        if player is None:
            raise Refusal(Access.EXTERNAL_ID_TAKEN, "another player has this external_id; GetPlayer finds it")
        if player.revoked:
            raise _revoked()
        if not new.describes(player):
            raise Refusal(Access.REQUEST_ID_REUSED, "this request_id has already created another player")
        if player.id == new.id:
            log.info("player created", player_id=player.id, guest=guest)
        else:
            log.info("key replaced", player_id=player.id)
        return player, key.text(player.id)

    async def get(self, player_id: str) -> StoredPlayer:
        """As the store has it now, revoked or not."""
        found = await self.store.load([player_id])
        if not found:
            raise no_such_player()
        return found[0]

    async def with_external_id(self, external_id: str) -> StoredPlayer:
        check_name(external_id, "external_id", MAX_EXTERNAL_ID_CHARS)
        player = await self.store.with_external_id(external_id)
        if player is None:
            raise Refusal(Access.PLAYER_NOT_FOUND, "no player has this external_id")
        return player

    async def rename(self, player_id: str, name: str) -> StoredPlayer:
        return _existing(await self.change(player_id, self.store.rename(player_id, check_name(name))))

    async def revoke(self, player_id: str) -> StoredPlayer:
        player = _existing(await self.change(player_id, self.store.revoke(player_id)))
        log.info("player revoked", player_id=player_id)
        return player

    async def issue_key(self, player_id: str, lifetime_ms: int, origin: str = "") -> tuple[StoredKey, str]:
        """What is public of the new key, and the key itself. A lifetime of 0 has no end."""
        key = Credential.mint(PLAYER, player_id, origin and f"{lifetime_ms} {origin}")
        add = self.store.add_key(player_id, key.hash, lifetime_ms)
        player, stored = await self.change(player_id, add, lambda added: added[0])
        _existing(player)
        if stored is None:
            raise _revoked()
        log.info("key issued", player_id=player_id, key_id=stored.id)
        return stored, key.text()

    async def revoke_key(self, player_id: str, key_id: str) -> None:
        if await self.change(player_id, self.store.revoke_key(player_id, key_id)) is None:
            await self.get(player_id)
            raise Refusal(Access.KEY_NOT_FOUND, "the player has no key with this id")
        log.info("key revoked", player_id=player_id, key_id=key_id)

    async def change(
        self,
        player_id: str,
        write: Awaitable[T],
        player_in: Callable[[Any], StoredPlayer | None] = lambda player: player,
    ) -> T:
        """Notes what becomes of the player, since a write can take effect after its caller has hung up."""

        def note(done: asyncio.Future[T]) -> None:
            player = None if done.cancelled() or done.exception() else player_in(done.result())
            if player or is_id(player_id):
                self._remember(player.id if player else player_id, self._reading_of(player))

        task = asyncio.ensure_future(write)
        task.add_done_callback(note)
        return await asyncio.shield(task)

    def forget_all(self) -> None:
        self._cache.clear()

    def had_key(self, player_id: str, key_hash: str) -> bool:
        """Whether the key was genuine at the last reading, and has not run out since."""
        player, read_at, _ = self._cache.get(player_id, _UNREAD)
        return player is not None and player.has_key(key_hash, (self._now() - read_at) * 1000)

    def was_active(self, player_id: str) -> bool:
        """At the last reading, if there was one."""
        player = self._cache.get(player_id, _UNREAD).player
        return player is not None and not player.revoked

    async def active(self, player_id: str) -> StoredPlayer | None:
        """The player, unless it is unknown or revoked."""
        player, read_at, _ = self._cache.get(player_id, _UNREAD)
        if player is None or self._now() - read_at > (CACHE_SECONDS if self._shared else SOLE_CACHE_SECONDS):
            return (await self.read_active([player_id])).get(player_id)
        return None if player.revoked else player

    async def read_active(self, ids: Sequence[str]) -> dict[str, StoredPlayer]:
        """Those of the players that the store has, and that are not revoked."""
        started, valid = self._reading_of(None), [id for id in ids if is_id(id)]
        found = {player.id: player for player in await self.store.load(valid)} if valid else {}
        players = [
            self._remember(id, _Reading(found.get(id), started.at, started.order)) or found.get(id)
            for id in valid
            if id in found or id in self._cache
        ]
        return {player.id: player for player in players if player and not player.revoked}

    async def holder_of(self, key: Credential) -> StoredPlayer | None:
        # Another replica may just have issued a key that we do not know.
        if self.had_key(key.subject, key.hash):
            player = await self.active(key.subject)
        else:
            player = (await self.read_active([key.subject])).get(key.subject)
        return player if player is not None and player.has_key(key.hash) else None

    async def delete_old_guests(self) -> None:
        for player_id in await self.store.delete_guests(GUEST_DAYS * 24 * 3600 * 1000, limit=10_000):
            if player_id in self._cache:
                self._remember(player_id, self._reading_of(None))

    def _reading_of(self, player: StoredPlayer | None) -> _Reading:
        self._order += 1
        return _Reading(player, self._now(), self._order)

    def _remember(self, player_id: str, reading: _Reading) -> StoredPlayer | None:
        """Keeps the newer of two readings, so that a slow read cannot undo a revocation."""
        if len(self._cache) >= MAX_CACHED:
            self._cache.clear()
        if self._cache.get(player_id, _UNREAD).order <= reading.order:
            self._cache[player_id] = reading
        return self._cache[player_id].player
