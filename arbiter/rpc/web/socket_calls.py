"""Serves the dispatcher's streams over WebSockets: the headers in a first frame, then a message a frame."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Final

import msgspec
from starlette.types import Scope
from websockets import Headers, Opcode, Request, ServerProtocol, Subprotocol

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.call_log import CallLog
from arbiter.rpc.dispatch import Dispatcher
from arbiter.rpc.message_costs import Receive
from arbiter.rpc.method import Method
from arbiter.rpc.port import REQUEST_SECONDS
from arbiter.rpc.refusals import not_one_request
from arbiter.rpc.request_ids import take_request_ids
from arbiter.rpc.web import listener
from arbiter.rpc.web.json_method import JsonMethod
from arbiter.rpc.web.refusals import Web, error_of
from arbiter.rpc.web.websocket import WebSocket
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.costs.paying import PAYER, spawn
from arbiter.runtime.worker_pool import WorkerPool

MAX_HEADERS_BYTES: Final = 8 * 1024
_JSON: Final = Subprotocol("arbiter.json")
_PROTO: Final = Subprotocol("arbiter.proto")
# The library would log each handshake's headers.
_SILENT: Final = logging.Logger("websockets", logging.CRITICAL)
_CLOSED_WELL: Final = 1000
# RFC 6455 leaves the close codes from here on to applications. We add the gRPC code.
_CLOSED_IN_ERROR: Final = 4000


class SocketCalls:
    def __init__(self, dispatcher: Dispatcher, call_log: CallLog, workers: WorkerPool) -> None:
        self._dispatcher = dispatcher
        self._call_log = call_log
        self._as_json = {method: JsonMethod(method, workers) for method in dispatcher.methods}

    def accept(self, method: Method, scope: Scope) -> None:
        """Takes over the connection of a request for a WebSocket, or raises a Refusal."""
        if not method.descriptor.server_streaming:
            raise Refusal(Web.UNSUPPORTED_REQUEST, f"{method.label} is no stream, so use POST")
        handshake = ServerProtocol(subprotocols=[_PROTO, _JSON], logger=_SILENT)
        handshake.parser.close()
        asked = [(name, value) for name, value in scope["headers"] if value.isascii()]
        headers = Headers((name.decode(), value.decode()) for name, value in asked)
        response = handshake.accept(Request(method.path, headers))
        if error := handshake.handshake_exc:
            raise Refusal(Web.UNSUPPORTED_REQUEST, f"the WebSocket's handshake is wrong: {error}")
        opcode = Opcode.BINARY
        if handshake.subprotocol == _JSON:
            method, opcode = self._as_json[method], Opcode.TEXT
        arrival = listener.ARRIVAL.get()
        socket = WebSocket(arrival, opcode, partial(self._pay, arrival))
        socket.task = scope[listener.HAND_OVER](
            response.serialize(), socket, self._serve(method, opcode, socket, arrival)
        )

    async def _pay(self, arrival: Arrival) -> None:
        await self._dispatcher.pace(arrival, PAYER.get())

    async def _serve(self, method: Method, opcode: Opcode, socket: WebSocket, arrival: Arrival) -> None:
        try:
            authorization, request = await self._open(method, opcode, socket, arrival)
            watcher = spawn(self._hear_out(method, opcode, socket)) if isinstance(request, bytes) else None
            try:
                await self._dispatcher.stream(
                    method, request, authorization, arrival, socket.send, beating=True
                )
            finally:
                if watcher:
                    watcher.cancel()
        except Refusal as refusal:
            _close(socket, refusal)
        except asyncio.CancelledError as ending:
            ending.__traceback__ = None
        else:
            socket.close(_CLOSED_WELL)

    async def _open(
        self, method: Method, opcode: Opcode, socket: WebSocket, arrival: Arrival
    ) -> tuple[str, bytes | Receive]:
        """The call's authorization, and its request or requests."""
        async with self._reading(method, REQUEST_SECONDS):
            authorization = _authorization_in(await socket.receive(Opcode.TEXT))
        if method.descriptor.client_streaming:
            return authorization, partial(socket.receive, opcode)
        await self._dispatcher.screen(method, authorization, arrival)
        async with self._reading(method, REQUEST_SECONDS):
            return authorization, await socket.receive(opcode)

    async def _hear_out(self, method: Method, opcode: Opcode, socket: WebSocket) -> None:
        """Answers the pings and the close of a client that has sent its one request."""
        try:
            async with self._reading(method, None):
                await socket.receive(opcode)
                raise not_one_request()
        except Refusal as refusal:
            _close(socket, refusal)

    @asynccontextmanager
    async def _reading(self, method: Method, seconds: float | None) -> AsyncIterator[None]:
        """Counts and logs a refusal that the dispatcher does not see."""
        try:
            try:
                async with asyncio.timeout(seconds):
                    yield
            except TimeoutError:
                raise Refusal(
                    Web.NO_REQUEST, f"no headers, or no request, came in {seconds} seconds"
                ) from None
        except Refusal as refusal:
            self._call_log.refused(refusal, method.label)
            raise


def _authorization_in(frame: bytes) -> str:
    if len(frame) > MAX_HEADERS_BYTES:
        raise Refusal(General.LIMIT_REACHED, f"the headers may have {MAX_HEADERS_BYTES} bytes")
    try:
        given = msgspec.json.decode(frame, type=dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Refusal(
            General.INVALID_REQUEST,
            'the first frame holds the headers as JSON, such as {"authorization": "Bearer …"} or {}',
        ) from None
    headers = {name.lower(): value for name, value in given.items()}
    take_request_ids(headers)
    return headers.get("authorization", "")


def _close(socket: WebSocket, refusal: Refusal) -> None:
    last_words = json.dumps({"error": error_of(refusal)}).encode()
    socket.close(_CLOSED_IN_ERROR + refusal.reason.code, refusal.reason.name, last_words)
