"""Stands between a client's connection and gRPC's core, which tells nothing of a call until it hands it over.

The core would hold any number of half-sent requests, and queue any number of calls from one connection. So
the relay reads the header of each HTTP/2 frame (RFC 9113), and knows when each call came and what it holds.
It decodes neither headers nor messages. It adds one header to each call, by which the listener finds it.
"""

import asyncio
import secrets
import socket
import struct
from collections import deque
from functools import partial
from typing import Final, cast

from librt.strings import read_i32_be

from arbiter.runtime.costs.arrivals import Arrival, Arrivals

TICKET_HEADER: Final = "arbiter-ticket"
MAX_FRAME_BYTES: Final = 16 * 1024
# How many calls of one connection may be in the core's queue. The rest wait here, where they cost little.
QUEUED_CALLS: Final = 16
# While the queue is this long, each connection may have only one call in it.
_LONG_QUEUE: Final = 128
# What a call that waits here counts as, besides its frames. It takes less, but this also bounds the wait:
# the room for arriving calls holds a few seconds' worth, and just over the default limit of streams.
_HELD_CALL_BYTES: Final = 2_000

_PREFACE_BYTES: Final = 24
# A frame's header has its length, type, flags and stream.
_HEADER_BYTES: Final = 9
_KIND_AT: Final = 3
_FLAGS_AT: Final = 4
_STREAM_AT: Final = 5
_STREAM_MASK: Final = 0x7FFF_FFFF
_DATA: Final = 0
_HEADERS: Final = 1
_RESET: Final = 3
_CONTINUATION: Final = 9
_END_STREAM: Final = 1
_END_HEADERS: Final = 4
_CANCEL: Final = 8
# Clients report this as RESOURCE_EXHAUSTED.
_ENHANCE_YOUR_CALM: Final = 11
# A literal that changes no state of the decoder (RFC 7541, 6.2.2).
_TICKET_NAME: Final = bytes([0, len(TICKET_HEADER)]) + TICKET_HEADER.encode()


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


def _frame_end(data: bytes, start: int) -> int:
    """Where the frame that begins at `start` ends, or 0 if some of it has yet to come."""
    if start + _HEADER_BYTES > len(data):
        return 0
    end = start + _HEADER_BYTES + (data[start] << 16 | data[start + 1] << 8 | data[start + 2])
    return end if end <= len(data) else 0


def _stream_of(data: bytes, start: int) -> int:
    return int(read_i32_be(data, start + _STREAM_AT)) & _STREAM_MASK


class Core:
    """Where the core listens, and the calls in its queue. It serves no call that lacks a relay's ticket."""

    def __init__(self, address: str | tuple[str, int], arrivals: Arrivals) -> None:
        self.address = address
        self.arrivals = arrivals
        self.queued: dict[str, _Call] = {}

    def take(self, ticket: str) -> Arrival | None:
        """For a call that the core has handed over. None if it has ended, or did not come through a relay."""
        if (call := self.queued.get(ticket)) is None:
            return None
        self.arrivals.note_wait(call.came_at)
        call.relay.leave_queue(call)
        return call.arrival


class _Call:
    __slots__ = ("arrival", "came_at", "held", "is_whole", "relay", "stream", "ticket", "unread")

    def __init__(self, relay: "Relay", stream: int, ticket: str) -> None:
        self.relay = relay
        self.stream = stream
        self.ticket = ticket
        self.came_at = 0.0
        # Until it is passed to the core: its frames, and what they say of its request.
        self.held = bytearray()
        self.unread = 0
        self.is_whole = False
        self.arrival: Arrival | None = None


