"""Listens for HTTP, on the web port and the metrics port."""

import asyncio
import socket
from contextlib import suppress
from functools import partial
from typing import Final

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from arbiter.rpc.listening import Address, ServerTls

# For a TLS handshake, for a whole request to arrive, and for a connection to idle between requests.
REQUEST_SECONDS: Final = 20
_ACCEPT_RETRY_SECONDS: Final = 0.1

_SOCKET_OPTIONS: Final = [
    (socket.IPPROTO_TCP, "TCP_NODELAY", 1),
    # Find a client that vanished from an idle stream, in about the time that gRPC takes.
    (socket.SOL_SOCKET, "SO_KEEPALIVE", 1),
    (socket.IPPROTO_TCP, "TCP_KEEPIDLE", 30),
    (socket.IPPROTO_TCP, "TCP_KEEPINTVL", 5),
    (socket.IPPROTO_TCP, "TCP_KEEPCNT", 4),
]


class _TimedProtocol(H11Protocol):
    """By itself, uvicorn waits for a slow request for ever."""

    def __init__(self, config: uvicorn.Config, state: ServerState) -> None:
        super().__init__(config, state, {})
        self._patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_request(True)

    def handle_events(self) -> None:
        super().handle_events()
        self._time_request(self.conn.their_state in (h11.IDLE, h11.SEND_BODY))

    def connection_lost(self, exc: Exception | None) -> None:
        self._time_request(False)
        super().connection_lost(exc)

    def _time_request(self, awaited: bool) -> None:
        if awaited and self._patience is None:
            self._patience = self.loop.call_later(REQUEST_SECONDS, self.transport.abort)
        elif not awaited and self._patience is not None:
            self._patience.cancel()
            self._patience = None


class WebListener:
    """Runs uvicorn's protocol without its Server, which would take over the process's signals."""

    def __init__(self, app: ASGIApp, address: Address, tls: ServerTls | None, max_connections: int) -> None:
        self._config = uvicorn.Config(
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
        self._config.load()
        self._max_connections = max_connections
        self._state = ServerState()
        self._tls = tls
        self._accepting: asyncio.Task[None] | None = None
        self._handshakes: set[asyncio.Task[None]] = set()
        self._socket = address.bind()
        self._socket.setblocking(False)
        for level, name, value in _SOCKET_OPTIONS:
            if hasattr(socket, name):
                self._socket.setsockopt(level, getattr(socket, name), value)
        self.address = Address(address.host, self._socket.getsockname()[1])

    async def start(self) -> None:
        self._accepting = asyncio.create_task(self._accept())

    async def stop(self, grace_seconds: float) -> None:
        """May be called again."""
        opening = [task for task in (self._accepting, *self._handshakes) if task]
        for task in opening:
            task.cancel()
        await asyncio.gather(*opening, return_exceptions=True)
        self._socket.close()
        for connection in list(self._state.connections):
            if not connection.transport.is_closing():
                connection.shutdown()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=grace_seconds)
        # To a call that is still running, this looks like its client hanging up.
        for connection in list(self._state.connections):
            connection.transport.abort()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=1)

    async def _accept(self) -> None:
        """asyncio's own server would accept any number of connections, and hide those in a TLS handshake."""
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._socket)
            except OSError:
                await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            if len(self._state.connections) + len(self._handshakes) >= self._max_connections:
                client.close()
            else:
                self._handshakes.add(handshake := asyncio.create_task(self._shake_hands(client)))
                handshake.add_done_callback(self._handshakes.discard)
            # Accepting does not yield while connections are waiting.
            await asyncio.sleep(0)

    async def _shake_hands(self, client: socket.socket) -> None:
        with suppress(OSError):
            await asyncio.get_running_loop().connect_accepted_socket(
                partial(_TimedProtocol, self._config, self._state),
                client,
                ssl=self._tls.current.context if self._tls else None,
                ssl_handshake_timeout=REQUEST_SECONDS if self._tls else None,
            )
