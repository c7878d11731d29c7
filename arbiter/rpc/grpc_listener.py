"""Serves the dispatcher's methods over gRPC, with standard health and reflection."""

from contextlib import aclosing
from typing import Any, Final, NoReturn
from urllib.parse import unquote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_health.v1._async import HealthServicer

from arbiter.core.refusal import Refusal
from arbiter.rpc.dispatch import MAX_REQUEST_BYTES, Dispatcher, Method
from arbiter.rpc.listening import Address, Tls
from arbiter.rpc.reflection import add_reflection
from arbiter.rpc.refusals import status_of

# The health service name that stays SERVING while the store is down, for probes that restart the process.
LIVENESS: Final = "liveness"

_CODES: Final = {code.value[0]: code for code in grpc.StatusCode}
_OPTIONS: Final = {
    # By default a second server would share the port silently.
    "grpc.so_reuseport": 0,
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    # By default a burst of new streams is partly cancelled.
    "grpc.server.max_pending_requests": 30_000,
    "grpc.server.max_pending_requests_hard_limit": 40_000,
    # A fixed window spares the pings that would size it, and nothing here reads channelz's counters.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": MAX_REQUEST_BYTES,
    "grpc.enable_channelz": 0,
    # Find dead clients, and let clients look for a dead server every 5 seconds or more.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 4_000,
}


class GrpcListener:
    def __init__(self, dispatcher: Dispatcher, address: Address, tls: Tls | None) -> None:
        self._dispatcher = dispatcher
        self._server = server = grpc.aio.server(options=list(_OPTIONS.items()))
        self._services = sorted(
            {method.descriptor.containing_service.full_name for method in dispatcher.methods}
        )
        for service in self._services:
            handlers = {
                method.descriptor.name: self._handler(method)
                for method in dispatcher.methods
                if method.descriptor.containing_service.full_name == service
            }
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
        self._health = HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        add_reflection(server, [*self._services, health.SERVICE_NAME])
        self.address = Address(address.host, self._bind(address, tls))

    async def start(self) -> None:
        await self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        await self.set_ready(True)
        await self._server.start()

    async def set_ready(self, ready: bool) -> None:
        status = (
            health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        )
        for service in "", *self._services:
            await self._health.set(service, status)

    async def stop(self, grace_seconds: float) -> None:
        await self._server.stop(grace_seconds)

    def _bind(self, address: Address, tls: Tls | None) -> int:
        # Tried first because gRPC names no cause, and is content with any one of a host's addresses.
        address.bind().close()
        try:
            if tls is None:
                return self._server.add_insecure_port(str(address))
            client_ca = tls.client_ca.read_bytes() if tls.client_ca else None
            pair = (tls.key.read_bytes(), tls.cert.read_bytes())
            credentials = grpc.ssl_server_credentials([pair], client_ca, require_client_auth=bool(client_ca))
            return self._server.add_secure_port(str(address), credentials)
        except RuntimeError:
            raise OSError(f"cannot listen on {address}") from None

    def _handler(self, method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        """Requests arrive as bytes, since gRPC would answer a message that it cannot parse with INTERNAL."""
        dispatcher = self._dispatcher

        async def unary(request: bytes, context: Any) -> bytes:
            try:
                return (await dispatcher.unary(method, request, *_credentials(context))).SerializeToString()
            except Refusal as refusal:
                await _abort(context, refusal)

        async def stream(request: Any, context: Any) -> None:
            try:
                async with aclosing(dispatcher.stream(method, request, *_credentials(context))) as responses:
                    async for response in responses:
                        await context.write(
                            response if isinstance(response, bytes) else response.SerializeToString()
                        )
            except Refusal as refusal:
                await _abort(context, refusal)
            except grpc.aio.InternalError:
                # This is how a write reports that the client has gone.
                return

        if method.descriptor.client_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        if method.descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(stream)
        return grpc.unary_unary_rpc_method_handler(unary)


def _credentials(context: Any) -> tuple[str, str]:
    """The call's authorization, and its peer's host."""
    host = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    for key, value in context.invocation_metadata():
        if key == "authorization":
            return value, host
    return "", host


async def _abort(context: Any, refusal: Refusal) -> NoReturn:
    status = status_of(refusal)
    await context.abort(
        _CODES[status.code], status.message, (("grpc-status-details-bin", status.SerializeToString()),)
    )
    raise AssertionError("abort() always raises")
