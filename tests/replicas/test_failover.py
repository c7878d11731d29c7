"""A real standby is promoted under two running replicas, while matches are being played on both."""

import asyncio
from contextlib import AsyncExitStack, aclosing
from types import SimpleNamespace

import pytest

import arbiter_client
from tests.load import Load, results_of
from tests.postgres import Cluster, query
from tests.servers import eventually, refused, serving

MATCHES = 8


@pytest.fixture
async def pair():
    async with AsyncExitStack() as stack:
        primary = stack.enter_context(Cluster())
        standby = stack.enter_context(Cluster(primary=primary))
        url = primary.url().replace(f":{primary.port}/", f":{primary.port},127.0.0.1:{standby.port}/")
        servers = [await stack.enter_async_context(serving(url)) for _ in range(2)]
        yield SimpleNamespace(primary=primary, standby=standby, servers=servers)


async def fail_over(pair):
    await asyncio.to_thread(pair.primary.crash)
    await asyncio.to_thread(pair.standby.promote)
    for server in pair.servers:
        await eventually(lambda server=server: answers(server))


async def answers(server):
    [answer] = await asyncio.gather(server.CreatePlayer(), return_exceptions=True)
    return not isinstance(answer, Exception)


async def stop_replication(pair):
    """The standby has all that was committed until now, and gets no more."""
    [(place,)] = query(pair.primary.url(), "SELECT pg_current_wal_lsn()")
    standby = pair.standby.url()
    await eventually(lambda: query(standby, "SELECT 1 WHERE pg_last_wal_receive_lsn() >= %s", place))
    pair.standby.configure("primary_conninfo", "")
    await eventually(lambda: not query(standby, "SELECT 1 FROM pg_stat_wal_receiver"))


async def start_loads(pair, tasks):
    loads = [Load(seed, endless=True) for seed in range(2)]
    for load, server in zip(loads, pair.servers, strict=True):
        await load.top_up(server, MATCHES, hands=5)
        tasks.create_task(load.play(server))
    await moves_on_each(loads)
    return loads


async def moves_on_each(loads):
    targets = [load.acknowledged + 3 * MATCHES for load in loads]
    await eventually(lambda: all(load.acknowledged >= n for load, n in zip(loads, targets, strict=True)))


async def stop_loads(pair, loads):
    """Once each has shown that it plays on."""
    await moves_on_each(loads)
    for load, server in zip(loads, pair.servers, strict=True):
        await load.abort(server)


def losses(pair, lost):
    return sum(server.metric("arbiter_store_losses_total", lost=lost) for server in pair.servers)


async def test_promoting_a_synchronous_standby_loses_no_move_and_no_result(pair):
    pair.primary.configure("synchronous_standby_names", "*")
    in_step = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
    await eventually(lambda: query(pair.primary.url(), in_step))
    first, second = pair.servers
    early, _ = await first.create()
    await first.AbortMatch(matchId=early)

    async def follow():
        ids = []
        async with arbiter_client.Client(second.address) as client, aclosing(client.watch_results()) as feed:
            while len(ids) < 1 + 2 * MATCHES:
                ids += [match.id for match in (await anext(feed)).matches]
        return ids

    async with asyncio.TaskGroup() as tasks:
        following = tasks.create_task(follow())
        loads = await start_loads(pair, tasks)
        await fail_over(pair)
        await stop_loads(pair, loads)
    for load in loads:
        await load.check_finished(first)
        assert not load.lost
    assert sorted(following.result()) == sorted([early, *loads[0].created, *loads[1].created])
    assert losses(pair, "match") == losses(pair, "inputs") == 0


async def test_promoting_an_asynchronous_standby_loses_only_the_last_commits_and_mixes_no_matches(pair):
    first, second = pair.servers
    rewound, rewound_tokens = await first.create()
    reopened, [token, _] = await first.create(seats=[{}, {"houseBot": "random"}], seed="failover")
    async with asyncio.TaskGroup() as tasks:
        loads = await start_loads(pair, tasks)
        replicated = {
            (id, decision) for load in loads for id, moves in load.moves.items() for decision in moves
        }
        await stop_replication(pair)
        await moves_on_each(loads)

        # All of this is lost. A sequence is logged 32 numbers ahead, so it takes more matches to reuse one.
        doomed = Load(2)
        await doomed.top_up(second, 60)
        await first.move(rewound, rewound_tokens)
        watch = first.WatchMatch(matchId=rewound)
        seen = (await watch.read()).view
        await first.Resign(token, matchId=reopened)
        feed = first.WatchResults()
        results = await feed.read()
        while reopened not in [match.id for match in results.matches]:
            results = await feed.read()
        await fail_over(pair)
        await stop_loads(pair, loads)
        fresh = Load(3)
        await fresh.top_up(second, 60)
        await doomed.play(second)
        for id in fresh.created:
            await second.AbortMatch(matchId=id)
            assert len((await second.GetRecord(matchId=id)).record.inputs) == 1, "it holds another's move"

    assert (doomed.acknowledged, doomed.tokens, set(doomed.refusals)) == (0, {}, {"MATCH_NOT_FOUND"})
    with refused("MATCH_NOT_FOUND", "NOT_FOUND"):
        await second.view(doomed.created[-1])

    with refused("MATCH_REWOUND", "ABORTED"):
        await watch.read()
    assert (await first.view(rewound)).revision < seen.revision
    await first.move(rewound, rewound_tokens)
    assert losses(pair, "match") == 60 and losses(pair, "inputs") > 0

    # The match whose end was lost has a driver again, or its house bot would never move.
    async def house_bot_has_moved():
        view = await first.view(reopened, token)
        if 0 in view.to_act:
            await first.move(reopened, [token, ""])
        return any(
            entry.line.startswith("act 1") for entry in (await first.replica.store.load([reopened]))[0][1]
        )

    await eventually(house_bot_has_moved)

    for load, server in zip(loads, reversed(pair.servers), strict=True):
        await load.check_finished(server)
        assert load.lost and not load.lost & replicated
    with refused("CURSOR_UNDONE"):
        await second.WatchResults(afterCursor=results.cursor).read()
    ended = [*fresh.created, *loads[0].created, *loads[1].created]
    assert sorted(await results_of(second, len(ended))) == sorted(ended)
    assert not any(server.metric("arbiter_matches_set_aside_total") for server in pair.servers)
