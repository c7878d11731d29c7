import asyncio

import pytest

from arbiter.runtime.commit_delay import MAX_STEPS, STEP_SECONDS, CommitDelay
from tests.runtime.simulation import simulated


async def crowd_of(matches, waiting):
    crowd = CommitDelay()
    for number in range(matches):
        crowd.note_call(number)
    await crowd.gather()
    for number in range(waiting):
        crowd.note_call(number)
    return crowd


async def seconds_to_gather(crowd):
    clock = asyncio.get_running_loop().time
    began = clock()
    await crowd.gather()
    return clock() - began


@pytest.mark.parametrize(("matches", "waiting"), [(50, 1), (6, 2), (50, 25)])
@simulated
async def test_a_lone_call_a_few_callers_and_a_full_house_do_not_wait(world, matches, waiting):
    assert await seconds_to_gather(await crowd_of(matches, waiting)) == 0


@simulated
async def test_a_crowd_waits_until_enough_have_called_but_never_long(world):
    assert await seconds_to_gather(await crowd_of(50, 2)) == pytest.approx(MAX_STEPS * STEP_SECONDS)
    crowd = await crowd_of(50, 2)
    for number in range(2, 25):
        asyncio.get_running_loop().call_later(1.5 * STEP_SECONDS, crowd.note_call, number)
    assert await seconds_to_gather(crowd) == pytest.approx(2 * STEP_SECONDS)
