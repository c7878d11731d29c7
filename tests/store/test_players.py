import asyncio

from arbiter.store.players import NewPlayer, PlayerStore
from tests.store.filling import MINUTE, run


async def test_a_repeated_request_keeps_its_player_and_replaces_only_its_own_key(database):
    players = PlayerStore(database)
    ann = NewPlayer("other", "ann", "ann@example.com", request="r")
    racing = await asyncio.gather(*(players.create(ann._replace(id=f"p{n}"), "old") for n in range(3)))
    await players.add_key(racing[0].id, "issued", 0)
    again = await players.create(ann, "new")
    assert {player.id for player in racing} == {again.id}
    assert (await players.create(ann._replace(name="bo"), "newer")).name == "ann"
    assert {key.id for key in await players.live_keys(again.id)} == {"issued", "new"}


async def test_of_those_who_race_for_an_external_id_one_gets_it(database):
    players = PlayerStore(database)
    racing = await asyncio.gather(*(players.create(NewPlayer(f"p{n}", "", "e"), "key") for n in range(4)))
    assert [player.id for player in racing if player] == [(await players.with_external_id("e")).id]


async def test_revocation_is_stored(database):
    players = PlayerStore(database)
    await players.create(NewPlayer("p", "ann"), "key")
    assert (await players.revoke("p")).revoked and (await players.load(["p"]))[0].revoked
    assert await players.revoke("nobody") is None


async def test_guests_are_not_listed_and_only_old_guests_are_deleted(database):
    players = PlayerStore(database)
    for id, guest in ("ann", False), ("bo", False), ("old", True):
        await players.create(NewPlayer(id, id, guest=guest), "key")
    await run(database, "UPDATE players SET created_ms = created_ms - ?", 10 * MINUTE)
    await players.create(NewPlayer("new", "new", guest=True), "key")
    await players.delete_guests(5 * MINUTE, limit=10)
    assert [player.id for player in await players.page(10**18, 10)] == ["bo", "ann"]
    assert [player.id for player in await players.load(["old", "new"])] == ["new"]
    assert await players.live_keys("old") == []