class Relay(asyncio.Protocol):
    """The client's side of one connection."""

    def __init__(self, core: Core, connection: Arrival) -> None:
        self._core = core
        self._connection = connection
        self._secret = secrets.token_hex(8)
        self._inner: asyncio.Transport | None = None
        # The start of a frame from each side.
        self._from_client = self._from_core = b""
        self._to_core = bytearray()
        self._greeted = False
        self._calls: dict[int, _Call] = {}
        self._last_stream = 0
        # The call whose headers are still coming. No other frame may come between them.
        self._opening: _Call | None = None
        # In order, since each call's headers are compressed with those before them.
        self._held: deque[_Call] = deque()
        self._held_bytes = 0
        self._queued = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._client = cast(asyncio.Transport, transport)
        self._connecting = asyncio.create_task(self._connect())

    def data_received(self, data: bytes) -> None:
        data, start = self._from_client + data, 0
        if not self._greeted and len(data) >= _PREFACE_BYTES:
            self._greeted, start = True, _PREFACE_BYTES
            self._to_core += data[:start]
        while self._greeted and (end := _frame_end(data, start)):
            if not self._read(data[start:end]):
                self._client.abort()
                return
            start = end
        self._from_client = data[start:]
        if len(self._from_client) > _HEADER_BYTES + MAX_FRAME_BYTES:
            self._client.abort()
        else:
            self._pass_on()

    def pause_writing(self) -> None:
        if self._inner:
            self._inner.pause_reading()

    def resume_writing(self) -> None:
        if self._inner and not self._inner.is_closing():
            self._inner.resume_reading()
        self._weigh()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connecting.cancel()
        self._connection.close()
        self._held.clear()
        self._opening = None
        for call in list(self._calls.values()):
            self._forget(call)
        if self._inner:
            self._inner.abort()
            self._inner = None

    def leave_queue(self, call: _Call) -> None:
        if self._core.queued.pop(call.ticket, None):
            self._queued -= 1
            # Several at a time, to spare writes.
            if self._held and self._queued in (0, QUEUED_CALLS // 2):
                asyncio.get_running_loop().call_soon(self._pass_on)

    def answer_received(self, data: bytes) -> None:
        """Only whole frames are passed on, so that a reset can be sent at any time."""
        data, start = self._from_core + data, 0
        while end := _frame_end(data, start):
            kind = data[start + _KIND_AT]
            ends = kind == _RESET or (kind == _HEADERS and data[start + _FLAGS_AT] & _END_STREAM > 0)
            if ends and (call := self._calls.get(_stream_of(data, start))) and call.arrival:
                self._forget(call)
            start = end
        self._from_core = data[start:]
        if not self._client.is_closing():
            self._client.write(data[:start])
            self._weigh()

    async def _connect(self) -> None:
        loop, address = asyncio.get_running_loop(), self._core.address
        try:
            # uvloop cannot connect to an abstract socket by name.
            with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as inner:
                inner.setblocking(False)
                await loop.sock_connect(inner, address)
                connected = socket.socket(fileno=inner.detach())
            side = partial(_CoreSide, self, self._client)
            self._inner, _ = await loop.connect_accepted_socket(side, connected)
        except OSError:
            self._client.abort()
        else:
            self._pass_on()

    def _read(self, frame: bytes) -> bool:
        """False for a frame that no gRPC client sends."""
        kind, flags, stream = frame[_KIND_AT], frame[_FLAGS_AT], _stream_of(frame, 0)
        call = self._opening
        if kind == _HEADERS and not call and stream > self._last_stream:
            self._last_stream = stream
            call = self._opening = self._calls[stream] = _Call(self, stream, f"{self._secret}{stream}")
            self._held_bytes += _HELD_CALL_BYTES
        elif call or kind in (_HEADERS, _CONTINUATION):
            if not call or kind != _CONTINUATION or stream != call.stream:
                return False
        elif (call := self._calls.get(stream)) is None:
            self._to_core += frame
            return True
        if call is self._opening and flags & _END_HEADERS:
            frame = _frame(kind, flags & ~_END_HEADERS, stream, frame[_HEADER_BYTES:])
            ticket = _TICKET_NAME + bytes([len(call.ticket)]) + call.ticket.encode()
            frame += _frame(_CONTINUATION, _END_HEADERS, stream, ticket)
            self._opening, call.came_at = None, self._core.arrivals.now()
            self._held.append(call)
        size = len(frame) - _HEADER_BYTES if kind == _DATA else 0
        is_last = kind in (_DATA, _HEADERS) and bool(flags & _END_STREAM)
        if arrival := call.arrival:
            self._to_core += frame
            arrival.is_whole |= is_last
            arrival.hold(arrival.unread + size)
        else:
            call.held += frame
            call.unread += size
            call.is_whole |= is_last
            self._held_bytes += len(frame)
        if kind == _RESET:
            self._forget(call)
        return True

    def _pass_on(self) -> None:
        while self._held and self._has_room() and self._connection.is_open:
            call = self._held.popleft()
            self._to_core += call.held
            self._held_bytes -= _HELD_CALL_BYTES + len(call.held)
            call.held.clear()
            if call.stream in self._calls:
                self._queued += 1
                self._core.queued[call.ticket] = call
                connection, end = self._connection, partial(self._reset, call)
                arrival = call.arrival = Arrival(self._core.arrivals, connection.address, end, connection)
                arrival.is_whole = call.is_whole
                arrival.hold(call.unread)
        self._flush()
        self._weigh()

    def _has_room(self) -> bool:
        return self._queued < (QUEUED_CALLS if len(self._core.queued) < _LONG_QUEUE else 1)

    def _flush(self) -> None:
        if self._to_core and self._inner and not self._inner.is_closing():
            self._inner.write(bytes(self._to_core))
            self._to_core.clear()

    def _weigh(self) -> None:
        """What the connection holds itself, which includes answers that its client is slow to take."""
        if self._connection.is_open:
            unsent = self._client.get_write_buffer_size() + len(self._to_core)
            unsent += self._inner.get_write_buffer_size() if self._inner else 0
            if (size := len(self._from_client) + self._held_bytes + unsent) != self._connection.unread:
                self._connection.hold(size)

    def _reset(self, call: _Call) -> None:
        self._forget(call)
        self._to_core += _frame(_RESET, 0, call.stream, _CANCEL.to_bytes(4))
        self._flush()
        if not self._client.is_closing():
            self._client.write(_frame(_RESET, 0, call.stream, _ENHANCE_YOUR_CALM.to_bytes(4)))

    def _forget(self, call: _Call) -> None:
        self._calls.pop(call.stream, None)
        self.leave_queue(call)
        if call.arrival:
            call.arrival.close()


class _CoreSide(asyncio.Protocol):
    def __init__(self, relay: Relay, client: asyncio.Transport) -> None:
        self._relay = relay
        self._client = client

    def data_received(self, data: bytes) -> None:
        self._relay.answer_received(data)

    def pause_writing(self) -> None:
        if not self._client.is_closing():
            self._client.pause_reading()

    def resume_writing(self) -> None:
        if not self._client.is_closing():
            self._client.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        # A client that has stopped reading would otherwise keep its place for good.
        if self._client.is_closing() or not self._client.get_write_buffer_size():
            self._client.close()
        else:
            asyncio.get_running_loop().call_later(1, self._client.abort)
