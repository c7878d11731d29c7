"""Callers who each move by unary calls, on a store whose commit takes at most 2 ms of the fake clock."""

import asyncio

import pytest

from tests.runtime.simulation import simulated

COMMITS = "arbiter_commit_duration_seconds_count"


async def play(world, callers, moves_each=20):
    """The moves that shared a commit on average, and the longest that a move took, in milliseconds."""
    arbiter, now, waits = await world.start(), asyncio.get_running_loop().time, []
    arbiter.database.commit_seconds = 0

    async def keep_moving(match_id, tokens):
        for turn in range(moves_each):
            await asyncio.sleep(world.rng.uniform(0, 0.02))
            began, action = now(), {"move": "MOVE_PASS" if turn % 2 else "MOVE_DRAW"}
            await arbiter.SubmitAction(
                tokens[turn // 2 % 2], matchId=match_id, decision=turn + 1, action=action
            )
            waits.append(1000 * (now() - began))

    matches = [await arbiter.create() for _ in range(callers)]
    before = arbiter.metric(COMMITS)
    await asyncio.gather(*[keep_moving(*match) for match in matches])
    return len(waits) / (arbiter.metric(COMMITS) - before), max(waits)


@pytest.mark.parametrize(("callers", "most_ms"), [(1, 2), (4, 4)])
@simulated
async def test_a_few_callers_wait_only_for_the_commit_under_way_and_their_own(world, callers, most_ms):
    _, longest_ms = await play(world, callers)
    assert longest_ms <= most_ms


@simulated
async def test_many_callers_share_their_commits_and_none_waits_long(world):
    moves_a_commit, longest_ms = await play(world, callers=40)
    # Only about three arrive while one commit runs.
    assert moves_a_commit > 6 and longest_ms < 20
