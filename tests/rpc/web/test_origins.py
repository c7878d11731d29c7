import pytest

from arbiter.rpc.web.origins import read_origin
from tests.rpc.web.callers import ANY_PORT, fetch, path_of
from tests.servers import OPERATOR_KEY

FRIEND = "https://cards.example"
CREATE = path_of("CreateMatch")
MATCH = b'{"colorClash": {}, "seats": [{}, {}]}'
JSON = {"content-type": "application/json"}


@pytest.fixture
async def server(start_server):
    return await start_server(web=ANY_PORT, cors_origins=(FRIEND,))


async def test_a_foreign_page_is_refused_before_its_call_runs(server):
    for origin in "https://other.example", "null", "http://127.0.0.1:1", f"{FRIEND}.other.example", "":
        for content_type in "application/json", "text/plain":
            reply = await fetch(server, CREATE, MATCH, {"origin": origin, "content-type": content_type})
            assert (reply.status, reply.reason) == (403, "FOREIGN_ORIGIN")
            assert "access-control-allow-origin" not in reply.headers
    assert not (await server.ListMatches()).matches


async def test_the_servers_own_pages_and_listed_origins_may_call(server):
    assert (
        await fetch(server, CREATE, MATCH, JSON | {"origin": f"http://{server.addresses['web']}"})
    ).status == 200
    for body, status in (MATCH, 200), (b"{", 400):
        reply = await fetch(server, CREATE, body, JSON | {"origin": FRIEND})
        assert (reply.status, reply.headers["access-control-allow-origin"]) == (status, FRIEND)
        assert "grpc-status-details-bin" in reply.headers["access-control-expose-headers"]


async def test_a_preflight_succeeds_only_for_a_listed_origin(server):
    asks = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    reply = await fetch(server, CREATE, None, asks | {"origin": FRIEND}, "OPTIONS")
    assert (reply.status, reply.headers["access-control-allow-headers"]) == (200, "authorization")
    assert (
        await fetch(server, CREATE, None, asks | {"origin": "https://other.example"}, "OPTIONS")
    ).status == 403


async def test_a_keyless_server_refuses_a_rebound_name(server):
    for host in "rebound.example:8080", "localhost.rebound.example", "127.0.0.1.rebound.example":
        reply = await fetch(server, CREATE, MATCH, JSON | {"host": host, "origin": f"http://{host}"})
        assert (reply.status, reply.reason) == (403, "FOREIGN_HOST")
    assert not (await server.ListMatches()).matches
    for host in "localhost:8080", "LOCALHOST", "[::1]:8080", "cards.example":
        assert (await fetch(server, CREATE, MATCH, JSON | {"host": host})).status == 200


async def test_a_server_with_keys_answers_to_any_name_but_not_to_any_page(start_server):
    server = await start_server(web=ANY_PORT, operator_keys={OPERATOR_KEY: ""})
    headers = JSON | {"host": "arbiter.example", "authorization": f"Bearer {OPERATOR_KEY}"}
    assert (await fetch(server, CREATE, MATCH, headers | {"origin": "https://arbiter.example"})).status == 200
    assert (await fetch(server, CREATE, MATCH, headers | {"origin": FRIEND})).reason == "FOREIGN_ORIGIN"


def test_an_origin_is_read_as_a_browser_would_send_it():
    assert read_origin("HTTPS://Cards.Example:443/") == FRIEND
    assert read_origin("http://[::1]:5173") == "http://[::1]:5173"
    for text in "*", "null", "cards.example", f"{FRIEND}/play", "https://*.example":
        with pytest.raises(ValueError, match="not one origin"):
            read_origin(text)
