"""Serves the dispatcher's methods over gRPC, with standard health and reflection."""

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Final, NoReturn, cast

import grpc
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.dispatch import Dispatcher
from arbiter.rpc.grpc.health import HEALTH, HealthService
from arbiter.rpc.grpc.reflection import REFLECTIONS, Reflection
from arbiter.rpc.grpc.relay import MAX_FRAME_BYTES, TICKET_HEADER, Core, Relay
from arbiter.rpc.heartbeats import HEARTBEAT_HEADER
from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.message_costs import Receive
from arbiter.rpc.method import MAX_REQUEST_BYTES, Method
from arbiter.rpc.port import HANDSHAKE_SECONDS, REQUEST_SECONDS, Port
from arbiter.rpc.refusals import Calling, not_one_request, status_of
from arbiter.rpc.request_ids import Headers, take_request_ids
from arbiter.runtime.costs.arrivals import Arrival, Arrivals

# What comes before each message: whether it is compressed, and its length.
_PREFIX_BYTES: Final = 5

# gRPC queues each registered method's calls apart, so these never wait behind a flood of another RPC.
# The rest share one queue, because every queue adds to the cost of every call.
_URGENT: Final = ("Check", "GetMatch", "SubmitAction", "WatchMatch", "Play")
_ENDINGS: Final = (asyncio.CancelledError, grpc.aio.AbortError)
_CODES: Final = {code.value[0]: code for code in grpc.StatusCode}
_OPTIONS: Final = {
    "grpc.so_reuseport": 0,
    "grpc.server_handshake_timeout_ms": HANDSHAKE_SECONDS * 1000,
    "grpc.http2.max_frame_size": MAX_FRAME_BYTES,
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    # The relays bound the queue, and gRPC's own limit would cancel calls at random.
    "grpc.server.max_pending_requests": 30_000,
    "grpc.server.max_pending_requests_hard_limit": 40_000,
    # A fixed window spares the pings that would size it. A client may send this much that we are not reading.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 64 * 1024,
    # Nothing here reads these counters.
    "grpc.enable_channelz": 0,
    # Find dead clients, and let clients look for a dead server every 5 seconds or more.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 20_000,
    # This, and not the timeout above, is how long gRPC waits for a ping's answer.
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 4_000,
}


class _Call:
    """One call that the core has handed over. Its messages are bytes, which the dispatcher charges for."""

    def __init__(self, context: Any, metadata: dict[str, str], arrival: Arrival) -> None:
        self.context = context
        self.arrival = arrival
        self.authorization = metadata.get("authorization", "")
        self.beating = HEARTBEAT_HEADER in metadata
        self.echo = self._unsent_echo = take_request_ids(metadata)

    async def request(self) -> bytes:
        """Every method is registered as taking a stream, since gRPC would wait for one request for good."""
        try:
            async with nullcontext() if self.arrival.is_whole else asyncio.timeout(REQUEST_SECONDS):
                request = await self.receive()
                if not self.arrival.is_open:
                    # The call is over, and gRPC is about to cancel this task.
                    raise asyncio.CancelledError
                if request is None or (
                    self.arrival.is_whole and self.arrival.unread and await self.receive() is not None
                ):
                    raise not_one_request()
                return request
        except TimeoutError:
            message = f"no request came in {REQUEST_SECONDS} seconds"
            await self.context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, message)
            raise

    async def receive(self) -> bytes | None:
        if (request := await self.context.read()) is grpc.aio.EOF:
            return None
        self.arrival.hold(max(0, self.arrival.unread - _PREFIX_BYTES - len(request)))
        return cast(bytes, request)

    async def send(self, response: bytes) -> None:
        try:
            if self._unsent_echo:
                self._unsent_echo = ()
                await _send_echo(self.context, self.echo)
            await self.context.write(response)
        except grpc.aio.BaseError:
            # This is how a write reports that the client has gone.
            raise asyncio.CancelledError from None


