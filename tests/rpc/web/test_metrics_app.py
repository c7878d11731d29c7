from types import SimpleNamespace

from arbiter.rpc.listening import ServerTls
from arbiter.store.database import StoreError
from tests.certificates import self_signed
from tests.rpc.web.callers import ANY_PORT, fetch
from tests.servers import NO_POLLS


async def get(server, path):
    return await fetch(SimpleNamespace(addresses={"web": server.addresses["metrics"]}), path)


async def test_the_probes_follow_the_store_and_need_no_tls(start_server, tmp_path):
    server = await start_server(
        metrics=ANY_PORT, tls=ServerTls(*self_signed(tmp_path, "server")), policy=NO_POLLS
    )
    assert [(await get(server, path)).status for path in ("/readyz", "/livez")] == [200, 200]
    server.replica.health.failed(StoreError("the disk is away"))
    assert [(await get(server, path)).status for path in ("/readyz?verbose", "/livez")] == [503, 200]


async def test_any_other_path_gives_the_metrics(start_server):
    server = await start_server(metrics=ANY_PORT)
    for path in "/metrics", "/":
        assert b"arbiter_calls_total" in (await get(server, path)).body
