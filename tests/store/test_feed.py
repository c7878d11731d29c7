import asyncio
import threading

import pytest

from arbiter.store.commit import commit
from arbiter.store.feed import Cursor, Gap, publish
from arbiter.store.rows import Batch, Summary
from tests.postgres import query
from tests.servers import eventually
from tests.store.filling import MINUTE, append, create, end, extend


async def read(store, after=None, size=99):
    page = await store.results(after, size)
    return [match.id for match in page.matches], page.cursor


async def test_matches_come_in_the_order_that_they_ended_a_page_at_a_time(store):
    await create(store, *"abcd")
    _, start = await read(store)
    for id in "cab":
        await end(store, id)
    first, cursor = await read(store, start, 2)
    rest, cursor = await read(store, cursor)
    assert (first, rest, await read(store, cursor)) == (["c", "a"], ["b"], ([], cursor))


async def test_a_match_whose_end_racing_replicas_all_store_comes_once(store):
    ids = [f"m{n:02}" for n in range(30)]
    await create(store, *ids)
    summaries = [Summary(head, "finished", "", "won") for head in await extend(store, *ids)]
    await asyncio.gather(
        *(append(store, summaries=summaries[n::step]) for step in (1, 2, 3) for n in range(2))
    )
    assert sorted((await read(store))[0]) == ids


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
async def test_a_commit_that_is_slow_to_finish_is_not_overtaken(url, database, store):
    await create(store, "slow", "quick")
    [head], placed, finish = await extend(store, "slow"), threading.Event(), threading.Event()

    def end_slowly(sql):
        sql.last = lambda: sql
        commit(sql, Batch("a", summaries=[Summary(head, "finished", "", "won")]))
        publish(sql, ["slow"])
        sql.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        placed.set()
        finish.wait(30)

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(database.write(end_slowly))
        await eventually(placed.is_set)
        quick = tasks.create_task(end(store, "quick"))
        waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        await eventually(lambda: quick.done() or query(url, waiting))
        seen, cursor = await read(store)
        finish.set()
    assert seen + (await read(store, cursor))[0] == ["slow", "quick"]


async def test_a_cursor_expires_only_when_retention_deletes_a_result_that_it_has_not_seen(store):
    await create(store, *"abc")
    cursors = [(await read(store))[1]]
    for id in "abc":
        await end(store, id)
        await asyncio.sleep(0.002)
        cursors.append((await read(store))[1])
    assert await store.delete_ended(-MINUTE, 2) == 2
    assert [await store.results(cursor, 9) for cursor in cursors[:2]] == [Gap.EXPIRED] * 2
    assert (await read(store, cursors[2]))[0] == (await read(store))[0] == ["c"]
    await store.delete_ended(-MINUTE, 2)
    await create(store, "d")
    await end(store, "d")
    assert (await read(store, cursors[3]))[0] == ["d"]


async def test_a_cursor_for_a_result_that_the_store_does_not_have_is_undone(store):
    assert await store.results(Cursor(1, 1), 9) is Gap.UNDONE
    await create(store, "m")
    await end(store, "m")
    _, cursor = await read(store)
    for other in cursor._replace(position=cursor.position + 1), cursor._replace(ended_ms=cursor.ended_ms - 1):
        assert await store.results(other, 9) is Gap.UNDONE