class GrpcListener(grpc.GenericRpcHandler):
    def __init__(
        self,
        dispatcher: Dispatcher,
        address: Address,
        tls: ServerTls | None,
        max_connections: int,
        arrivals: Arrivals,
    ) -> None:
        self._dispatcher = dispatcher
        self._server = grpc.aio.server(options=[*_OPTIONS.items()])
        self._core = Core(self._listen_inside(), arrivals)
        services: dict[str, dict[str, Any]] = {}
        for method in dispatcher.methods:
            answer = self._stream if method.descriptor.server_streaming else self._unary
            handlers = services.setdefault(method.descriptor.containing_service.full_name, {})
            handlers[method.descriptor.name] = self._handler(
                partial(answer, method), method.descriptor.server_streaming
            )
        self.health = HealthService(services)
        self._reflection = Reflection([*sorted(services), HEALTH])
        services[HEALTH] = {
            "Check": self._handler(self._check),
            "List": self._handler(self._list),
            "Watch": self._handler(self._watch, streams=True),
        }
        for name in REFLECTIONS:
            services[name] = {"ServerReflectionInfo": self._handler(self._reflect, streams=True)}
        for name, handlers in services.items():
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            urgent = {method: handler for method, handler in handlers.items() if method in _URGENT}
            self._server.add_registered_method_handlers(name, urgent)
        self._server.add_generic_rpc_handlers([self])
        context = (lambda: tls.current.grpc) if tls else None
        self._port = Port(address, partial(Relay, self._core), context, max_connections, arrivals)
        self.address = self._port.address

    async def start(self) -> None:
        await self._server.start()
        self._port.open()

    async def stop(self, grace_seconds: float) -> None:
        await self._port.close()
        await self._server.stop(grace_seconds)
        # The relays have yet to pass on the core's last words.
        await self._port.close_connections(min(grace_seconds, 1))

    def service(self, handler_call_details: object) -> "grpc.RpcMethodHandler[Any, Any]":
        """For a method that does not exist. Its calls wait and are paid for as any others are."""
        return self._handler(self._unknown)

    def _listen_inside(self) -> str | Address:
        if sys.platform != "linux":
            return Address("127.0.0.1", self._server.add_insecure_port("127.0.0.1:0"))
        # An abstract socket is faster, and leaves no file behind.
        name = f"arbiter-{secrets.token_hex(8)}"
        self._server.add_insecure_port(f"unix-abstract:{name}")
        return f"\0{name}"

    def _handler(
        self, answer: Callable[[_Call], Awaitable[bytes | None]], streams: bool = False
    ) -> "grpc.RpcMethodHandler[Any, Any]":
        async def handle(_: object, context: Any) -> bytes | None:
            try:
                pairs = context.invocation_metadata()
                # The relay's header comes last, and the first of any other counts.
                if (arrival := self._core.take(dict(pairs).get(TICKET_HEADER, ""))) is None:
                    await context.abort(grpc.StatusCode.CANCELLED, "the call is over")
                    raise AssertionError("abort() always raises")
                call = _Call(context, dict(reversed(pairs)), arrival)
                try:
                    return await answer(call)
                except Refusal as refusal:
                    await _abort(context, status_of(refusal), call.echo)
            except _ENDINGS as ending:
                # gRPC keeps the error that ends a call. With a traceback, that would keep the call's frames
                # and all that they hold, in a cycle that only a garbage collection frees.
                ending.__traceback__ = ending.__context__ = None
                raise

        if streams:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)

    async def _unary(self, method: Method, call: _Call) -> bytes:
        await self._dispatcher.screen(method, call.authorization, call.arrival)
        response = await self._dispatcher.unary(
            method, await call.request(), call.authorization, call.arrival
        )
        if call.echo:
            await _send_echo(call.context, call.echo)
        return response

    async def _stream(self, method: Method, call: _Call) -> None:
        request: bytes | Receive = call.receive
        if not method.descriptor.client_streaming:
            await self._dispatcher.screen(method, call.authorization, call.arrival)
            request = await call.request()
        await self._dispatcher.stream(
            method, request, call.authorization, call.arrival, call.send, call.beating
        )

    async def _check(self, call: _Call) -> bytes:
        """No limit applies, so that a busy address cannot fail a probe."""
        response = self.health.check(_parse(HealthCheckRequest, await call.request()))
        if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
            await call.context.abort(grpc.StatusCode.NOT_FOUND, "there is no such service")
        return response.SerializeToString()

    async def _list(self, call: _Call) -> bytes:
        await self._dispatcher.pace(call.arrival)
        await call.request()
        return self.health.list().SerializeToString()

    async def _watch(self, call: _Call) -> None:
        request = _parse(HealthCheckRequest, await call.request())
        await self._dispatcher.standard("Health/Watch", self.health.watch, request, call.arrival, call.send)

    async def _reflect(self, call: _Call) -> None:
        async def requests() -> AsyncIterator[ServerReflectionRequest]:
            while (request := await call.receive()) is not None:
                yield _parse(ServerReflectionRequest, request)

        await self._dispatcher.standard(
            "reflection", self._reflection.answer, requests(), call.arrival, call.send
        )

    async def _unknown(self, call: _Call) -> bytes:
        await self._dispatcher.pace(call.arrival)
        raise Refusal(Calling.UNKNOWN_METHOD, "there is no such method; reflection lists them")


def _parse(kind: Any, request: bytes) -> Any:
    try:
        return kind.FromString(request)
    except DecodeError:
        raise Refusal(General.INVALID_REQUEST, "the message is not this method's request") from None


async def _send_echo(context: Any, echo: Headers) -> None:
    """Only once there is a response, since a gRPC client does not retry a call whose headers have come."""
    context.set_trailing_metadata(echo)
    # If the client has gone, whatever is sent next fails too.
    with suppress(grpc.aio.InternalError):
        await context.send_initial_metadata(echo)


async def _abort(context: Any, status: Status, echo: Headers = ()) -> NoReturn:
    trailers = (("grpc-status-details-bin", status.SerializeToString()), *echo)
    await context.abort(_CODES[status.code], status.message, trailers)
    raise AssertionError("abort() always raises")
