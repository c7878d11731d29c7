"""Serves the dispatcher's methods over Connect and gRPC-Web. It is the one adapter to connectrpc."""

import asyncio
import gzip
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any, Final, NamedTuple

from connectrpc.code import Code
from connectrpc.compression.gzip import GzipCompression
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import json_format
from protobuf import wkt

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.call_log import CallLog
from arbiter.rpc.dispatch import Dispatcher
from arbiter.rpc.heartbeats import HEARTBEAT_HEADER
from arbiter.rpc.method import MAX_REQUEST_BYTES, Method
from arbiter.rpc.pulling import pull
from arbiter.rpc.refusals import error_info_of, message_of, not_one_request
from arbiter.rpc.web.json_method import JsonMethod
from arbiter.rpc.web.listener import ARRIVAL
from arbiter.rpc.web.refusals import Web
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.worker_pool import WorkerPool

# Compressing more would hold up the serving loop.
MAX_COMPRESSED_BYTES: Final = 512 * 1024
_FRAMES: Final = "; a stream's request starts with a zero byte, and its length in four bytes, big-endian"

Context = RequestContext[Any, Any]


class _Body(NamedTuple):
    codec: str
    data: bytes


class _Codec:
    """Leaves messages to the dispatcher, which charges for them, and counts a bad one like any refusal."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: bytes) -> bytes:
        return message

    def decode(self, data: bytes | bytearray, message_class: type[Any]) -> _Body:
        # It may have been compressed, and the rest of the body may never come.
        ARRIVAL.get().hold_read(len(data))
        return _Body(self._name, bytes(data))


class _Gzip(GzipCompression):
    def compress(self, data: bytes | bytearray | memoryview) -> bytes:
        return super().compress(data) if len(data) <= MAX_COMPRESSED_BYTES else gzip.compress(data, 0)


class _Reason(ErrorDetail):
    """An ErrorInfo that Connect also spells out, as `debug`, for clients with no protobuf."""

    def __init__(self, refusal: Refusal) -> None:
        self._info = info = error_info_of(refusal)
        type_url = f"type.googleapis.com/{info.DESCRIPTOR.full_name}"
        super().__init__(wkt.Any(type_url=type_url, value=info.SerializeToString()))

    def value(self, *_: Any) -> Any:
        return wkt.Struct.from_json(json_format.MessageToJson(self._info))


def _error(refusal: Refusal) -> ConnectError:
    error = ConnectError(Code[refusal.reason.code.name], message_of(refusal), [_Reason(refusal)])
    if task := asyncio.current_task():
        # The library keeps it in a cycle with the call's frames, and so with the request's body.
        task.add_done_callback(lambda _: error.with_traceback(None))
    return error


class _Screening:
    """Runs around each call. It admits the caller before the library reads the body.

    It also gives a reason to what the library turns down itself, with the conformance suite's code.
    """

    def __init__(self, dispatcher: Dispatcher, call_log: CallLog) -> None:
        self._dispatcher = dispatcher
        self._methods = {method.path: method for method in dispatcher.methods}
        self._call_log = call_log

    async def on_start(self, ctx: Context) -> None:
        method = self._methods[f"/{ctx.method.service_name}/{ctx.method.name}"]
        # These are refused whoever calls, with nothing read.
        if not method.descriptor.client_streaming:
            try:
                await self._dispatcher.screen(method, *_credentials(ctx))
            except Refusal as refusal:
                raise _error(refusal) from None

    async def on_end(self, token: None, ctx: Context, error: Exception | None) -> None:
        if isinstance(error, Refusal):
            refusal = error
        elif not isinstance(error, ConnectError) or error.details:
            return
        elif error.code == Code.RESOURCE_EXHAUSTED:
            refusal = Refusal(General.LIMIT_REACHED, f"a request may have {MAX_REQUEST_BYTES} bytes")
        elif error.code == Code.UNIMPLEMENTED and "compression" in error.message:
            refusal = Refusal(Web.UNKNOWN_COMPRESSION, error.message)
        elif error.code == Code.UNIMPLEMENTED:
            refusal = not_one_request()
        elif error.code == Code.INTERNAL and "compressed message" in error.message:
            refusal = Refusal(Web.UNDECLARED_COMPRESSION, "the message is compressed, but no header says how")
        elif error.code in (Code.INVALID_ARGUMENT, Code.INTERNAL):
            hint = _FRAMES if "envelope" in error.message else ""
            refusal = Refusal(General.INVALID_REQUEST, f"the body is malformed: {error.message}{hint}")
        else:
            return
        self._call_log.refused(refusal, f"{ctx.method.service_name.rpartition('.')[2]}/{ctx.method.name}")
        raise _error(refusal)


class WebCalls(ConnectASGIApplication[Dispatcher]):
    def __init__(self, dispatcher: Dispatcher, call_log: CallLog, workers: WorkerPool) -> None:
        self._dispatcher = dispatcher
        self._workers = workers
        self._call_log = call_log
        super().__init__(
            service=dispatcher,
            endpoints=lambda _: {method.path: self._endpoint(method) for method in dispatcher.methods},
            interceptors=[_Screening(dispatcher, call_log)],
            read_max_bytes=MAX_REQUEST_BYTES,
            compressions=[_Gzip()],
            codecs=[_Codec("proto"), _Codec("json")],
        )

    @property
    def path(self) -> str:
        return ""

    def _endpoint(self, method: Method) -> Any:
        dispatcher, descriptor = self._dispatcher, method.descriptor
        by_codec = {"proto": method, "json": JsonMethod(method, self._workers)}

        async def unary(body: _Body, ctx: Context) -> bytes:
            try:
                return await dispatcher.unary(by_codec[body.codec], body.data, *_credentials(ctx))
            except Refusal as refusal:
                raise _error(refusal) from None

        async def stream(body: _Body, ctx: Context) -> AsyncIterator[bytes]:
            call = partial(
                dispatcher.stream,
                by_codec[body.codec],
                body.data,
                *_credentials(ctx),
                beating=HEARTBEAT_HEADER in ctx.request_headers,
            )
            try:
                async with aclosing(pull(call)) as responses:
                    async for response in responses:
                        yield response
                        # Or an idle stream would keep its last message, uncharged.
                        del response
            except Refusal as refusal:
                raise _error(refusal) from None

        def two_way(bodies: AsyncIterator[_Body], ctx: Context) -> AsyncIterator[bytes]:
            refusal = Refusal(
                Web.GRPC_ONLY,
                f"{descriptor.name} streams both ways, which needs a WebSocket or the gRPC port;"
                " over plain HTTP, play with WatchMatch and SubmitAction",
            )
            self._call_log.refused(refusal, method.label)
            raise _error(refusal)

        if descriptor.client_streaming:
            return Endpoint.bidi_stream(_info(method, StreamType.BIDI_STREAM), two_way)
        if descriptor.server_streaming:
            return Endpoint.server_stream(_info(method, StreamType.SERVER_STREAM), stream)
        return Endpoint.unary(_info(method, StreamType.UNARY), unary)


def _info(method: Method, stream_type: StreamType) -> MethodInfo[_Body, bytes]:
    return MethodInfo(
        name=method.descriptor.name,
        service_name=method.descriptor.containing_service.full_name,
        input=_Body,
        output=bytes,
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=stream_type,
    )


def _credentials(ctx: Context) -> tuple[str, Arrival]:
    """The arrival has the peer's address. Anyone can forge X-Forwarded-For, so it is not read."""
    return ctx.request_headers.get("authorization", ""), ARRIVAL.get()
