"""One WebSocket's messages. The `websockets` library reads and writes the frames, and this does the I/O.

Bytes are parsed only as a call asks for its next message, so that the caller pays for the parsing.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Final, cast

from websockets.exceptions import PayloadTooBig
from websockets.frames import Close, Frame, Opcode
from websockets.protocol import Protocol, Side

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.method import MAX_REQUEST_BYTES
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.wakeup import Wakeup

# How long a client gets to answer our close, and to take what we had left to send.
CLOSE_SECONDS: Final = 2
FLUSH_SECONDS: Final = 20
# Even as tiny frames, this much is parsed in a millisecond.
_SLICE_BYTES: Final = 1024
_READ_AHEAD_BYTES: Final = 64 * 1024
# A move is shorter, and is not worth weighing.
_FEW_BYTES: Final = 500
_MAX_CLOSE_BYTES: Final = 131
# The library would log every frame, keys included.
SILENT: Final = logging.Logger("websockets", logging.CRITICAL)


class WebSocket:
    """An asyncio protocol. It has no base class, so that it can be compiled.

    `pay` is awaited for each frame that ends no message, such as a ping. `task` ends with the socket.
    """

    def __init__(self, arrival: Arrival, opcode: Opcode, pay: Callable[[], Awaitable[None]]) -> None:
        self.task: asyncio.Task[None] | None = None
        self._arrival = arrival
        self._opcode = opcode
        self._pay = pay
        self._loop = asyncio.get_running_loop()
        self._parser = Protocol(Side.SERVER, max_size=MAX_REQUEST_BYTES, logger=SILENT)
        self._unparsed, self._fragments = bytearray(), bytearray()
        self._frames: list[Frame] = []
        self._arrived = Wakeup()
        self._drained: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._is_open = self._is_reading = True

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # So that a message is charged to its caller until the system has taken all of it.
        self._transport.set_write_buffer_limits(1)

    def data_received(self, data: bytes) -> None:
        if self._is_open:
            self._unparsed += data
            self._arrived.wake()
            if len(self._unparsed) > _READ_AHEAD_BYTES and self._is_reading:
                self._is_reading = False
                self._transport.pause_reading()
            self._weigh()
        elif len(data) <= _MAX_CLOSE_BYTES:
            self._transport.close()

    def eof_received(self) -> None:
        """Returning nothing closes the connection."""

    def pause_writing(self) -> None:
        self._drained = self._loop.create_future()

    def resume_writing(self) -> None:
        if self._drained:
            self._drained.set_result(None)
            self._drained = None

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop()
        self._arrival.close()

    async def receive(self, expected: Opcode) -> bytes:
        """The next message. Once the client has closed, it waits to be cancelled."""
        while True:
            while not self._frames:
                if self._unparsed:
                    self._parse()
                else:
                    self._read_on()
                    await self._arrived.wait()
            frame = self._frames.pop()
            if frame.opcode is expected or frame.opcode is Opcode.CONT:
                if frame.fin and not self._fragments:
                    self._weigh()
                    return bytes(frame.data)
                self._fragments += frame.data
                if frame.fin:
                    message = bytes(self._fragments)
                    self._fragments.clear()
                    self._weigh()
                    return message
            elif frame.opcode is Opcode.CLOSE:
                self._write(Opcode.CLOSE, frame.data)
                self._stop()
                self._hang_up()
            elif frame.opcode is Opcode.PING:
                self._write(Opcode.PONG, frame.data)
                await self._drain()
            elif frame.opcode is not Opcode.PONG:
                raise Refusal(
                    General.INVALID_REQUEST, f"this message must be a {expected.name.lower()} frame"
                )
            del frame
            await self._pay()

    async def send(self, message: bytes) -> None:
        self._write(self._opcode, message)
        if self._drained:
            await self._drain()

    def close(self, code: int, reason: str = "", last_words: bytes = b"") -> None:
        """It reads on until the client answers, since a reset could destroy what is still on its way."""
        if self._is_open:
            if last_words:
                self._write(Opcode.TEXT, last_words)
            self._write(Opcode.CLOSE, Close(code, reason).serialize())
            self._stop()
            self._read_on()
            self._arrival.hold(self._transport.get_write_buffer_size())
            self._timer = self._loop.call_later(CLOSE_SECONDS, self._hang_up)

    def _parse(self) -> None:
        parser = self._parser
        parser.receive_data(self._unparsed[:_SLICE_BYTES])
        del self._unparsed[:_SLICE_BYTES]
        # Its own answers would be out of order, and would close with no reason.
        parser.data_to_send()
        if error := parser.parser_exc:
            error.__traceback__ = None
            if isinstance(error, PayloadTooBig):
                raise Refusal(General.LIMIT_REACHED, f"a request may have {MAX_REQUEST_BYTES} bytes")
            raise Refusal(General.INVALID_REQUEST, f"the frame is malformed: {error}")
        self._frames = cast(list[Frame], parser.events_received())[::-1]

    def _read_on(self) -> None:
        if not self._is_reading and not self._transport.is_closing():
            self._is_reading = True
            self._transport.resume_reading()

    def _weigh(self) -> None:
        size = len(self._unparsed) + len(self._parser.reader.buffer) + len(self._fragments)
        if size > _FEW_BYTES or self._arrival.unread:
            self._arrival.hold(size)

    def _write(self, opcode: Opcode, data: bytes | bytearray | memoryview) -> None:
        if self._is_open and not self._transport.is_closing():
            self._transport.write(Frame(opcode, data).serialize(mask=False))

    async def _drain(self) -> None:
        if self._drained:
            await asyncio.shield(self._drained)

    def _hang_up(self) -> None:
        self._transport.close()
        self._timer = self._loop.call_later(FLUSH_SECONDS, self._transport.abort)

    def _stop(self) -> None:
        self._is_open = False
        if self._timer:
            self._timer.cancel()
        if self.task:
            self.task.cancel()
            self.task = None
        # The parser and its generator are in a cycle, which only a garbage collection would free.
        self._parser.parser.close()
        self._frames.clear()
        for buffer in self._parser.reader.buffer, self._unparsed, self._fragments:
            buffer.clear()
