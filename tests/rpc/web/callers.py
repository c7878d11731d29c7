"""Calls the web port byte by byte as the Connect and gRPC-Web specifications say, with no RPC library."""

import asyncio
import json
import struct
from base64 import b64decode, b64encode
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import NamedTuple

import h11
import pytest
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.rpc import code_pb2, error_details_pb2, status_pb2

from arbiter.rpc.listening import Address
from tests.servers import METHODS, Calls

ANY_PORT = Address("127.0.0.1", 0)
# The content type of a call in frames.
PROTOCOLS = {
    "connect-json": "application/connect+json",
    "connect-proto": "application/connect+proto",
    "grpc-web": "application/grpc-web+proto",
    "grpc-web-text": "application/grpc-web-text",
}


class WebRefusal(Exception):
    def __init__(self, code, message, info):
        self.code, self.message = code.upper(), message
        self.reason = error_details_pb2.ErrorInfo.FromString(info).reason
        super().__init__(self.code, self.reason, message)

    @classmethod
    def from_json(cls, error):
        assert "details" in error, error
        return cls(error["code"], error["message"], b64decode(error["details"][0]["value"] + "=="))


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def reason(self):
        return WebRefusal.from_json(self.json).reason


@contextmanager
def refused(reason, code=None):
    with pytest.raises(WebRefusal) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value
    assert code in (None, caught.value.code)


def path_of(name):
    return f"/{METHODS[name].containing_service.full_name}/{name}"


def envelope(data, flags=0):
    return struct.pack(">BI", flags, len(data)) + data


def web_address(server):
    return Address.parse(str(server.addresses["web"]))


@asynccontextmanager
async def exchange(server, path, body=None, headers=(), method=None, tls=None):
    """Gives a reply's status, headers and chunks, and hangs up when the block ends."""
    address, http = web_address(server), h11.Connection(h11.CLIENT)
    reader, writer = await asyncio.open_connection(*address, ssl=tls)

    async def events():
        while not isinstance(event := http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                http.receive_data(await reader.read(65536))
            else:
                yield event

    try:
        headers = {"host": str(address), "content-length": str(len(body or b"")), **dict(headers)}
        request = h11.Request(
            method=method or ("GET" if body is None else "POST"),
            target=path,
            headers=[(name, value.encode("latin-1")) for name, value in headers.items()],
        )
        writer.write(http.send(request) + (body or b""))
        async with aclosing(events()) as rest:
            head = await anext(rest)
            names = {name.decode(): value.decode() for name, value in head.headers}
            yield head.status_code, names, (bytes(event.data) async for event in rest)
    finally:
        writer.close()


async def fetch(*request, **options):
    async with exchange(*request, **options) as (status, headers, chunks):
        return Reply(status, headers, b"".join([chunk async for chunk in chunks]))


class WebClient(Calls):
    """As tests.servers.Client, over one of PROTOCOLS."""

    def __init__(self, server, protocol="connect-json"):
        self._server, self._protocol = server, protocol

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        method, as_json = METHODS[name], self._protocol == "connect-json"

        def encode(fields):
            request = json_format.ParseDict(fields, GetMessageClass(method.input_type)())
            return json.dumps(fields).encode() if as_json else request.SerializeToString()

        def decode(data):
            response = GetMessageClass(method.output_type)
            return json_format.Parse(data, response()) if as_json else response.FromString(data)

        async def stream(token="", /, **fields):
            async with aclosing(self.frames(name, envelope(encode(fields)), token)) as frames:
                async for frame in frames:
                    yield decode(frame)

        async def unary(token="", /, **fields):
            if self._protocol.startswith("grpc-web"):
                [response] = [response async for response in stream(token, **fields)]
                return response
            headers = _headers("application/json" if as_json else "application/proto", token)
            reply = await fetch(self._server, path_of(name), encode(fields), headers)
            if reply.status != 200:
                raise WebRefusal.from_json(reply.json)
            return decode(reply.body)

        return stream if method.server_streaming else unary

    async def frames(self, name, body, token=""):
        text, buffer = self._protocol == "grpc-web-text", b""
        headers = _headers(PROTOCOLS[self._protocol], token)
        async with exchange(self._server, path_of(name), b64encode(body) if text else body, headers) as reply:
            assert reply[0] == 200
            assert reply[1]["content-type"].startswith(PROTOCOLS[self._protocol])
            async for chunk in _from_base64(reply[2]) if text else reply[2]:
                buffer += chunk
                while len(buffer) >= 5 and len(buffer) >= (end := 5 + int.from_bytes(buffer[1:5])):
                    flags, data, buffer = buffer[0], buffer[5:end], buffer[end:]
                    if flags:
                        _check_end(flags, data)
                        return
                    yield data
        raise AssertionError("the stream had no end frame")


def _headers(content_type, token):
    return {"content-type": content_type} | ({"authorization": f"Bearer {token}"} if token else {})


async def _from_base64(chunks):
    text = b""
    async for chunk in chunks:
        text += chunk
        whole = len(text) - len(text) % 4
        yield b"".join(b64decode(text[start : start + 4]) for start in range(0, whole, 4))
        text = text[whole:]


def _check_end(flags, data):
    if flags == 0x02:
        if error := json.loads(data).get("error"):
            raise WebRefusal.from_json(error)
        return
    assert flags == 0x80
    trailers = dict(line.split(": ", 1) for line in data.decode().splitlines())
    if trailers["grpc-status"] != "0":
        status = status_pb2.Status.FromString(b64decode(trailers["grpc-status-details-bin"] + "=="))
        assert status.code == int(trailers["grpc-status"])
        raise WebRefusal(code_pb2.Code.Name(status.code), status.message, status.details[0].value)
