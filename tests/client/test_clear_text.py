"""No key or token leaves this machine without TLS, unless the network is said to be trusted."""

import grpc
import pytest
from click.testing import CliRunner

from arbiter.cli import arbiter
from arbiter_client import ArbiterError, BlockingClient, Client, Tls
from tests.client.bots import First, collect
from tests.servers import METHODS, OPERATOR_KEY, free_port

ELSEWHERE = "192.0.2.1:50051"


class Dialed(Exception):
    pass


def unrecognized(address):
    """A target that does not count as loopback, though it leads only to `address`."""
    return f"ipv4:{address},{address}"


def proxies():
    """Every variable by which gRPC finds a proxy. Nothing listens there, so a call that goes there fails."""
    proxy = f"127.0.0.1:{free_port()}"
    return {
        **dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], f"http://{proxy}"),
        **dict.fromkeys(["no_proxy", "no_grpc_proxy"], "example.test"),
        "GRPC_ADDRESS_HTTP_PROXY": proxy,
        "GRPC_ADDRESS_HTTP_PROXY_ENABLED_ADDRESSES": "127.0.0.0/8",
    }


@pytest.fixture
def no_network(monkeypatch):
    """Making a channel raises Dialed, so that nothing connects even if a check is broken."""

    def dial(*_):
        raise Dialed

    monkeypatch.setattr(grpc.aio, "insecure_channel", dial)
    monkeypatch.setattr(grpc.aio, "secure_channel", dial)


async def is_refused(call):
    with pytest.raises((ArbiterError, Dialed)) as caught:
        await call
    return caught.type is ArbiterError and caught.value.reason == "CLEAR_TEXT"


@pytest.mark.parametrize("kind", [Client, BlockingClient])
def test_a_client_with_a_key_is_refused_and_told_what_to_give(no_network, kind):
    with pytest.raises(ArbiterError, match=r"tls=.*trusted_network=True"):
        kind(ELSEWHERE, key=OPERATOR_KEY)
    kind(ELSEWHERE, key=OPERATOR_KEY, tls=Tls())
    kind(ELSEWHERE, key=OPERATOR_KEY, trusted_network=True)


async def test_a_seat_token_is_as_secret_as_a_key(no_network):
    client = Client(ELSEWHERE)
    assert await is_refused(client.get_match("1", token="seat"))
    assert await is_refused(collect(client.watch("1", token="seat")))
    assert await is_refused(collect(client.play(First, ["seat_1_" + "0" * 32])))
    with pytest.raises(ArbiterError, match="clear text"):
        _ = client.channel


async def test_with_no_key_only_the_calls_that_carry_a_secret_are_refused(no_network):
    client = Client(ELSEWHERE)
    unary = [name for name, method in METHODS.items() if not method.server_streaming]
    assert {name for name in unary if await is_refused(client.call(name))} == {
        *("CreateMatch", "CreateMatches", "CreatePlayer", "CreateGuest", "IssueKey"),
        *("CreateTable", "GetInvitation", "AcceptInvitation", "Rematch", "RetakeSeat"),
    }
    assert await is_refused(client.quick_match(clash={}))
    assert not await is_refused(collect(client.watch("1")))


@pytest.mark.parametrize("trusted", [False, True], ids=["loopback", "trusted network"])
async def test_no_variable_sends_a_key_in_clear_text_through_a_proxy(start_server, monkeypatch, trusted):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    for name, value in proxies().items():
        monkeypatch.setenv(name, value)
    address = unrecognized(server.address) if trusted else server.address
    async with Client(address, key=OPERATOR_KEY, trusted_network=trusted, retry_seconds=0) as client:
        assert (await client.create_player("ann")).player.name == "ann"


@pytest.mark.parametrize(
    "command",
    [
        f"keys list --key {OPERATOR_KEY}",
        f"timeline 1 --key {OPERATOR_KEY}",
        "bot random --token seat",
        "bot random --quick-match clash",
    ],
)
def test_a_command_refuses_before_it_connects_and_names_the_flags(no_network, command):
    def run(*flags):
        return CliRunner().invoke(arbiter, [*command.split(), "--address", ELSEWHERE, *flags])

    assert "give --tls, or --trusted-network" in run().output
    for flag in "--tls", "--trusted-network":
        assert isinstance(run(flag).exception, Dialed)
