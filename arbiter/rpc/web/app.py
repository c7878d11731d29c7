"""What the web port does with a request: checks where it came from, and routes it to a call or a file."""

from collections.abc import Collection, Mapping
from typing import Final, cast

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arbiter.core.refusal import Refusal
from arbiter.rpc import request_ids
from arbiter.rpc.call_log import CallLog
from arbiter.rpc.dispatch import Dispatcher
from arbiter.rpc.method import Method
from arbiter.rpc.refusals import Calling
from arbiter.rpc.web.calls import WebCalls
from arbiter.rpc.web.origins import Origins
from arbiter.rpc.web.refusals import Web, error_of
from arbiter.rpc.web.socket_calls import SocketCalls
from arbiter.rpc.web.text import TEXT_TYPES, call_as_text
from arbiter.rpc.web.ui_files import read_ui
from arbiter.runtime.worker_pool import WorkerPool

# Where a request's scope has the first value of each header.
_HEADERS: Final = "arbiter.headers"
_GRPC_WEB_TYPES: Final = (
    "application/grpc-web+proto",
    "application/grpc-web",
    "application/grpc-web+json",
    *TEXT_TYPES,
)
_UNARY_TYPES: Final = ("application/json", "application/proto", *_GRPC_WEB_TYPES)
_STREAM_TYPES: Final = ("application/connect+json", "application/connect+proto", *_GRPC_WEB_TYPES)


class WebApp:
    def __init__(
        self,
        dispatcher: Dispatcher,
        call_log: CallLog,
        workers: WorkerPool,
        keyless: bool,
        own_host: str,
        origins: Collection[str],
        ui: bool,
    ) -> None:
        self._call_log = call_log
        self._origins = Origins(origins, keyless, own_host)
        self._methods = {method.path: method for method in dispatcher.methods}
        self._calls = cast(ASGIApp, WebCalls(dispatcher, call_log, workers))
        self._sockets = SocketCalls(dispatcher, call_log, workers)
        self._files = read_ui() if ui else {}
        self._with_cors = CORSMiddleware(
            self._route,
            allow_origins=origins,
            allow_methods=("POST",),
            allow_headers=("*",),
            allow_private_network=True,
            expose_headers=("grpc-status", "grpc-message", "grpc-status-details-bin", *request_ids.HEADERS),
            max_age=7200,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # connectrpc answers UNKNOWN to a header that is not UTF-8.
        scope["headers"] = [
            (name, value.decode(errors="replace").encode()) for name, value in scope["headers"]
        ]
        headers = scope[_HEADERS] = {name.decode(): value.decode() for name, value in scope["headers"][::-1]}
        if echo := request_ids.take_request_ids(headers):
            send = _echoing(send, echo)
        try:
            self._origins.check(headers.get("origin"), headers.get("host", ""), scope["scheme"] == "https")
        except Refusal as refusal:
            await self._refuse(refusal, 403)(scope, receive, send)
        else:
            await self._with_cors(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers = scope["path"], scope[_HEADERS]
        app: ASGIApp
        if path in self._methods and _asks_for_socket(scope, headers):
            try:
                self._sockets.accept(self._methods[path], scope)
                return
            except Refusal as refusal:
                app = self._refuse(refusal, 400)
        elif path in self._methods:
            app = self._call(self._methods[path], scope, headers)
        elif path in self._files and scope["method"] in ("GET", "HEAD"):
            app = self._files[path].response_to(headers)
        else:
            hint = "" if self._files else "; the web client needs --ui"
            message = f"nothing is here; POST to a method, such as /arbiter.v1.MatchService/GetMatch{hint}"
            reason = Calling.UNKNOWN_METHOD if scope["method"] == "POST" else Web.UNKNOWN_PATH
            app = self._refuse(Refusal(reason, message), 404)
        await app(scope, receive, send)

    def _call(self, method: Method, scope: Scope, headers: Mapping[str, str]) -> ASGIApp:
        """connectrpc would turn down a wrong verb or content type with an empty body."""
        # Any page can send a GET with no Origin, as an image, so no call is ever one.
        if scope["method"] != "POST":
            return self._refuse(Refusal(Web.UNSUPPORTED_REQUEST, "use POST"), 405, {"allow": "POST"})
        types = _STREAM_TYPES if method.descriptor.server_streaming else _UNARY_TYPES
        content_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if content_type not in types:
            message = f"{method.label} needs the content-type {types[0]}, {types[1]} or {types[2]}"
            return self._refuse(Refusal(Web.UNSUPPORTED_REQUEST, message), 415)
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", content_type.encode())]
        return self._call_as_text if content_type in TEXT_TYPES else self._calls

    async def _call_as_text(self, scope: Scope, receive: Receive, send: Send) -> None:
        await call_as_text(self._calls, scope, receive, send)

    def _refuse(self, refusal: Refusal, http_status: int, headers: dict[str, str] | None = None) -> Response:
        self._call_log.refused(refusal, "web")
        return JSONResponse(error_of(refusal), http_status, headers)


def _asks_for_socket(scope: Scope, headers: Mapping[str, str]) -> bool:
    return scope["method"] == "GET" and headers.get("upgrade", "").lower() == "websocket"


def _echoing(send: Send, echo: request_ids.Headers) -> Send:
    async def send_with_echo(message: Message) -> None:
        if message["type"] == "http.response.start":
            added = [(name.encode(), value.encode()) for name, value in echo]
            message = {**message, "headers": [*message.get("headers", ()), *added]}
        await send(message)

    return send_with_echo
