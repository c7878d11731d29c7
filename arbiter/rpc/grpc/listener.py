"""Serves the dispatcher's methods over gRPC, with standard health and reflection."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any, Final, NoReturn
from urllib.parse import unquote

import grpc
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.dispatch import MAX_REQUEST_BYTES, Dispatcher, Method
from arbiter.rpc.grpc.health import HEALTH, HealthService
from arbiter.rpc.grpc.reflection import REFLECTIONS, Reflection
from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.refusals import status_of
from arbiter.rpc.request_ids import Headers, take_request_ids

# How long a call's one request may take to arrive.
REQUEST_SECONDS: Final = 20

# gRPC queues each registered method's calls apart, so these never wait behind a flood of another RPC.
# The rest share one queue, because every queue adds to the cost of every call.
_URGENT: Final = ("Check", "GetMatch", "SubmitAction", "WatchMatch", "Play")
_ENDINGS: Final = (asyncio.CancelledError, grpc.aio.AbortError)
_CODES: Final = {code.value[0]: code for code in grpc.StatusCode}
_OPTIONS: Final = {
    # By default a second server would share the port silently.
    "grpc.so_reuseport": 0,
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    # By default a burst of new streams is partly cancelled.
    "grpc.server.max_pending_requests": 30_000,
    "grpc.server.max_pending_requests_hard_limit": 40_000,
    # A fixed window spares the pings that would size it. gRPC holds this much of a stream that we are not
    # reading, and no account is charged for it.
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


class GrpcListener:
    def __init__(
        self, dispatcher: Dispatcher, address: Address, tls: ServerTls | None, max_connections: int
    ) -> None:
        self._dispatcher = dispatcher
        self._server = grpc.aio.server(
            options=[*_OPTIONS.items(), ("grpc.max_allowed_incoming_connections", max_connections)]
        )
        services: dict[str, dict[str, Any]] = {}
        for method in dispatcher.methods:
            handlers = services.setdefault(method.descriptor.containing_service.full_name, {})
            handlers[method.descriptor.name] = self._handler(method)
        self.health = HealthService(services)
        self._reflection = Reflection([*sorted(services), HEALTH])
        services[HEALTH] = {
            "Check": grpc.stream_unary_rpc_method_handler(self._check, HealthCheckRequest.FromString),
            "List": grpc.stream_unary_rpc_method_handler(self._list),
            "Watch": grpc.stream_stream_rpc_method_handler(self._watch, HealthCheckRequest.FromString),
        }
        for name in REFLECTIONS:
            services[name] = {
                "ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(
                    self._reflect, ServerReflectionRequest.FromString
                )
            }
        for name, handlers in services.items():
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            urgent = {method: handler for method, handler in handlers.items() if method in _URGENT}
            self._server.add_registered_method_handlers(name, urgent)
        self.address = Address(address.host, self._bind(address, tls))

    async def start(self) -> None:
        await self._server.start()

    async def stop(self, grace_seconds: float) -> None:
        await self._server.stop(grace_seconds)

    def _bind(self, address: Address, tls: ServerTls | None) -> int:
        # Tried first because gRPC names no cause, and is content with any one of a host's addresses.
        address.bind().close()
        try:
            if tls is None:
                return self._server.add_insecure_port(str(address))
            return self._server.add_secure_port(str(address), _following(tls))
        except RuntimeError:
            raise OSError(f"cannot listen on {address}") from None

    def _handler(self, method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        """Requests arrive as bytes, since gRPC would answer a message that it cannot parse with UNKNOWN."""
        dispatcher = self._dispatcher

        # gRPC keeps the error that ends a call. With a traceback, that would keep the call's frames and all
        # that they hold, in a cycle that only a garbage collection frees.

        async def unary(_: object, context: Any) -> bytes:
            authorization, host, echo = _read_metadata(context)
            try:
                try:
                    response = await dispatcher.unary(method, await _request(context), authorization, host)
                except Refusal as refusal:
                    await _abort(context, status_of(refusal), echo)
                if echo:
                    await _send_echo(context, echo)
                return response
            except _ENDINGS as ending:
                ending.__traceback__ = ending.__context__ = None
                raise

        async def stream(_: object, context: Any) -> None:
            authorization, host, echo = _read_metadata(context)
            try:
                request = (
                    _requests(context) if method.descriptor.client_streaming else await _request(context)
                )
                await _write(context, dispatcher.stream(method, request, authorization, host), echo)
            except _ENDINGS as ending:
                ending.__traceback__ = ending.__context__ = None
                raise

        if method.descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.stream_unary_rpc_method_handler(unary)

    async def _check(self, _: object, context: Any) -> bytes:
        """No limit applies, so that a busy address cannot fail a probe."""
        response = self.health.check(await _request(context))
        if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
            await context.abort(grpc.StatusCode.NOT_FOUND, "there is no such service")
        return response.SerializeToString()

    async def _list(self, _: object, context: Any) -> bytes:
        await _request(context)
        return self.health.list().SerializeToString()

    async def _watch(self, _: object, context: Any) -> None:
        request, host = await _request(context), _host(context)
        await _write(context, self._dispatcher.standard("Health/Watch", self.health.watch, request, host))

    async def _reflect(self, _: object, context: Any) -> None:
        requests, host = _requests(context), _host(context)
        await _write(
            context, self._dispatcher.standard("reflection", self._reflection.answer, requests, host)
        )


def _following(tls: ServerTls) -> grpc.ServerCredentials:
    """Credentials that follow a reload. gRPC asks before each handshake, from a thread of its own."""
    given = tls.current

    def configuration() -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration([(given.key, given.cert)], given.client_ca)

    def if_changed() -> Any:
        nonlocal given
        if given is tls.current:
            return None
        given = tls.current
        return configuration()

    return grpc.dynamic_ssl_server_credentials(configuration(), if_changed, bool(given.client_ca))


async def _request(context: Any) -> Any:
    """Every method is registered as taking a stream, since gRPC would wait for one request for good."""
    try:
        async with asyncio.timeout(REQUEST_SECONDS):
            if (request := await context.read()) is not grpc.aio.EOF:
                return request
            # Most likely the call is over, and gRPC is about to cancel this task.
            await asyncio.Future()
    except DecodeError:
        await _abort(context, status_of(_malformed()))
    except TimeoutError:
        await context.abort(
            grpc.StatusCode.DEADLINE_EXCEEDED, f"no request came in {REQUEST_SECONDS} seconds"
        )
    raise AssertionError("abort() always raises")


async def _requests(context: Any) -> AsyncIterator[Any]:
    """gRPC's own iterator warns of a coroutine that was never awaited, if it goes unread."""
    try:
        while (request := await context.read()) is not grpc.aio.EOF:
            yield request
            # Or an idle stream would keep its last message.
            del request
    except DecodeError:
        raise _malformed() from None


def _malformed() -> Refusal:
    """For health and reflection, whose requests gRPC parses. It would log a traceback for each bad one."""
    return Refusal(General.INVALID_REQUEST, "the message is not this method's request")


async def _write(context: Any, responses: AsyncGenerator[bytes], echo: Headers = ()) -> None:
    unsent = echo
    try:
        async with aclosing(responses):
            async for response in responses:
                if unsent:
                    await _send_echo(context, unsent)
                    unsent = ()
                await context.write(response)
                del response
    except Refusal as refusal:
        await _abort(context, status_of(refusal), echo)
    except grpc.aio.InternalError:
        # This is how a write reports that the client has gone.
        pass


def _host(context: Any) -> str:
    return unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")


def _read_metadata(context: Any) -> tuple[str, str, Headers]:
    """The call's authorization, its peer's host, and the request ids to echo."""
    metadata = dict(reversed(context.invocation_metadata()))
    return metadata.get("authorization", ""), _host(context), take_request_ids(metadata)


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
