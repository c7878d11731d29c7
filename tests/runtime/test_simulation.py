"""Seeded runs with failed commits, lost replies, repeats, reconnects and crashes."""

import asyncio
import uuid
from contextlib import aclosing

import pytest

from arbiter.core.refusal import Code, Refusal
from arbiter.match.inputs import dump_input
from arbiter.match.record import verify
from arbiter.wire.record import read_record
from tests.runtime.simulation import simulated, stall


class Cluster:
    """Sends each call to any replica, until it is answered."""

    def __init__(self, world, count):
        self.world, self.rng, self.count = world, world.rng, count
        self.live = []
        self.failures = 0

    async def add(self):
        replica = await self.world.start(shared=self.count > 1, poll_seconds=0.25)
        replica.database.failure_rate = 0.02
        self.live.append(replica)

    async def any(self):
        while not self.live:
            await asyncio.sleep(0.1)
        return self.rng.choice(self.live)

    async def call(self, name, token="", **fields):
        while True:
            try:
                # Some callers hang up early, and one on a crashed replica hears nothing.
                async with asyncio.timeout(self.rng.choice([0.002, 1, 1, 1, 1])):
                    reply = await getattr(await self.any(), name)(token, **fields)
                if self.rng.random() > 0.1:
                    return reply
            except TimeoutError:
                pass
            except Refusal as refusal:
                if refusal.reason.code is not Code.UNAVAILABLE:
                    raise
                self.failures += 1
                await asyncio.sleep(0.05)

    async def make_trouble(self):
        while True:
            await asyncio.sleep(self.rng.uniform(0.3, 3))
            if self.rng.random() < 0.3:
                stall(2)
            else:
                await self.live.pop(self.rng.randrange(len(self.live))).crash()
                await self.add()

    async def check_memory_never_leads_the_store(self):
        while True:
            await asyncio.sleep(0.03)
            for match in [match for replica in self.live for match in replica.replica.cache.by_id.values()]:
                held = [dump_input(entry, match.game) for entry in match.referee.inputs]
                assert held == self.world.stored_inputs(match.id)[: len(held)]


async def watch(cluster, match_id):
    seen = []
    while True:
        updates = (await cluster.any()).WatchMatch(matchId=match_id, afterRevision=len(seen))
        try:
            async with aclosing(updates), asyncio.timeout(cluster.rng.uniform(0.01, 1)):
                async for update in updates:
                    seen += update.events
            return seen
        except TimeoutError:
            pass
        except Refusal as refusal:
            assert refusal.reason.code is Code.UNAVAILABLE
            await asyncio.sleep(0.05)


async def play(cluster, match_id, token, acknowledged):
    while not (view := (await cluster.call("GetMatch", token, matchId=match_id)).view).HasField("result"):
        if view.seat not in view.to_act:
            await asyncio.sleep(0.03)
            continue
        await asyncio.sleep(0.4 if cluster.rng.random() < 0.05 else 0)
        move = view.color_clash.legal_moves[0]
        try:
            await cluster.call(
                "SubmitAction", token, matchId=match_id, decision=view.decision, action={"move": move}
            )
            acknowledged.add((view.seat, view.decision, move))
        except Refusal as refusal:
            assert refusal.reason.name in ("STALE_DECISION", "MATCH_OVER", "SEAT_HAS_LEFT")


async def run_match(cluster, number):
    created = await cluster.call(
        "CreateMatch",
        colorClash={},
        seats=[{}, {}, {"houseBot": "strategist"}],
        clock={"decisionMs": 300},
        seed=str(cluster.rng.random()),
        requestId=str(uuid.UUID(int=number)),
    )
    match_id, acknowledged = created.match.id, set()
    players = [play(cluster, match_id, token, acknowledged) for token in created.seat_tokens[:2]]
    seen, *_ = await asyncio.gather(watch(cluster, match_id), *players)
    record = (await cluster.call("GetRecord", matchId=match_id)).record
    referee = verify(read_record(record))
    acts = [entry.act for entry in record.inputs if entry.HasField("act") and entry.act.seat < 2]
    # A refusal is final too: what was refused is never in the record.
    assert sorted((act.seat, act.decision, act.action.move) for act in acts) == sorted(acknowledged)
    assert [event.revision for event in seen] == list(range(1, len(referee.events) + 1))
    assert not [gone for gone in referee.departures if gone.cause != "timeout"]
    return record


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("replicas", [1, 2])
@simulated
async def test_no_fault_loses_repeats_or_forks_an_action(world, replicas, seed):
    cluster = Cluster(world, replicas)
    for _ in range(replicas):
        await cluster.add()
    async with asyncio.TaskGroup() as group:
        background = [
            group.create_task(work)
            for work in (cluster.make_trouble(), cluster.check_memory_never_leads_the_store())
        ]
        records = await asyncio.gather(*[run_match(cluster, number) for number in range(5)])
        for task in background:
            task.cancel()
    assert cluster.failures
    assert any(entry.HasField("restart_clock") for record in records for entry in record.inputs)

    for replica in world.replicas:
        await replica.crash()
    last = await world.start()
    assert [match.HasField("result") for match in (await last.ListMatches()).matches] == [True] * 5
    assert not last.replica.cache.by_id
