"""A listening port: accepts a bounded number of connections, and does their TLS handshakes."""

import asyncio
import socket
import ssl
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Final

from arbiter.rpc.listening import BACKLOG, Address
from arbiter.runtime.costs.arrivals import Arrival, Arrivals

HANDSHAKE_SECONDS: Final = 20
# For a whole request to arrive, and for an HTTP connection to idle between requests.
REQUEST_SECONDS: Final = 20
# A full port makes room only at the cost of a caller that has more connections than this.
FEW_CONNECTIONS: Final = 16
_ACCEPTS_A_PASS: Final = 32
_RETRY_SECONDS: Final = 0.1

_SOCKET_OPTIONS: Final = [
    (socket.IPPROTO_TCP, "TCP_NODELAY", 1),
    # Find a client that vanished from an idle stream, in about the time that gRPC's pings take.
    (socket.SOL_SOCKET, "SO_KEEPALIVE", 1),
    (socket.IPPROTO_TCP, "TCP_KEEPIDLE", 30),
    (socket.IPPROTO_TCP, "TCP_KEEPINTVL", 5),
    (socket.IPPROTO_TCP, "TCP_KEEPCNT", 4),
]


class Port:
    """asyncio's own server would accept any number of connections, and hide those in a TLS handshake.

    `protocol` is given each connection's arrival, which it must close when the connection is lost.
    """

    def __init__(
        self,
        address: Address,
        protocol: Callable[[Arrival], asyncio.Protocol],
        tls: Callable[[], ssl.SSLContext] | None,
        max_connections: int,
        arrivals: Arrivals,
    ) -> None:
        self._protocol = protocol
        self._tls = tls
        self._max_connections = max_connections
        self._arrivals = arrivals
        self._loop = asyncio.get_running_loop()
        # Oldest first. Those that have closed are removed only when the count matters.
        self._connections: list[Arrival] = []
        self._count_at = 0
        self._full_until = 0.0
        self._tasks: set[asyncio.Task[None]] = set()
        self._socket = address.bind()
        self._socket.setblocking(False)
        for level, name, value in _SOCKET_OPTIONS:
            if hasattr(socket, name):
                self._socket.setsockopt(level, getattr(socket, name), value)
        self.address = Address(address.host, self._socket.getsockname()[1])

    def open(self) -> None:
        self._tasks.add(asyncio.create_task(self._accept()))

    async def close(self) -> None:
        """Leaves the open connections alone. May be called again."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._socket.close()

    async def close_connections(self, grace_seconds: float) -> None:
        deadline = self._loop.time() + grace_seconds
        while self._loop.time() < deadline and any(each.is_open for each in self._connections):
            await asyncio.sleep(0.005)
        for connection in self._connections:
            connection.end()

    async def _accept(self) -> None:
        # When each was accepted, since the system's queue was last empty. The next came after the first.
        accepted: deque[float] = deque(maxlen=BACKLOG)
        while True:
            try:
                for _ in range(_ACCEPTS_A_PASS):
                    self._take(*self._socket.accept())
                    accepted.append(self._arrivals.now())
            except BlockingIOError:
                accepted.clear()
                await self._wait_for_client()
            except OSError:
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self._arrivals.note_wait(accepted[0])
                await asyncio.sleep(0)

    async def _wait_for_client(self) -> None:
        waiting = asyncio.Event()
        self._loop.add_reader(self._socket.fileno(), waiting.set)
        try:
            await waiting.wait()
        finally:
            self._loop.remove_reader(self._socket.fileno())

    def _take(self, client: socket.socket, peer: tuple[str, int]) -> None:
        if not self._has_room():
            self._arrivals.accounts.metrics.dropped["connections"].inc()
            client.close()
            return
        arrival = Arrival(self._arrivals, peer[0], partial(_hang_up, client))
        self._connections.append(arrival)
        self._tasks.add(handshake := asyncio.create_task(self._shake_hands(client, arrival)))
        handshake.add_done_callback(self._tasks.discard)
        arrival.hold(0)

    def _has_room(self) -> bool:
        """A full port closes the oldest connections of the caller that has the most."""
        if len(self._connections) < self._count_at:
            return True
        if self._loop.time() < self._full_until:
            return False
        self._connections = [each for each in self._connections if each.is_open]
        self._count_at = min(self._max_connections, 2 * len(self._connections) + FEW_CONNECTIONS)
        if len(self._connections) < self._max_connections:
            return True
        by_payer = defaultdict(list)
        for each in self._connections:
            if not each.is_trusted:
                by_payer[each.payer].append(each)
        most = max(by_payer.values(), key=len, default=[])
        if len(most) <= FEW_CONNECTIONS:
            self._full_until = self._loop.time() + _RETRY_SECONDS
            return False
        for each in most[: len(most) // FEW_CONNECTIONS]:
            each.drop("connections")
        return True

    async def _shake_hands(self, client: socket.socket, arrival: Arrival) -> None:
        try:
            transport, _ = await self._loop.connect_accepted_socket(
                partial(self._protocol, arrival),
                client,
                ssl=self._tls() if self._tls else None,
                ssl_handshake_timeout=HANDSHAKE_SECONDS if self._tls else None,
            )
        except OSError:
            arrival.close()
            client.close()
        else:
            arrival.ends_with(transport.abort)


def _hang_up(client: socket.socket) -> None:
    """The event loop may be using the socket, and closes it when it sees this."""
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)
