import asyncio

from arbiter.store.players import PlayerStore
from tests.store.filling import MINUTE, run


async def test_a_repeated_request_keeps_its_player_and_takes_the_new_key(database):
    players = PlayerStore(database)
    racing = await asyncio.gather(*(players.create(f"p{n}", "ann", "old", False, "r") for n in range(3)))
    again = await players.create("other", "ann", "new", False, "r")
    assert {player.id for player in racing} == {again.id}
    assert await players.create("other", "bo", "newer", False, "r") is None
    assert await players.load([again.id, "other"]) == [racing[0]._replace(key_hash="new")]


async def test_revocation_is_stored(database):
    players = PlayerStore(database)
    await players.create("p", "ann", "key", False, None)
    assert (await players.revoke("p")).revoked and (await players.load(["p"]))[0].revoked
    assert await players.revoke("nobody") is None


async def test_guests_are_not_listed_and_only_old_guests_are_deleted(database):
    players = PlayerStore(database)
    for id, guest in ("ann", False), ("bo", False), ("old", True):
        await players.create(id, id, "key", guest, None)
    await run(database, "UPDATE players SET created_ms = created_ms - ?", 10 * MINUTE)
    await players.create("new", "new", "key", True, None)
    await players.delete_guests(5 * MINUTE, limit=10)
    assert [player.id for player in await players.page(10**18, 10)] == ["bo", "ann"]
    assert [player.id for player in await players.load(["old", "new"])] == ["new"]
