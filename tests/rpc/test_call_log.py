"""What the log says of calls and seats, and the request ids that tie it to a caller's own."""

import asyncio

import pytest
from grpc.aio import AioRpcError
from structlog.testing import CapturingLogger

from arbiter.rpc import dispatch
from arbiter.rpc.services import batches
from arbiter.runtime import bounded_log
from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter.v1.match_service_pb2 import GetMatchRequest
from tests.rpc.web.callers import ANY_PORT, fetch, path_of
from tests.servers import eventually, refused

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
IDS = {"x-request-id": "order 7", "traceparent": TRACE}
LOGGED = {"request_id": "order 7", "traceparent": TRACE}


@pytest.fixture
def logged(monkeypatch):
    """Gives the fields of each line of an event so far."""
    monkeypatch.setattr(bounded_log, "log", log := CapturingLogger())
    for module in dispatch, batches:
        monkeypatch.setattr(module, "SLOW_SECONDS", 3600)
    return lambda event: [call.kwargs for call in log.calls if call.args == (event,)]


def raw_call(server, name, match_id, headers):
    start = server.channel.unary_stream if name == "WatchMatch" else server.channel.unary_unary
    return start(path_of(name))(
        GetMatchRequest(match_id=match_id).SerializeToString(), metadata=[*headers.items()]
    )


async def test_request_ids_are_echoed_and_logged_over_grpc(server, logged):
    match_id, tokens = await server.create()
    seat = {"match_id": match_id, "seat": 1, "player_id": ""}
    for name in "GetMatch", "WatchMatch":
        call = raw_call(server, name, match_id, IDS | {"authorization": f"Bearer {tokens[1]}"})
        assert dict(tuple(await call.initial_metadata())) == IDS
        assert logged("call answered")[-1] == {"method": f"MatchService/{name}", **seat, **LOGGED}
    call.cancel()
    assert logged("stream opened") == await eventually(lambda: logged("stream closed")) == [seat | LOGGED]

    with pytest.raises(AioRpcError) as caught:
        await raw_call(server, "GetMatch", "missing", IDS)
    assert IDS.items() <= dict(tuple(caught.value.trailing_metadata())).items()
    assert LOGGED.items() <= logged("refused")[0].items()
    await server.view(match_id)
    assert len(logged("call answered")) == 2


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("x-request-id", "x" * 200, True),
        ("x-request-id", "x" * 201, False),
        ("x-request-id", "caf\xe9", False),
        ("traceparent", TRACE, True),
        ("traceparent", f"01{TRACE[2:]}-more", True),
        ("traceparent", f"{TRACE}-more", False),
        ("traceparent", f"00-{'0' * 32}{TRACE[35:]}", False),
    ],
)
async def test_the_web_port_echoes_and_logs_only_a_well_formed_id(start_server, logged, name, value, kept):
    server = await start_server(web=ANY_PORT, cors_origins=("https://cards.example",))
    headers = {"content-type": "application/json", "origin": "https://cards.example", name: value}
    for method, event, status in ("DescribeCards", "call answered", 200), ("GetMatch", "refused", 404):
        reply = await fetch(server, path_of(method), b"{}", headers)
        assert (reply.status, reply.headers.get(name)) == (status, value if kept else None)
        assert name in reply.headers["access-control-expose-headers"]
        assert any(value in line.values() for line in logged(event)) == kept


async def test_slow_calls_refusals_and_departures_name_the_match_seat_and_player(server, logged, monkeypatch):
    made = await server.CreatePlayer()
    match_id, _ = await server.create(seats=[{}, {"playerId": made.player.id}])
    seat = {"match_id": match_id, "seat": 1, "player_id": made.player.id}
    for module in dispatch, batches:
        monkeypatch.setattr(module, "SLOW_SECONDS", -1)
    play = server.Play(made.key)
    early = {"match_id": match_id, "decision": 1, "action": {"move": "MOVE_DRAW"}}
    await play.write(PlayRequest(actions=[early]))
    await eventually(lambda: logged("refused"))
    await server.Resign(made.key, matchId=match_id)

    assert logged("refused") == [{"method": "BotService/Play", "reason": "NOT_YOUR_TURN", **seat}]
    slow = [(line.pop("method"), line.pop("seconds") >= 0, line) for line in logged("slow call")]
    assert slow == [("BotService/Play", True, seat), ("MatchService/Resign", True, seat)]
    assert logged("seat left") == [seat | {"cause": "resigned"}]
    assert logged("stream opened") == await eventually(lambda: logged("stream closed")) == [seat]


async def test_a_refused_player_key_is_logged_with_the_match_that_it_asked_for(server, logged):
    made = await server.CreatePlayer()
    match_id, _ = await server.create(seats=[{}, {"playerId": made.player.id}])
    await server.RevokePlayer(playerId=made.player.id)
    with refused("WRONG_TOKEN"):
        await server.Resign(made.key, matchId=match_id)
    with refused("WRONG_TOKEN"):
        await server.WatchMatch(made.key, matchId=match_id).read()
    assert [(line["match_id"], line["player_id"]) for line in logged("refused")] == [
        (match_id, made.player.id)
    ] * 2


async def test_a_secret_or_other_text_in_the_place_of_an_id_is_not_logged(server, logged):
    _, tokens = await server.create()
    for text in tokens[0], f"operator-{'5e' * 24}", "ember-4", "":
        with refused("MATCH_NOT_FOUND"):
            await server.GetMatch(matchId=text)
    with refused("WRONG_TOKEN"):
        await server.GetMatch(f"player_ember-4_{'0' * 32}")
    assert [set(line) for line in logged("refused")] == [{"method", "reason"}] * 5


async def test_a_flood_of_one_event_is_cut_and_counted_and_hides_no_other(logged, monkeypatch):
    now = [0.0]
    with monkeypatch.context() as patch:
        patch.setattr(asyncio.get_running_loop(), "time", lambda: now[0])
        log = bounded_log.BoundedLog()
    for _ in range(250):
        log.write("refused")
    log.write("seat left")
    now[0] += 1
    log.write("refused")
    assert logged("refused") == [{}] * 100 + [{"skipped": 150}]
    assert logged("seat left") == [{}]
