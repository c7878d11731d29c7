import asyncio
import json
import random

import pytest

from arbiter.match.inputs import AbortCause
from arbiter.match.outcome import Result
from arbiter.match.rating import Rating, rate
from arbiter.store.database import StoreError
from arbiter.store.erasure import ErasureStore
from arbiter.store.leaderboards import TOP, Leaderboards
from arbiter.store.players import NewPlayer, PlayerStore
from arbiter.store.ratings import Pool, RatingStore
from arbiter.store.rows import Summary
from tests.store.filling import LAST, MINUTE, append, create, extend, run

FIRST_SEAT_WON = Result(0)
MAIN = Pool("game")


@pytest.fixture
async def ratings(database):
    for id in "abcd":
        await PlayerStore(database).create(NewPlayer(id, id.upper()), "hash")
    return RatingStore(database)


async def play(store, id, players, result=FIRST_SEAT_WON, rated=True, pool=""):
    terms = json.dumps({"seats": [["", "", player] for player in players]})
    await create(store, id, terms=terms, rated=rated, rating_pool=pool)
    if result:
        [head] = await extend(store, id)
        await append(store, summaries=[Summary(head, "finished", "", result.dump())])


async def board(database, pool=MAIN):
    page = await Leaderboards(database).below(pool, TOP, 10)
    return {row.place.player_id: row.rating for row in page.standings}


async def test_only_a_rated_match_that_has_a_result_counts_and_only_once(database, store, ratings):
    await play(store, "unrated", "cd", rated=False)
    await play(store, "live", "cd", None)
    await play(store, "aborted", "cd", Result(None, abort_cause=AbortCause.OPERATOR))
    await play(store, "won", "ab")
    assert await ratings.delay_ms() >= 0
    assert [await ratings.count(10) for _ in range(2)] == [["game"], []]
    assert await ratings.delay_ms() is None
    assert {id: rating.matches for id, rating in (await board(database)).items()} == {"a": 1, "b": 1}


async def test_racing_replicas_count_each_result_once_and_in_the_order_of_the_feed(database, store, ratings):
    rng, expected = random.Random(1), dict.fromkeys("abcd", Rating())
    for number in range(30):
        players = rng.sample("abcd", 2)
        await play(store, f"m{rng.random()}-{number}", players)
        expected.update(zip(players, rate(FIRST_SEAT_WON, [expected[id] for id in players]), strict=True))

    async def replica(at_once):
        counted = []
        while await ratings.delay_ms() is not None:
            counted += await ratings.count(at_once)
        return len(counted)

    assert sum(await asyncio.gather(*map(replica, [1, 2, 3, 5]))) == 30
    assert await board(database) == {id: pytest.approx(rating) for id, rating in expected.items()}


@pytest.mark.parametrize("committed", [False, True])
async def test_a_count_that_fails_before_or_after_its_commit_is_safe_to_repeat(
    database, store, ratings, committed
):
    class Failing:
        read = database.read

        async def write(self, work):
            def all_but_the_commit(sql):
                work(sql)
                sql.run("SELECT 1 FROM no_such_table")

            await database.write(work if committed else all_but_the_commit)
            raise StoreError("the reply was lost")

    await play(store, "won", "ab")
    with pytest.raises(StoreError):
        await RatingStore(Failing()).count(10)
    assert bool(await board(database)) == committed
    await ratings.count(10)
    assert [rating.matches for rating in (await board(database)).values()] == [1, 1]


async def test_retention_keeps_a_result_until_it_is_counted(database, store, ratings):
    await play(store, "won", "ab")
    assert await store.delete_ended(-MINUTE, 10) == 0
    await ratings.count(10)
    assert await store.delete_ended(-MINUTE, 10) == 1
    assert list(await board(database)) == ["a", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE matches SET terms = 'junk' WHERE number = 1",
        "UPDATE matches SET result = replace(result, '[0', '[1') WHERE number = 1",
        "UPDATE inputs SET line = 'lime' WHERE match_number = 1",
    ],
)
async def test_a_damaged_match_is_not_rated_and_holds_up_no_other(database, store, ratings, damage):
    await play(store, "damaged", "cd")
    await play(store, "won", "ab")
    await run(database, damage)
    await ratings.count(10)
    assert (list(await board(database)), await ratings.delay_ms()) == (["a", "b"], None)


async def test_a_deleted_players_rating_never_comes_back_even_in_a_race(database, store, ratings):
    for id in "bcd":
        await play(store, f"with {id}", ["a", id])
        await asyncio.gather(ratings.count(10), ErasureStore(database).begin(id, 0))
    await play(store, "late", "ab")
    await ratings.count(10)
    assert await run(database, "SELECT player_id, matches FROM ratings") == [("a", 4)]


async def test_a_revoked_player_stays_off_the_leaderboard_and_keeps_its_rating(database, store, ratings):
    await play(store, "before", "ab")
    await ratings.count(10)
    await PlayerStore(database).revoke("a")
    assert list(await board(database)) == ["b"]
    await play(store, "after", "ab")
    await ratings.count(10)
    a, b = [await Leaderboards(database).standing(MAIN, id) for id in "ab"]
    assert (a.place.rank, a.rating.matches, b.place.rank) == (0, 2, 1)


async def test_each_pool_starts_afresh_is_listed_and_is_reset_alone(database, store, ratings):
    for pool, players in ("", "ab"), ("spring", "ba"), ("autumn", "ab"), ("spring", "cd"):
        await play(store, pool + players, players, pool=pool)
    await ratings.count(10)
    assert [pool.name for pool in await Leaderboards(database).pools("game", LAST, 9)] == ["autumn", "spring"]
    main, spring = await board(database), await board(database, Pool("game", "spring"))
    assert spring == {"b": main["a"], "c": main["a"], "a": main["b"], "d": main["b"]}

    assert await ratings.reset(Pool("game", "spring"), "b") and not await ratings.reset(MAIN, "nobody")
    assert set(await board(database, Pool("game", "spring"))) == set("acd")
    assert await board(database) == await board(database, Pool("game", "autumn")) == main
