"""Listens for HTTP, on the web port and the metrics port."""

import asyncio
from collections.abc import Coroutine
from contextvars import Context, ContextVar
from functools import partial
from typing import Any, Final, cast

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.port import REQUEST_SECONDS, Port
from arbiter.runtime.costs.arrivals import Arrival, Arrivals

# That of the running request's connection, which carries one call at a time.
ARRIVAL: Final[ContextVar[Arrival]] = ContextVar("arrival")
# Where a request's scope has the function that gives its connection to another protocol.
HAND_OVER: Final = "arbiter.hand_over"


class _Joining:
    """A transport that can join several writes into one. uvicorn writes even a short reply in three."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._pieces: list[bytes] | None = None
        self.is_closing = transport.is_closing

    def hold(self) -> None:
        self._pieces = self._pieces or []

    def write(self, data: bytes) -> None:
        if self._pieces is None:
            self._transport.write(data)
        else:
            self._pieces.append(data)

    def flush(self) -> None:
        pieces, self._pieces = self._pieces, None
        if pieces and not self.is_closing():
            self._transport.write(b"".join(pieces))

    def close(self) -> None:
        self.flush()
        self._transport.close()


class _BoundedProtocol(H11Protocol):
    """By itself, uvicorn waits for a slow request for ever, and holds any number of them."""

    def __init__(self, config: uvicorn.Config, state: ServerState, arrival: Arrival) -> None:
        super().__init__(config, state, {})
        self._arrival = arrival
        self._patience: asyncio.TimerHandle | None = None
        self._running: asyncio.Task[Any] | None = None
        self._cut_short = False
        self.app = self._run

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._out = _Joining(transport)
        self._time_request(True)

    def data_received(self, data: bytes) -> None:
        self._arrival.hold(self._arrival.unread + len(data))
        if self._arrival.is_open:
            super().data_received(data)

    def handle_events(self) -> None:
        super().handle_events()
        arrival, state = self._arrival, self.conn.their_state
        was_whole, arrival.is_whole = arrival.is_whole, state not in (h11.IDLE, h11.SEND_BODY)
        self._time_request(not arrival.is_whole)
        # The body of a request that has been answered is thrown away as it comes.
        answered = self.cycle is None or self.cycle.response_complete
        if answered or arrival.is_whole:
            size = arrival.unread
            arrival.hold(len(self.conn.trailing_data[0]))
            if not answered and not was_whole:
                arrival.hold_read(size - arrival.unread)

    def on_response_complete(self) -> None:
        self._out.flush()
        self._arrival.is_whole = False
        self._arrival.begin()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._time_request(False)
        # A call that waits for its turn would not notice, and would keep its request.
        if self._running and (self._arrival.is_pending or not self._arrival.is_open):
            self._cut_short = self._running.cancel()
        self._arrival.close()
        super().connection_lost(exc)
        # Its buffers are in cycles, which only a garbage collection would free.
        self.conn = h11.Connection(h11.SERVER)
        if self.cycle:
            self.cycle.body = bytearray()

    async def _run(self, scope: Any, receive: Any, send: Any) -> None:
        ARRIVAL.set(self._arrival)
        scope[HAND_OVER] = self._hand_over
        task = self._running = asyncio.current_task()
        self.cycle.transport = cast(asyncio.Transport, self._out)
        try:
            if self._arrival.is_open:
                await self.config.loaded_app(scope, receive, partial(self._send, send))
        except asyncio.CancelledError as ending:
            ending.__traceback__ = None
            if not self._cut_short:
                raise
        finally:
            del scope[HAND_OVER]
            if self._running is task:
                self._running = None
            # Or uvicorn would log that there was no response.
            self.cycle.disconnected |= not self._arrival.is_open

    async def _send(self, send: Any, message: Any) -> None:
        self._out.hold()
        await send(message)
        if message["type"] != "http.response.start":
            self._out.flush()

    def _hand_over(
        self, response: bytes, protocol: asyncio.Protocol, work: Coroutine[Any, Any, None]
    ) -> asyncio.Task[None]:
        """Sends `response`, and starts `work` as a call of its own, which keeps nothing of this protocol."""
        task = self.loop.create_task(work, context=Context())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        self.connections.discard(self)
        self.cycle.disconnected, self._arrival.is_whole = True, False
        # These two refer back to the protocol.
        del self.app, self.cycle.on_response
        self.transport.write(response)
        self.transport.set_protocol(protocol)
        protocol.connection_made(self.transport)
        protocol.data_received(self.conn.trailing_data[0])
        self.flow.resume_reading()
        return task

    def _time_request(self, awaited: bool) -> None:
        if awaited and self._patience is None:
            self._patience = self.loop.call_later(REQUEST_SECONDS, self.transport.abort)
        elif not awaited and self._patience is not None:
            self._patience.cancel()
            self._patience = None


class WebListener:
    """Runs uvicorn's protocol without its Server, which would take over the process's signals."""

    def __init__(
        self, app: ASGIApp, address: Address, tls: ServerTls | None, max_connections: int, arrivals: Arrivals
    ) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            ws="none",
            lifespan="off",
            proxy_headers=False,
            access_log=False,
            log_config=None,
            # Its warnings are one for each bad request, with no limit.
            log_level="error",
            timeout_keep_alive=REQUEST_SECONDS,
        )
        config.load()
        self._state = ServerState()
        protocol = partial(_BoundedProtocol, config, self._state)
        self._port = Port(
            address, protocol, (lambda: tls.current.web) if tls else None, max_connections, arrivals
        )
        self.address = self._port.address

    async def start(self) -> None:
        self._port.open()

    async def stop(self, grace_seconds: float) -> None:
        """May be called again."""
        await self._port.close()
        for connection in list(self._state.connections):
            if not connection.transport.is_closing():
                connection.shutdown()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=grace_seconds)
        # To a call that is still running, this looks like its client hanging up.
        await self._port.close_connections(0)
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=1)
