"""Floods of open calls, of frames and of half-sent requests, for hostile.py.

They speak HTTP themselves, since no client library stops short of a request's end.
"""

import asyncio
import itertools
import json
import struct
from collections import Counter
from contextlib import closing, suppress
from typing import Final, NamedTuple

from own_server import Server
from websockets.frames import Frame, Opcode

GUESTS: Final = 30
_SUBMIT: Final = "/arbiter.v1.MatchService/SubmitAction"
PLAY: Final = "/arbiter.v1.BotService/Play"
_MIB: Final = 1 << 20
# A SubmitAction for a match that does not exist.
_SMALL: Final = b"\x0a\x01x"

_HEADER: Final = struct.Struct(">IBI")
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _WINDOW = 0, 1, 3, 4, 6, 8
_END_STREAM = _ACK = 1
_END_HEADERS: Final = 4
_FIRST_WINDOW: Final = 65_535
_FRAME_BYTES: Final = 16_384


class Guest(NamedTuple):
    key: str
    # A SubmitAction that is accepted however often it is sent.
    move: bytes


class Flood(NamedTuple):
    calls: int
    connections: int
    as_guests: bool = False
    # Each request says that it has a mebibyte, and stops after this many bytes. 0 makes it small and whole.
    stops_at: int = 0
    path: str = _SUBMIT
    web: bool = False
    # Each call repeats its guest's move.
    repeats: bool = False
    # It makes `calls` more each second, answered or not.
    endless: bool = False
    # It opens WebSockets, and sends empty frames of this kind without end.
    frames: Opcode | None = None


FLOODS: Final = {
    "calls-1": Flood(5_000, 1),
    "calls-500": Flood(5_000, 500),
    "calls-guests": Flood(5_000, GUESTS, as_guests=True),
    "calls-guests-600": Flood(5_000, 600, as_guests=True),
    "calls-repeats": Flood(5_000, GUESTS, as_guests=True, repeats=True),
    "calls-endless": Flood(20_000, 1, endless=True),
    "calls-play": Flood(5_000, 500, path=PLAY),
    "calls-web": Flood(5_000, 5_000, web=True),
    "calls-web-guests": Flood(5_000, 5_000, as_guests=True, web=True),
    "sockets": Flood(5_000, 5_000, path=PLAY, web=True, frames=Opcode.BINARY),
    "sockets-guests": Flood(3_000, 3_000, as_guests=True, path=PLAY, web=True, frames=Opcode.BINARY),
    "sockets-pings": Flood(3_000, 3_000, as_guests=True, path=PLAY, web=True, frames=Opcode.PING),
    "half-sent-1": Flood(1_000, 1, stops_at=_MIB - 1, path="/arbiter.v1.MatchService/GetMatch"),
    "half-sent-guests": Flood(1_000, 1_000, as_guests=True, stops_at=_MIB - 1),
    "half-sent-play": Flood(1_000, GUESTS, as_guests=True, stops_at=_MIB - 1, path=PLAY),
    "half-sent-web": Flood(1_000, 1_000, as_guests=True, stops_at=_MIB - 1, web=True),
    "half-sent-sockets": Flood(1_000, 1_000, as_guests=True, stops_at=_MIB - 1, path=PLAY, web=True),
    "half-sent-small": Flood(20_000, 500, as_guests=True, stops_at=100),
}


async def run_flood(server: Server, flood: Flood, guests: list[Guest], seconds: float) -> Counter[str]:
    """A small call is made again as soon as it ends, and a half-sent one is not. Returns their outcomes."""
    outcomes, callers = Counter[str](), itertools.cycle(guests if flood.as_guests else [Guest("", _SMALL)])
    host, _, port = (server.web if flood.web else server.grpc).rpartition(":")

    async def connect(key: str, move: bytes) -> None:
        while True:
            try:
                reader, writer = await asyncio.open_connection(host, int(port))
                with closing(writer):
                    if flood.web and flood.path == PLAY:
                        await _send_frames(reader, writer, flood, key, outcomes)
                    elif flood.web:
                        await _post(reader, writer, flood, key, outcomes)
                    else:
                        await _Http2(writer, flood, key, move if flood.repeats else _SMALL, outcomes).run(
                            reader
                        )
                continue
            except* (OSError, asyncio.IncompleteReadError):
                outcomes["closed"] += 1
            # Inside `except*`, early 3.11 releases would wrap its cancellation in a group.
            await asyncio.sleep(seconds if flood.stops_at else 0.5)

    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
            for _ in range(flood.connections):
                group.create_task(connect(*next(callers)))
    return outcomes


async def _post(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, flood: Flood, key: str, outcomes: Counter[str]
) -> None:
    lines = [f"POST {flood.path} HTTP/1.1", "host: localhost", "content-type: application/proto"]
    lines += [f"content-length: {_MIB if flood.stops_at else len(_SMALL)}"]
    lines += [f"authorization: Bearer {key}"] if key else []
    head = "\r\n".join([*lines, "", ""]).encode()
    while not flood.stops_at:
        writer.write(head + _SMALL)
        # The answer ends with an empty chunk.
        answer = await reader.readuntil(b"\r\n0\r\n\r\n")
        outcomes[f"HTTP {int(answer[9:12])}"] += 1
    await _stop_short(reader, writer, head, flood, outcomes)


