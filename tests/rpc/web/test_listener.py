import asyncio
import signal
import ssl
from contextlib import AsyncExitStack, closing, suppress

import h11
import pytest
from click.testing import CliRunner

from arbiter.cli.serve import command as serve
from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.web import listener as web_listener
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from tests.certificates import self_signed
from tests.rpc.web.callers import ANY_PORT, WebClient, fetch, path_of, refused, web_address
from tests.servers import OPERATOR_KEY, eventually, serving

LIST = (path_of("ListMatches"), b"{}", {"content-type": "application/json"})
HEAD = f"POST {LIST[0]} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n".encode()


async def connect(server, stack, sent=b""):
    reader, writer = await asyncio.open_connection(*web_address(server))
    stack.enter_context(closing(writer)).write(sent)
    return reader


async def dropped(reader):
    with suppress(ConnectionResetError):
        await reader.read()


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


async def test_the_web_port_is_off_unless_asked_for(server):
    assert "web" not in server.addresses


async def test_it_has_the_tls_and_mutual_tls_of_the_grpc_port(start_server, tmp_path):
    own, friend, stranger = (self_signed(tmp_path, name) for name in ("server", "friend", "stranger"))

    def client(pair=None):
        context = ssl.create_default_context(cafile=own[0])
        if pair:
            context.load_cert_chain(*pair)
        return context

    server = await start_server(web=ANY_PORT, tls=ServerTls(*own))
    assert (await fetch(server, *LIST, tls=client())).status == 200
    mutual = await start_server(
        f"sqlite:///{tmp_path}/mutual.db", web=ANY_PORT, tls=ServerTls(*own, friend[0])
    )
    assert (await fetch(mutual, *LIST, tls=client(friend))).status == 200
    for target, tls in (server, None), (mutual, client()), (mutual, client(stranger)):
        with pytest.raises((OSError, h11.RemoteProtocolError)):
            await fetch(target, *LIST, tls=tls)


async def test_a_slow_request_is_dropped_but_an_idle_stream_is_not(start_server, stack, monkeypatch):
    monkeypatch.setattr(web_listener, "REQUEST_SECONDS", 2)
    server = await start_server(web=ANY_PORT)
    match_id, tokens = await server.create()
    watch = WebClient(server).WatchMatch(matchId=match_id)
    await anext(watch)
    whole = HEAD + b"content-length: 2\r\n\r\n{}"
    for reader in [await connect(server, stack, sent) for sent in (b"", HEAD, whole[:-1], whole + HEAD)]:
        await dropped(reader)
    await server.move(match_id, tokens)
    assert (await anext(watch)).events
    await watch.aclose()


async def test_connections_are_limited(start_server, monkeypatch):
    monkeypatch.setattr("arbiter.server.connections.SPARE_WEB_CONNECTIONS", 1)
    server = await start_server(web=ANY_PORT, policy=Policy(Limits(streams=1)))
    async with AsyncExitStack() as stack:
        for _ in range(2):
            reader = await connect(server, stack, HEAD + b"content-length: 2\r\n\r\n{}")
            assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"
        with pytest.raises((OSError, h11.RemoteProtocolError)):
            await fetch(server, *LIST)

    async def answers():
        with suppress(OSError, h11.RemoteProtocolError):
            return await fetch(server, *LIST)

    await eventually(answers)


async def test_stopping_does_not_wait_past_the_grace_time_for_a_stalled_call(store_url, stack, monkeypatch):
    monkeypatch.setattr("arbiter.server.assembly.GRACE_SECONDS", 0.2)
    # With no other limit on the call, only the grace time can end it.
    monkeypatch.setattr(web_listener, "REQUEST_SECONDS", 3600)
    async with serving(store_url, web=ANY_PORT) as server:
        reader = await connect(server, stack, HEAD + b"content-length: 9\r\nexpect: 100-continue\r\n\r\n")
        assert b"100 Continue" in await reader.readline()
    await dropped(reader)
    assert reader.at_eof() or isinstance(reader.exception(), ConnectionResetError)


async def test_sigterm_ends_open_streams_and_no_token_is_logged(start_process):
    process = start_process("--web", "127.0.0.1:0", "--ui", "--log-level", "debug")
    web = WebClient(process)
    match_id, tokens = await web.create()
    assert (await fetch(process, f"/?token={tokens[0]}")).status == 200
    watch = web.WatchMatch(tokens[0], matchId=match_id)
    await anext(watch)
    process.process.send_signal(signal.SIGTERM)
    with refused("SHUTTING_DOWN", "UNAVAILABLE"):
        await anext(watch)
    assert await asyncio.to_thread(process.process.wait) == 0
    assert process.log()[-1]["event"] == "stopped"
    assert process.complaints() == []
    assert tokens[0] not in process.log_path.read_text()


async def test_a_taken_port_is_named_in_one_line(start_server):
    with ANY_PORT.bind() as taken:
        address = Address(*taken.getsockname())
        with pytest.raises(OSError, match=f"^cannot listen on {address}: Address already in use$"):
            await start_server(web=address)


@pytest.fixture
def configure(monkeypatch, store_url):
    """Runs `arbiter serve` as far as its configuration, so that nothing listens."""
    configs = []

    async def note(config, *_):
        configs.append(config)
        return 0

    monkeypatch.setattr(serve, "_serve", note)
    monkeypatch.setattr(serve, "_tune_process", lambda: None)
    monkeypatch.setattr(serve, "configure_logs", lambda level: None)

    def run(*flags, **env):
        result = CliRunner().invoke(serve.command, ["--store", store_url, *flags], env=env)
        return result.output if result.exit_code else configs.pop()

    return run


def test_the_flags_and_their_variables(configure):
    assert configure().web is None
    assert str(configure("--ui").web) == "127.0.0.1:8080"
    config = configure(ARBITER_WEB="127.0.0.1:0", ARBITER_CORS_ORIGIN="http://a.example HTTP://b.example:80")
    assert (config.web, config.ui) == (ANY_PORT, False)
    assert config.cors_origins == ("http://a.example", "http://b.example")


def test_flags_that_cannot_be_meant_are_refused(configure):
    assert "is not loopback" in configure("--web", "0.0.0.0:8080")
    assert "needs --web" in configure("--cors-origin", "http://a.example")
    assert "not one origin" in configure("--ui", "--cors-origin", "*")


@pytest.mark.parametrize("port", ["--grpc", "--web"])
@pytest.mark.parametrize("address", ["0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080", "arbiter.example:8080"])
def test_beyond_loopback_it_needs_tls_or_a_trusted_network(configure, tmp_path, port, address):
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    cert, key = self_signed(tmp_path, "server")
    flags = [port, address, "--operator-keys", f"{tmp_path}/keys"]
    for refusal in configure(*flags), configure(*flags, ARBITER_TRUSTED_NETWORK="false"):
        assert "--tls-cert" in refusal and "--trusted-network" in refusal
    assert configure(*flags, "--trusted-network").tls is None
    assert configure(*flags, "--tls-cert", str(cert), "--tls-key", str(key)).tls


def test_a_server_is_public_only_if_told(configure):
    assert (configure().policy.public, configure("--public").policy.public) == (False, True)
