import asyncio

import pytest

from arbiter.runtime.matches.commit_delay import MAX_STEPS, STEP_SECONDS, CommitDelay
from tests.runtime.simulation import simulated


async def delay_after(matches, waiting):
    delay = CommitDelay()
    for number in range(matches):
        delay.note_call(number)
    await delay.wait()
    for number in range(waiting):
        delay.note_call(number)
    return delay


async def seconds_waited(delay):
    clock = asyncio.get_running_loop().time
    began = clock()
    await delay.wait()
    return clock() - began


@pytest.mark.parametrize(("matches", "waiting"), [(50, 1), (6, 2), (50, 25)])
@simulated
async def test_a_lone_call_a_few_callers_and_a_full_house_do_not_wait(world, matches, waiting):
    assert await seconds_waited(await delay_after(matches, waiting)) == 0


@simulated
async def test_many_callers_wait_until_enough_have_called_but_never_long(world):
    assert await seconds_waited(await delay_after(50, 2)) == pytest.approx(MAX_STEPS * STEP_SECONDS)
    delay = await delay_after(50, 2)
    for number in range(2, 25):
        asyncio.get_running_loop().call_later(1.5 * STEP_SECONDS, delay.note_call, number)
    assert await seconds_waited(delay) == pytest.approx(2 * STEP_SECONDS)
