"""Players and their keys."""

import asyncio
import hmac
from collections.abc import Sequence
from typing import Final

import structlog

from arbiter.core.credentials import PLAYER, Credential, is_id
from arbiter.core.refusal import Refusal
from arbiter.match.header import check_name
from arbiter.runtime.ids import new_id
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.store.database import Topic
from arbiter.store.players import PlayerStore, StoredPlayer

GUEST_DAYS: Final = 30
# How long another replica's revocation may go unseen.
CACHE_SECONDS: Final = 2.0
MAX_CACHED: Final = 50_000

log = structlog.get_logger()


class Players:
    def __init__(self, store: PlayerStore, signals: Signals) -> None:
        self.store = store
        self._signals = signals
        self._cache: dict[str, tuple[StoredPlayer, float]] = {}
        self._now = asyncio.get_running_loop().time

    async def create(
        self, name: str, guest: bool = False, request: str | None = None
    ) -> tuple[StoredPlayer, str]:
        """The player and its key."""
        key = Credential.mint(PLAYER)
        player = await self.store.create(new_id(), check_name(name), key.hash, guest, request)
        if player is None:
            raise Refusal(Access.REQUEST_ID_REUSED, "this request_id has already created another player")
        self._remember(player, self._now())
        log.info("player created", player_id=player.id, guest=guest)
        return player, key.text(player.id)

    async def revoke(self, player_id: str) -> StoredPlayer:
        player = await self.store.revoke(player_id) if is_id(player_id) else None
        if player is None:
            raise Refusal(Access.PLAYER_NOT_FOUND, "no player has this id")
        self._remember(player, self._now())
        self._signals.send(Topic.PLAYER, player_id)
        log.info("player revoked", player_id=player_id)
        return player

    def knows(self, key: Credential) -> bool:
        known = self._cache.get(key.subject)
        return known is not None and hmac.compare_digest(known[0].key_hash, key.hash)

    async def active(self, player_id: str) -> StoredPlayer | None:
        """The player, unless it is unknown or revoked."""
        player, read_at = self._cache.get(player_id, (None, 0.0))
        if player is None or self._now() - read_at > CACHE_SECONDS:
            return (await self.read_active([player_id])).get(player_id)
        return None if player.revoked else player

    async def read_active(self, ids: Sequence[str]) -> dict[str, StoredPlayer]:
        """Those of the players that the store has, and that are not revoked."""
        started, valid = self._now(), [id for id in ids if is_id(id)]
        players = (
            [self._remember(player, started) for player in await self.store.load(valid)] if valid else []
        )
        return {player.id: player for player in players if not player.revoked}

    async def holder_of(self, key: Credential) -> StoredPlayer | None:
        player = await self.active(key.subject)
        if player is not None and not hmac.compare_digest(player.key_hash, key.hash):
            # Another replica may just have given it a new key.
            player = (await self.read_active([key.subject])).get(key.subject)
        return player if player is not None and hmac.compare_digest(player.key_hash, key.hash) else None

    async def delete_old_guests(self) -> None:
        await self.store.delete_guests(GUEST_DAYS * 24 * 3600 * 1000, limit=10_000)

    def _remember(self, player: StoredPlayer, read_at: float) -> StoredPlayer:
        """Keeps the newer of two readings, so that a slow read cannot undo a revocation."""
        if len(self._cache) >= MAX_CACHED:
            self._cache.clear()
        known = self._cache.get(player.id)
        if known is None or (known[1] <= read_at and not known[0].revoked):
            self._cache[player.id] = player, read_at
        return self._cache[player.id][0]
