import asyncio

from arbiter.v1.bot_service_pb2 import PlayAction, PlayRequest
from arbiter_client._outbox import Outbox


async def batches_of(items):
    outbox, batches = Outbox(), []
    for item in items:
        outbox.put(item)
    while sum(len(batch.actions) for batch in batches) < len(items):
        batches.append(PlayRequest.FromString(await outbox.next_batch()))
        outbox.settle(batches[-1].batch_id)
    assert [action for batch in batches for action in batch.actions] == items
    return batches


async def test_a_batch_holds_at_most_1024_items():
    batches = await batches_of([PlayAction(decision=number) for number in range(2049)])
    assert [len(batch.actions) for batch in batches] == [1024, 1024, 1]


async def test_a_batch_holds_at_most_a_mebibyte():
    batches = await batches_of([PlayAction(decision=number, match_id="x" * 60_000) for number in range(50)])
    assert max(batch.ByteSize() for batch in batches) <= 1 << 20


async def test_a_lone_item_goes_at_once_and_others_gather_until_it_is_settled():
    outbox = Outbox()
    outbox.put(PlayAction())
    last = PlayRequest.FromString(await outbox.next_batch())
    second = asyncio.create_task(outbox.next_batch())
    for _ in range(5):
        outbox.put(PlayAction())
        await asyncio.sleep(0)
    assert not second.done()
    outbox.settle(last.batch_id)
    assert len(PlayRequest.FromString(await second).actions) == 5
