import asyncio

from tests.replicas.fleet import Fleet
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import Client


async def test_a_call_is_answered_beside_over_a_thousand_streams_on_its_channel(tmp_path, store_url):
    with Fleet(tmp_path, store_url, count=1) as fleet:
        async with Client(fleet.address) as client:
            (match_id, _), held = await client.create(KEY), []
            # In steps, since a busy machine would take a whole burst for a replica that is down.
            for _ in range(11):
                watches = [client.WatchMatch(KEY, matchId=match_id) for _ in range(100)]
                await asyncio.gather(*(watch.read() for watch in watches))
                held += watches
            assert (await client.view(match_id)).decision == 1
            assert fleet.replicas[0].metric("arbiter_open_streams") == len(held)
