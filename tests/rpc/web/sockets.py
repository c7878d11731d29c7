"""Calls the web port's WebSockets, with a client that is not the server's library."""

import asyncio
import json
from contextlib import asynccontextmanager, closing

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.rpc import code_pb2
from wsproto import ConnectionType, WSConnection, events

from tests.rpc.web.callers import WebRefusal, path_of, web_address
from tests.servers import METHODS

SUBPROTOCOLS = ("arbiter.json", "arbiter.proto")


class Socket:
    """Reads and writes as a gRPC call does. `frame` and `event` are the level below."""

    def __init__(self, method, subprotocol, reader, writer):
        self.method, self.as_json, self.reader, self.writer = method, "json" in subprotocol, reader, writer
        self.protocol = WSConnection(ConnectionType.CLIENT)

    def send(self, event):
        if isinstance(event, str | bytes):
            event = events.Message(event)
        self.writer.write(self.protocol.send(event))

    async def write(self, request):
        self.send(json_format.MessageToJson(request) if self.as_json else request.SerializeToString())

    async def event(self):
        while not (event := next(self.protocol.events(), None)):
            self.protocol.receive_data(await self.reader.read(65536) or None)
        return event

    async def frame(self):
        """A whole message, or None once the stream has ended well. An error is raised as a WebRefusal."""
        event = await self.event()
        if isinstance(event, events.CloseConnection):
            assert event.code == 1000, event
            self.send(event.response())
            return None
        data = event.data
        while not event.message_finished:
            data += (event := await self.event()).data
        if isinstance(data, str) and "error" in json.loads(data):
            refusal, close = WebRefusal.from_json(json.loads(data)["error"]), await self.event()
            assert (close.code, close.reason) == (4000 + code_pb2.Code.Value(refusal.code), refusal.reason)
            self.send(close.response())
            raise refusal
        assert isinstance(data, str) == self.as_json
        return data.encode() if self.as_json else bytes(data)

    async def read(self):
        if (data := await self.frame()) is None:
            return None
        response = GetMessageClass(self.method.output_type)
        return json_format.Parse(data, response()) if self.as_json else response.FromString(data)


@asynccontextmanager
async def connected(server, name, subprotocol="arbiter.proto", tls=None):
    """A socket that has sent no frame yet."""
    address = web_address(server)
    reader, writer = await asyncio.open_connection(*address, ssl=tls)
    with closing(writer):
        socket = Socket(METHODS[name], subprotocol, reader, writer)
        socket.send(events.Request(str(address), path_of(name), subprotocols=[subprotocol]))
        assert (await socket.event()).subprotocol == subprotocol
        yield socket


@asynccontextmanager
async def calling(server, name, token="", subprotocol="arbiter.proto", tls=None, /, **fields):
    async with connected(server, name, subprotocol, tls) as socket:
        socket.send(json.dumps({"authorization": f"Bearer {token}"} if token else {}))
        await socket.write(json_format.ParseDict(fields, GetMessageClass(socket.method.input_type)()))
        yield socket
