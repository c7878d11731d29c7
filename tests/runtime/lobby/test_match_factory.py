import asyncio
import gc

import pytest

from arbiter.core.refusal import Refusal
from arbiter.runtime.limits import Limits
from tests.runtime.simulation import simulated


@simulated
async def test_a_caller_that_hangs_up_on_a_slow_store_cannot_pass_the_limit_on_matches(world):
    arbiter = await world.start(limits=Limits(live_matches=2))
    arbiter.database.commit_seconds = 0.5
    for _ in range(2):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(arbiter.create(), 0.1)
    with pytest.raises(Refusal, match="live_matches"):
        await arbiter.create()
    await arbiter.replica.sequencer.flush()
    assert arbiter.metric("arbiter_live_matches") == 2


@simulated
async def test_a_creation_that_fails_after_its_caller_hung_up_frees_its_place_quietly(world, caplog):
    arbiter = await world.start(limits=Limits(live_matches=1))
    arbiter.database.down = True
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(arbiter.create(), 1e-6)
    await arbiter.replica.sequencer.flush()
    arbiter.database.down = False
    await arbiter.create()
    gc.collect()
    assert arbiter.metric("arbiter_live_matches") == 1
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []
