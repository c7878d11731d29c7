"""Real servers for tests, in this process or in their own, and a plain client for them."""

import asyncio
import inspect
import json
import pkgutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import asynccontextmanager, closing, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

import grpc
import pytest
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2
from prometheus_client.parser import text_string_to_metric_families

from arbiter import v1
from arbiter.runtime.policy import Policy
from arbiter.server.assembly import ServerConfig, running_server
from arbiter.store import open_database

OPERATOR_KEY = "an-operator-key-for-the-tests"
# For a test that a poll would race, by finding what the test has hidden or mending what it has broken.
NO_POLLS = Policy(poll_seconds=3600)
# Every RPC in the contract.
METHODS = {
    method.name: method
    for module in pkgutil.iter_modules(v1.__path__)
    if module.name.endswith("_pb2")
    for service in import_module(f"arbiter.v1.{module.name}").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class Calls:
    """Common steps, for anything that has the RPCs as methods."""

    async def create(self, key="", seats=2, **fields):
        """A new match, of Color Clash unless `clash` is given. Returns its id and seat tokens."""
        game = {} if "clash" in fields or "colorClash" in fields else {"colorClash": {}}
        created = await self.CreateMatch(
            key, seats=[{}] * seats if isinstance(seats, int) else seats, **game, **fields
        )
        return created.match.id, list(created.seat_tokens)

    async def view(self, match_id, token=""):
        return (await self.GetMatch(token, matchId=match_id)).view

    async def move(self, match_id, tokens):
        """Makes the first legal move of a Color Clash match, for whichever seat has the turn."""
        token = tokens[(await self.view(match_id, next(filter(None, tokens)))).to_act[0]]
        view = await self.view(match_id, token)
        action = {"move": view.color_clash.legal_moves[0]}
        return await self.SubmitAction(token, matchId=match_id, decision=view.decision, action=action)

    async def finish(self, match_id, tokens):
        for _ in range(20_000):
            if (view := (await self.move(match_id, tokens)).view).HasField("result"):
                return view
        raise AssertionError("the match did not end")

    def metric(self, name, **labels):
        """The sum of the matching samples, for a server in this process."""
        return _sum(self.replica.metrics.registry.collect(), name, labels)


class Client(Calls):
    """Calls any RPC by name, with fields in their JSON form: `await client.GetMatch(token, matchId=id)`."""

    def __init__(self, address, credentials=None, options=()):
        self.address = str(address)
        options = [*options, ("grpc.use_local_subchannel_pool", 1), ("grpc.max_reconnect_backoff_ms", 200)]
        if credentials:
            self.channel = grpc.aio.secure_channel(self.address, credentials, options)
        else:
            self.channel = grpc.aio.insecure_channel(self.address, options)
        # Set for a server in this process.
        self.replica = self.api = self.addresses = None

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        method = METHODS[name]
        request_class, response_class = (
            GetMessageClass(method.input_type),
            GetMessageClass(method.output_type),
        )
        shape = "_".join(
            "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
        )
        stub = getattr(self.channel, shape)(
            f"/{method.containing_service.full_name}/{name}",
            request_class.SerializeToString,
            response_class.FromString,
        )

        def call(token="", request=None, /, **fields):
            metadata = [("authorization", f"Bearer {token}")] if token else []
            if method.client_streaming:
                return stub(metadata=metadata, timeout=120)
            return stub(request or ParseDict(fields, request_class()), metadata=metadata, timeout=120)

        return call

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.channel.close()


@asynccontextmanager
async def serving(store, **config):
    """`store` is a URL, or a Database that the caller closes."""
    with closing(open_database(store)) if isinstance(store, str) else nullcontext(store) as database:
        async with (
            running_server(ServerConfig(**config), database) as server,
            Client(server.addresses["grpc"]) as client,
        ):
            client.replica, client.api, client.addresses = server.replica, server.api, server.addresses
            yield client


class ServerProcess:
    """`arbiter serve` on free ports, unless the flags name others. It is listening once this is made."""

    def __init__(self, folder, store, *flags, prefix=(), **popen):
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
            self.log_path = Path(log.name)
            ports = ["--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
            command = [sys.executable, "-m", "arbiter", "serve", "--store", store, *ports, *map(str, flags)]
            self.process = subprocess.Popen([*prefix, *command], stderr=log, **popen)
        deadline = time.monotonic() + 90
        while not (listening := [line for line in self.log() if line["event"] == "listening"]):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"the server did not start: {self.log_path.read_text()}")
            time.sleep(0.02)
        self.addresses = listening[0]
        self.address = self.addresses["grpc"]

    def log(self):
        lines = self.log_path.read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    def complaints(self):
        """Its warnings and errors, but for those that a busy machine causes."""
        events = [line["event"] for line in self.log() if line["level"] in ("warning", "error")]
        return [event for event in events if event not in ("slow call", "arbiter stalled")]

    def metrics_text(self):
        with urllib.request.urlopen(f"http://{self.addresses['metrics']}/metrics", timeout=30) as response:
            return response.read().decode()

    def metric(self, name, **labels):
        return _sum(text_string_to_metric_families(self.metrics_text()), name, labels)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def _sum(families, name, labels):
    samples = [sample for family in families for sample in family.samples]
    return sum(
        sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
    )


def reason_of(error):
    status = status_pb2.Status.FromString(error.trailing_metadata()["grpc-status-details-bin"])
    info = error_details_pb2.ErrorInfo()
    assert status.details[0].Unpack(info)
    return info.reason


@contextmanager
def refused(reason, code=None):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        yield caught
    assert reason_of(caught.value) == reason, caught.value.details()
    assert code in (None, caught.value.code().name)


async def eventually(check, seconds=30):
    """Waits until `check`, which may be async, gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        value = check()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.02)


def free_port():
    """A closed connection lingers on it, so for a minute Linux gives it only to a server that names it."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]
