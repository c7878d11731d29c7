import asyncio

from tests.replicas.fleet import Fleet
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import Client


async def test_a_call_is_answered_beside_over_a_thousand_streams_on_its_channel(tmp_path, store_url):
    with Fleet(tmp_path, store_url, count=1) as fleet:
        async with Client(fleet.address) as client:
            match_id, _ = await client.create(KEY)
            watches = [client.WatchMatch(KEY, matchId=match_id) for _ in range(2000)]
            await asyncio.gather(*(watch.read() for watch in watches))
            assert (await client.view(match_id)).decision == 1
            assert "is DOWN" not in fleet.balancer_log()
