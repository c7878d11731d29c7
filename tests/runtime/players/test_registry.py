"""The server's copy of a player, when reads and writes of the store overlap."""

import asyncio
from contextlib import suppress

import pytest

from arbiter.core.credentials import Credential
from arbiter.core.refusal import Refusal
from arbiter.runtime.players.registry import Players
from arbiter.store.players import PlayerStore


@pytest.fixture
async def players(database):
    players = Players(PlayerStore(database), database.shared)
    # All in one instant, as a coarse clock may see it.
    players._now = lambda: 0.0
    return players


async def held_up(store, name, call):
    """Runs `call` until the store has done its part. Gives its task, and what lets the store answer."""
    real, done, answer = getattr(store, name), asyncio.Event(), asyncio.Event()

    async def slow(*arguments):
        delattr(store, name)
        result = await real(*arguments)
        done.set()
        await answer.wait()
        return result

    setattr(store, name, slow)
    task = asyncio.create_task(call)
    await done.wait()
    return task, answer.set


async def test_a_slow_read_does_not_undo_a_revocation(players):
    ann, _ = await players.create("ann")
    reading, answer = await held_up(players.store, "load", players.read_active([ann.id]))
    await players.revoke(ann.id)
    answer()
    assert await reading == {} and not players.was_active(ann.id)


async def test_a_write_that_changes_nothing_costs_a_slow_read_no_player(players):
    ann, _ = await players.create("ann")
    reading, answer = await held_up(players.store, "load", players.read_active([ann.id]))
    with pytest.raises(Refusal, match="no key with this id"):
        await players.revoke_key(ann.id, "mistyped")
    answer()
    assert list(await reading) == [ann.id]


async def test_a_repeated_creation_replaces_the_first_key_though_its_caller_hangs_up(players):
    ann, key = await players.create("ann", request="1")
    assert players.had_key(ann.id, Credential.parse(key).hash)
    repeating, answer = await held_up(players.store, "create", players.create("ann", request="1"))
    repeating.cancel()
    with suppress(asyncio.CancelledError):
        await repeating
    answer()
    await asyncio.sleep(0.01)
    assert not players.had_key(ann.id, Credential.parse(key).hash)
