"""Deletes what the server no longer keeps: old guests, tallies and, with a retention time, old matches."""

import asyncio
from contextlib import suppress
from typing import Final, Protocol

from arbiter.runtime.players.registry import Players
from arbiter.store.database import StoreError
from arbiter.store.matches import MatchStore

_DELETE_AT_ONCE: Final = 200
_FOLD_SECONDS: Final = 2.0


class Expiring(Protocol):
    async def delete_ended(self, age_ms: int, limit: int, /) -> int: ...


async def delete_old_guests(players: Players) -> None:
    while True:
        await asyncio.sleep(60)
        with suppress(StoreError):
            await players.delete_old_guests()


async def fold_tallies(store: MatchStore) -> None:
    while True:
        await asyncio.sleep(_FOLD_SECONDS)
        with suppress(StoreError):
            if store.has_tallies:
                await store.fold_tallies()


async def delete_ended(store: Expiring, retention_seconds: float) -> None:
    while True:
        await asyncio.sleep(min(60, max(1, retention_seconds)))
        with suppress(StoreError):
            # In small transactions, so that moves get their turn in between.
            while await store.delete_ended(int(retention_seconds * 1000), _DELETE_AT_ONCE):
                await asyncio.sleep(0.01)


async def delete_unused_setups(store: MatchStore, retention_seconds: float) -> None:
    """A sweep may read every match, so it is rare."""
    while True:
        await asyncio.sleep(min(3600, max(1, retention_seconds)))
        with suppress(StoreError):
            await store.delete_unused_setups()
