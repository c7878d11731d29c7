"""One WebSocket's messages. The `websockets` library reads and writes the frames, and this does the I/O.

Bytes are parsed only as a call asks for its next message, so that the caller pays for the parsing.
"""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from typing import Final, cast

from websockets.exceptions import PayloadTooBig, ProtocolError
from websockets.frames import Close, Frame, Opcode

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.method import MAX_REQUEST_BYTES
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.wakeup import Wakeup

# How long a client gets to answer our close, and to take what we had left to send.
CLOSE_SECONDS: Final = 2
FLUSH_SECONDS: Final = 20
_READ_AHEAD_BYTES: Final = 64 * 1024
# A move is shorter, and is not worth weighing.
_FEW_BYTES: Final = 500
_MAX_CLOSE_BYTES: Final = 131
# What comes before a short message depends only on its opcode and length, so it is made once.
_SHORT_BYTES: Final = 4096
_HEADS: Final[dict[Opcode, dict[int, bytes]]] = {Opcode.TEXT: {}, Opcode.BINARY: {}}
_CONTINUATION: Final = Opcode.CONT
_CLOSE: Final = Opcode.CLOSE


def _finished(steps: Generator[None, None, Frame]) -> Frame | None:
    """None if the parser needs more bytes."""
    try:
        next(steps)
    except StopIteration as end:
        frame = cast(Frame, end.value)
        if frame.opcode is _CLOSE:
            Close.parse(frame.data)
        return frame
    return None


class WebSocket(asyncio.Protocol):
    """`pay` is awaited for each frame that ends no message, such as a ping. `task` ends with the socket."""

    def __init__(self, arrival: Arrival, opcode: Opcode, pay: Callable[[], Awaitable[None]]) -> None:
        self.task: asyncio.Task[None] | None = None
        self._arrival = arrival
        self._opcode = opcode
        self._pay = pay
        self._loop = asyncio.get_running_loop()
        self._heads = _HEADS[opcode]
        self._unparsed = bytearray()
        # How many bytes the frame that is being parsed needs next.
        self._wanted = 0
        # Those of a message that has begun in an earlier frame.
        self._fragments: bytearray | None = None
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
            if len(self._unparsed) > self._wanted + _READ_AHEAD_BYTES and self._is_reading:
                self._is_reading = False
                self._transport.pause_reading()
            self._weigh()
        elif len(data) <= _MAX_CLOSE_BYTES:
            self._transport.close()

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
        while (message := await self._take_frame(expected)) is None:
            await self._pay()
        return message

    async def send(self, message: bytes) -> None:
        if (head := self._heads.get(len(message))) is not None:
            self._write_bytes(head + message)
        else:
            self._write_bytes(frame := Frame(self._opcode, message).serialize(mask=False))
            if len(message) <= _SHORT_BYTES:
                self._heads[len(message)] = frame.removesuffix(message)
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

    async def _take_frame(self, expected: Opcode) -> bytes | None:
        """The message that the next frame ends, if any."""
        frame = await self._parse_frame()
        opcode, data, fragments = frame.opcode, frame.data, self._fragments
        if opcode is (expected if fragments is None else _CONTINUATION):
            if fragments is not None:
                fragments += data
                data = fragments
            self._fragments = None if frame.fin else fragments or bytearray(data)
            self._weigh()
            return bytes(data) if frame.fin else None
        if opcode is Opcode.CLOSE:
            self._write(Opcode.CLOSE, data)
            self._stop()
            self._hang_up()
        elif opcode is Opcode.PING:
            self._write(Opcode.PONG, data)
            await self._drain()
        elif opcode is not Opcode.PONG:
            due = expected.name.lower() if fragments is None else "continuation"
            raise Refusal(General.INVALID_REQUEST, f"this message must be a {due} frame")
        return None

    async def _parse_frame(self) -> Frame:
        while not self._unparsed:
            await self._wait_for_bytes()
        room = MAX_REQUEST_BYTES - len(self._fragments or b"")
        steps = Frame.parse(self._take_bytes, mask=True, max_size=room)
        while True:
            try:
                if frame := _finished(steps):
                    return frame
            except PayloadTooBig:
                raise Refusal(
                    General.LIMIT_REACHED, f"a request may have {MAX_REQUEST_BYTES} bytes"
                ) from None
            except (ProtocolError, UnicodeDecodeError) as error:
                raise Refusal(General.INVALID_REQUEST, f"the frame is malformed: {error}") from None
            await self._wait_for_bytes()

    def _take_bytes(self, count: int) -> Generator[None, None, bytearray]:
        self._wanted = count
        while len(self._unparsed) < count:
            yield None
        taken, self._wanted = self._unparsed[:count], 0
        del self._unparsed[:count]
        return taken

    async def _wait_for_bytes(self) -> None:
        self._read_on()
        await self._arrived.wait()

    def _read_on(self) -> None:
        if not self._is_reading and not self._transport.is_closing():
            self._is_reading = True
            self._transport.resume_reading()

    def _weigh(self) -> None:
        size = len(self._unparsed) + len(self._fragments or b"")
        if size > _FEW_BYTES or self._arrival.unread:
            self._arrival.hold(size)

    def _write(self, opcode: Opcode, data: bytes | bytearray | memoryview) -> None:
        self._write_bytes(Frame(opcode, data).serialize(mask=False))

    def _write_bytes(self, frame: bytes) -> None:
        if self._is_open and not self._transport.is_closing():
            self._transport.write(frame)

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
        self._unparsed.clear()
        self._fragments = None