async def _send_frames(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, flood: Flood, key: str, outcomes: Counter[str]
) -> None:
    lines = [f"GET {flood.path} HTTP/1.1", "host: localhost", "connection: upgrade", "upgrade: websocket"]
    lines += [
        "sec-websocket-version: 13",
        f"sec-websocket-key: {'A' * 22}==",
        "sec-websocket-protocol: arbiter.proto",
    ]
    writer.write("\r\n".join([*lines, "", ""]).encode())
    await reader.readuntil(b"\r\n\r\n")
    headers = json.dumps({"authorization": f"Bearer {key}"} if key else {}).encode()
    writer.write(Frame(Opcode.TEXT, headers).serialize(mask=True))
    if flood.frames is None:
        # A masked binary frame's header, with a mask of zeros.
        await _stop_short(reader, writer, b"\x82\xff" + _MIB.to_bytes(8) + bytes(4), flood, outcomes)
        return
    outcomes["opened"] += 1
    frames = Frame(flood.frames, b"").serialize(mask=True) * 100
    while await reader.read(_MIB):
        writer.write(frames)
        await writer.drain()
    outcomes["closed"] += 1


async def _stop_short(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    head: bytes,
    flood: Flood,
    outcomes: Counter[str],
) -> None:
    writer.write(head)
    for start in range(0, flood.stops_at, _FRAME_BYTES):
        writer.write(bytes(min(_FRAME_BYTES, flood.stops_at - start)))
        await writer.drain()
    outcomes["half-sent"] += 1
    await reader.readexactly(_MIB)


class _Http2:
    """One connection's share of a flood. It keeps to the server's windows, and reads no status."""

    def __init__(
        self, writer: asyncio.StreamWriter, flood: Flood, key: str, small: bytes, outcomes: Counter[str]
    ) -> None:
        self._writer, self._flood, self._outcomes = writer, flood, outcomes
        headers = {":method": "POST", ":scheme": "http", ":path": flood.path, ":authority": "localhost"}
        headers |= {"content-type": "application/grpc", "te": "trailers"}
        headers |= {"authorization": f"Bearer {key}"} if key else {}
        self._headers = b"".join(
            bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()
            for name, value in headers.items()
        )
        length, body = (_MIB, bytes(flood.stops_at)) if flood.stops_at else (len(small), small)
        self._request = memoryview(b"\0" + length.to_bytes(4) + body)
        self._streams = itertools.count(1, 2)
        # Stream 0 stands for the connection.
        self._windows = {0: _FIRST_WINDOW}
        self._unsent: dict[int, memoryview] = {}
        self._frames: list[bytes] = []

    async def run(self, reader: asyncio.StreamReader) -> None:
        self._writer.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._send(_SETTINGS, 0, 0)
        self._send(_WINDOW, 0, 0, (1 << 30).to_bytes(4))
        async with asyncio.TaskGroup() as group:
            group.create_task(self._open_calls())
            await self._read(reader)

    async def _open_calls(self) -> None:
        while True:
            for _ in range(self._flood.calls // self._flood.connections):
                self._call()
            self._send_requests()
            if not self._flood.endless:
                return
            await self._writer.drain()
            await asyncio.sleep(1)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        while True:
            self._send_requests()
            first, flags, stream = _HEADER.unpack(await reader.readexactly(_HEADER.size))
            kind, payload = first & 0xFF, await reader.readexactly(first >> 8)
            if kind in (_SETTINGS, _PING) and not flags & _ACK:
                self._send(kind, _ACK, 0, payload if kind == _PING else b"")
            elif stream not in self._windows:
                continue
            elif kind == _WINDOW:
                self._windows[stream] += int.from_bytes(payload)
            elif kind == _RESET or (kind == _HEADERS and flags & _END_STREAM):
                self._outcomes["reset" if kind == _RESET else "answered"] += 1
                del self._windows[stream]
                self._unsent.pop(stream, None)
                if not (self._flood.stops_at or self._flood.endless):
                    self._call()

    def _call(self) -> None:
        self._send(_HEADERS, _END_HEADERS, stream := next(self._streams), self._headers)
        self._windows[stream], self._unsent[stream] = _FIRST_WINDOW, self._request

    def _send_requests(self) -> None:
        windows = self._windows
        for stream, rest in list(self._unsent.items()) if windows[0] else ():
            while size := min(len(rest), _FRAME_BYTES, windows[0], windows[stream]):
                is_last = size == len(rest) and not self._flood.stops_at
                self._send(_DATA, _END_STREAM if is_last else 0, stream, rest[:size].tobytes())
                rest = self._unsent[stream] = rest[size:]
                windows[0] -= size
                windows[stream] -= size
            if not rest:
                del self._unsent[stream]
                self._outcomes["half-sent"] += bool(self._flood.stops_at)
            if not windows[0]:
                break
        if self._frames and not self._writer.is_closing():
            self._writer.write(b"".join(self._frames))
        self._frames.clear()

    def _send(self, kind: int, flags: int, stream: int, payload: bytes = b"") -> None:
        self._frames.append(_HEADER.pack(len(payload) << 8 | kind, flags, stream) + payload)
