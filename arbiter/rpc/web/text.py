"""gRPC-Web's base64 form, which Google's JavaScript client needs for streams, and connectrpc lacks."""

import binascii
import re
from base64 import b64decode, b64encode
from typing import Final

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arbiter.core.refusal import General, Refusal

TEXT_TYPES: Final = ("application/grpc-web-text", "application/grpc-web-text+proto")
# A client may encode each piece of a body by itself, so padding can stand in the middle.
_AFTER_PADDING: Final = re.compile(rb"(?<==)(?!=)")
# Each piece is decoded by itself, before there is a caller to charge for it.
MAX_PADDING: Final = 10_000


async def call_as_text(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Lets `app` see binary gRPC-Web."""
    MutableHeaders(scope=scope)["content-type"] = "application/grpc-web+proto"
    held, padding = b"", 0

    async def decoded() -> Message:
        nonlocal held, padding
        message = await receive()
        if message["type"] != "http.request":
            return message
        text = held + message.get("body", b"")
        whole = len(text) - len(text) % 4 if message.get("more_body") else len(text)
        held = text[whole:]
        padding += text.count(b"=", 0, whole)
        if padding > MAX_PADDING:
            raise Refusal(General.LIMIT_REACHED, f"a request in base64 may hold {MAX_PADDING} = signs")
        try:
            pieces = [b64decode(piece, validate=True) for piece in _AFTER_PADDING.split(text[:whole])]
        except binascii.Error:
            raise Refusal(General.INVALID_REQUEST, "the body is not base64") from None
        return {**message, "body": b"".join(pieces)}

    async def encoded(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["content-type"] = TEXT_TYPES[1]
        else:
            message["body"] = b64encode(message.get("body", b""))
        await send(message)

    await app(scope, decoded, encoded)
