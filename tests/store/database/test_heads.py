"""A replica writes from memory, after the store has gone back as it does in a failover."""

import pytest

from arbiter.store.database.heads import Loss
from arbiter.store.rows import Grant, Summary
from arbiter.store.tournaments import NewTournament, Progress, TournamentStore
from tests.store.filling import SETUP, append, create, extend, lines, run


@pytest.fixture
def url(postgres_url):
    return postgres_url


async def lose(database, table):
    await run(database, f"TRUNCATE {table} RESTART IDENTITY")


async def number_reused(database, store):
    """The new match even has an input at the same place, stored at the same time."""
    await create(store, "m")
    [head] = await extend(store, "m")
    await lose(database, "matches")
    await create(store, "other")
    return head, "other", Loss.MATCH


async def number_reused_before_any_input(database, store):
    [head] = await create(store, "m")
    await lose(database, "matches")
    await create(store, "other")
    return head, "other", Loss.MATCH


async def last_input_lost(database, store):
    await create(store, "m")
    await extend(store, "m")
    [head] = await extend(store, "m")
    await run(database, "DELETE FROM inputs WHERE position = 1")
    return head, "m", Loss.INPUTS


async def last_input_replaced(database, store):
    head, *rest = await last_input_lost(database, store)
    await run(database, "SELECT pg_sleep(0.002)")
    await extend(store, "m", line="another replica's")
    return head, *rest


@pytest.fixture(params=[number_reused, number_reused_before_any_input, last_input_lost, last_input_replaced])
async def stale(request, database, store):
    """A head that the store no longer holds, the match that has its number now, and what was lost."""
    return await request.param(database, store)


async def test_nothing_is_stored_or_read_for_a_head_that_the_store_does_not_hold(database, store, stale):
    head, holder, loss = stale
    before = await store.load([holder])
    [bystander] = await create(store, "bystander")
    receipt = await append(
        store,
        (head, "stale"),
        (bystander, "fine"),
        grants={"m": Grant("hash", 0, "ann")},
        summaries=[Summary(head, "finished", "", "won")],
    )
    assert receipt.conflicts == {"m"} and await lines(store, "bystander") == ["fine"]
    [(match, inputs)], [(old_match, old_inputs)] = await store.load([holder]), before
    assert (match._replace(age_ms=0), len(inputs)) == (old_match._replace(age_ms=0), len(old_inputs))
    assert await store.ids_of_player("ann") == (await store.results(None, 9)).matches == []
    assert await store.inputs_after([head]) == {head: loss}


async def test_a_stale_input_is_told_from_one_for_the_match_that_has_its_number(database, store):
    head, _, _ = await number_reused_before_any_input(database, store)
    assert (await append(store, (head, "stale"), (("other", *head[1:]), "own"))).conflicts == {"m"}
    assert await lines(store, "other") == ["own"]
    await store.add_tokens("m", {"stale": 0})
    assert await store.tokens("other") == {}


async def new_cup(tournaments, id):
    row = await tournaments.create(NewTournament(id, None, "", "digest", "", "", ""), SETUP, 9)
    return row, await tournaments.version(id)


async def test_a_tournament_saves_no_result_of_a_match_that_the_store_does_not_hold(database, stale):
    tournaments = TournamentStore(database)
    cup, version = await new_cup(tournaments, "cup")
    assert not await tournaments.save(cup, Progress(version, [stale[0]]))
    assert await tournaments.save(cup, Progress(version))


async def test_a_lost_tournament_neither_writes_nor_reads_the_one_that_has_its_number(database):
    tournaments, fixtures = TournamentStore(database), [(0, 0, "[0, 1]", "request")]
    lost, version = await new_cup(tournaments, "lost")
    await lose(database, "tournaments")
    other, same = await new_cup(tournaments, "other")
    assert (other.number, same) == (lost.number, version)
    assert not await tournaments.save(lost, Progress(version, fixtures=fixtures))
    assert await tournaments.save(other, Progress(version, fixtures=fixtures))
    assert await tournaments.uncounted("lost") == []
