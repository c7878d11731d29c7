import asyncio
import queue
import subprocess
import sys

import pytest

from arbiter.rpc.listening import ServerTls
from arbiter.v1.match_service_pb2 import ListMatchesRequest
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub
from arbiter_client import ArbiterError, BlockingClient, Client, Tls
from arbiter_client.clash import Deck
from arbiter_client.color_clash import Move
from tests.certificates import self_signed
from tests.client.bots import HOUSE, First, collect, create
from tests.servers import OPERATOR_KEY, eventually


async def test_a_script_creates_plays_watches_and_gets_the_record(client):
    match_id, tokens = await create(client)
    watching = asyncio.create_task(collect(client.watch(match_id)))
    view = (await client.get_match(match_id, token=tokens[0])).view
    assert len(view.color_clash.hand) == 7
    drawn = await client.submit(match_id, view.decision, Move.DRAW, token=tokens[0])
    assert drawn.events[0].color_clash.HasField("drew")
    assert (await client.resign(match_id, token=tokens[0])).view.result.winner == 1
    assert (await watching)[-1].view.result.winner == 1
    assert (await client.get_record(match_id)).log[-1] == "match-won 1"
    [rest] = await collect(client.watch(match_id, after_revision=3))
    assert rest.events[0].revision == 4


async def test_an_error_has_a_code_a_reason_and_a_message(client):
    match_id, tokens = await create(client)
    for action, token, code, reason in [
        (Move.DRAW, tokens[1], "FAILED_PRECONDITION", "NOT_YOUR_TURN"),
        (Deck(["a"]), tokens[0], "INVALID_ARGUMENT", "INVALID_ACTION"),
        ("draw", tokens[0], "INVALID_ARGUMENT", "INVALID_ACTION"),
        (Move.DRAW, tokens[0] + "\n", "UNAUTHENTICATED", "WRONG_TOKEN"),
    ]:
        with pytest.raises(ArbiterError) as caught:
            await client.submit(match_id, 1, action, token=token)
        assert (caught.value.code, caught.value.reason) == (code, reason)
        assert str(caught.value) == f"{caught.value.message} ({reason})"
    with pytest.raises(ArbiterError, match="MATCH_NOT_FOUND"):
        await collect(client.watch("nowhere"))


async def test_two_quick_matches_meet(client):
    one, other = await asyncio.gather(*[client.quick_match(color_clash={}) for _ in range(2)])
    assert (one.match.id, {one.seat, other.seat}) == (other.match.id, {0, 1})


async def test_an_invitation_code_says_what_it_is_to_and_then_gives_that_seat(client):
    table = await client.create_table(color_clash={}, seats=[{}, {"invited": True}])
    invitation = await client.get_invitation(table.invitation_codes[1])
    seating = await client.accept_invitation(invitation_code=table.invitation_codes[1])
    assert (invitation.match.id, invitation.seat) == (seating.match.id, seating.seat) == (table.match.id, 1)


async def test_the_rest_of_the_contract_is_reached_by_name_or_through_the_stubs(client):
    match_id, _ = await create(client)
    assert [match.id for match in (await client.call("ListMatches", page_size=1)).matches] == [match_id]
    assert (await MatchServiceStub(client.channel).ListMatches(ListMatchesRequest())).matches[
        0
    ].id == match_id
    for name in "NoSuchCall", "WatchMatch", "Play":
        with pytest.raises(ValueError, match="no unary call"):
            await client.call(name)


