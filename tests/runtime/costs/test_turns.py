import asyncio
from collections import Counter

from arbiter.runtime.costs.turns import Turns
from tests.runtime.simulation import simulated


async def work(turns, account, seconds, done):
    await turns.take(account)
    await asyncio.sleep(seconds)
    turns.charge(account, seconds)
    turns.release()
    done.append(account)


@simulated
async def test_a_newcomer_waits_for_one_job_and_not_for_anothers_backlog(world):
    turns, done = Turns(1), []
    backlog = asyncio.gather(*[work(turns, "ann", 1, done) for _ in range(50)])
    await asyncio.sleep(10.5)
    await work(turns, "bo", 1, done)
    assert done.index("bo") == 11
    await backlog


@simulated
async def test_short_jobs_one_after_another_get_as_much_time_as_a_backlog_of_long_ones(world):
    turns, done = Turns(1), []
    backlog = asyncio.gather(*[work(turns, "ann", 1, done) for _ in range(50)])
    for _ in range(80):
        await work(turns, "bo", 0.125, done)
    assert Counter(done)["ann"] in (10, 11)
    await backlog


@simulated
async def test_a_waiter_that_is_cancelled_at_any_moment_leaves_no_place_taken(world):
    for passes in range(6):
        turns = Turns(1)
        await turns.take("ann")
        waiter = asyncio.create_task(turns.take("bo"))
        await asyncio.sleep(0)
        turns.release()
        for _ in range(passes):
            await asyncio.sleep(0)
        if not waiter.cancel():
            turns.release()
        await asyncio.wait_for(turns.take("cy"), 1)
        assert turns.waiting == 0
