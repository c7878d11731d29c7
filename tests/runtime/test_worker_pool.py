import asyncio
import errno
import os
from contextlib import closing
from multiprocessing.context import SpawnProcess

import pytest

from arbiter.runtime import worker_pool
from arbiter.runtime.driving import house
from arbiter.runtime.worker_pool import WorkerPool
from tests.servers import OPERATOR_KEY, eventually, refused

SEARCH_FIRST = [{"houseBot": "search"}, {}]


async def test_a_job_that_kills_its_worker_fails_as_a_shortage_and_the_next_job_runs(monkeypatch):
    monkeypatch.setattr(worker_pool, "ATTEMPTS", 2)
    with closing(WorkerPool(1)) as workers:
        with pytest.raises(OSError, match="no worker"):
            await workers.run(os._exit, 1)
        assert await workers.run(abs, -1) == 1


async def test_a_house_bots_jobs_end_with_their_matches(start_server, monkeypatch):
    server = await start_server(operator_keys={OPERATOR_KEY: ""}, guests=True)
    jobs = []

    def endless(*job):
        jobs.append(asyncio.get_running_loop().create_future())
        return jobs[-1]

    monkeypatch.setattr(server.replica.workers, "_submit", endless)
    key = (await server.CreateGuest()).key
    tables = [await server.CreateTable(key, colorClash={}, seats=SEARCH_FIRST) for _ in range(20)]
    await eventually(lambda: server.metric("arbiter_worker_queue") + len(jobs) == 20)
    for table in tables:
        await server.Resign(key, matchId=table.match.id)
    assert server.metric("arbiter_worker_queue") == 0 and len(jobs) <= worker_pool.MAX_WORKERS


async def test_with_no_descriptor_for_a_worker_no_seat_forfeits_and_calls_are_unavailable(
    server, monkeypatch
):
    def no_descriptor(_):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    monkeypatch.setattr(house, "SHORTAGE_SECONDS", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(SpawnProcess, "start", no_descriptor)
        match_id, _ = await server.create(seats=SEARCH_FIRST)
        line_up = {"cards": [{"cardId": (await server.ListCatalog()).cards[0].id, "level": 1}]}
        with refused("OUT_OF_RESOURCES", "UNAVAILABLE"):
            await server.EstimateOdds(a=line_up, b=line_up, battles=1)
        assert (await server.view(match_id)).decision == 1

    async def has_moved():
        return (await server.view(match_id)).decision > 1

    await eventually(has_moved, 90)
    assert not (await server.view(match_id)).HasField("result")