async def test_the_key_goes_with_every_call_that_has_no_token(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    async with Client(server.address) as stranger, Client(server.address, key=OPERATOR_KEY) as operator:
        with pytest.raises(ArbiterError, match="TOKEN_REQUIRED"):
            await create(stranger)
        match_id, tokens = await create(operator, no_spectators=True)
        assert (await operator.get_match(match_id, token=tokens[1])).view.seat == 1
        assert len(await collect(operator.play(First, tokens))) == 2


async def test_tls_checks_the_server_and_mutual_tls_the_client(start_server, tmp_path):
    (ca, server_key), (cert, key) = self_signed(tmp_path, "server"), self_signed(tmp_path, "client")
    server = await start_server(tls=ServerTls(ca, server_key, client_ca=cert))
    async with Client(server.address, tls=Tls(ca=ca, cert=cert, key=key)) as client:
        assert len(await collect(client.play(First, (await create(client))[1]))) == 2
    for wrong in None, Tls(ca=ca), Tls(ca=cert, cert=cert, key=key):
        async with Client(server.address, tls=wrong, retry_seconds=0) as client:
            with pytest.raises(ArbiterError, match="UNREACHABLE"):
                await create(client)


def test_bad_settings_are_named_before_any_call(tmp_path):
    (cert, key), (_, other_key) = self_signed(tmp_path, "one"), self_signed(tmp_path, "other")
    with pytest.raises(OSError, match="holds no PEM certificate"):
        Client(tls=Tls(ca=key))
    with pytest.raises(OSError, match="not a PEM certificate and its unencrypted key"):
        Client(tls=Tls(cert=cert, key=other_key))
    with pytest.raises(ValueError, match="both a certificate and its key"):
        Tls(cert=cert)
    with pytest.raises(ValueError, match="retry_seconds"):
        Client(retry_seconds=-1)


def test_the_blocking_client_has_each_method_of_the_other():
    names = {name for name in vars(Client) if not name.startswith("_")}
    assert names - vars(BlockingClient).keys() == {"channel"}


def test_the_blocking_client_does_what_the_other_does(start_process):
    with BlockingClient(start_process().address) as client:
        created = client.create_match(color_clash={}, seats=[{}, {}])
        match_id, tokens = created.match.id, created.seat_tokens
        assert client.submit(match_id, 1, Move.DRAW, token=tokens[0]).view.decision == 2
        assert next(client.watch(match_id)).view.decision == client.get_match(match_id).view.decision == 2
        assert sorted(each.won for each in client.play(First, tokens)) == [False, True]
        assert list(client.watch(match_id))[-1].view.result == client.get_record(match_id).result
        with pytest.raises(ArbiterError, match="MATCH_OVER"):
            client.resign(match_id, token=tokens[0])

        more = queue.SimpleQueue()
        results = client.play(First, iter(more.get, None))
        for _ in range(2):
            seating = client.quick_match(color_clash={}, **HOUSE)
            more.put(seating.seat_token)
            assert next(results).match_id == seating.match.id
        more.put(None)
        assert list(results) == []
        assert len(client.call("ListMatches").matches) == 3
    with pytest.raises(ArbiterError, match="the client is closed"):
        client.get_match(match_id)


async def test_closing_fails_the_calls_under_way_and_cancels_no_task(client, server):
    match_id, tokens = await create(client)

    async def poll():
        while True:
            await client.get_match(match_id)

    waits = (
        collect(client.watch(match_id)),
        collect(client.play(First, tokens[1])),
        client.quick_match(clash={}),
    )
    running = asyncio.gather(poll(), *waits, return_exceptions=True)
    await eventually(lambda: server.metric("arbiter_open_streams") == 3)
    await client.close()
    assert list(map(str, await running)) == ["the client is closed (CANCELLED)"] * 4


async def test_a_task_that_is_cancelled_as_its_client_closes_stays_cancelled(client, server):
    watching = asyncio.create_task(collect(client.watch((await create(client))[0])))
    await eventually(lambda: server.metric("arbiter_open_streams"))
    watching.cancel()
    await client.close()
    await asyncio.wait([watching])
    assert watching.cancelled()


FORKS = """
import multiprocessing, sys
from arbiter_client import BlockingClient

def call():
    BlockingClient(sys.argv[1]).call("ListMatches")

if __name__ == "__main__":
    call()
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=call, daemon=True)
        child.start()
        child.join(30)
        print(child.exitcode)
"""


def test_a_forked_child_is_told_to_spawn_and_does_not_hang(start_process, tmp_path):
    (script := tmp_path / "forks.py").write_text(FORKS)
    ran = subprocess.run([sys.executable, script, start_process().address], capture_output=True, text=True)
    assert ran.stdout.split() == ["1", "0"]
    assert 'get_context("spawn")' in ran.stderr
