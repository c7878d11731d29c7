"""What only the web port refuses, and how it says so before a call has begun."""

from base64 import b64encode
from typing import Any

from arbiter.core.refusal import Code, Reason, Refusal
from arbiter.rpc.refusals import error_info_of, message_of


class Web(Reason):
    """Reasons that only the web port gives."""

    FOREIGN_ORIGIN = Code.PERMISSION_DENIED, "The calling page's origin is not a `--cors-origin`."
    FOREIGN_HOST = Code.PERMISSION_DENIED, "A server without keys was called by a name that is not its own."
    GRPC_ONLY = Code.FAILED_PRECONDITION, "The call streams both ways, which needs gRPC or a WebSocket."
    NO_REQUEST = Code.UNAVAILABLE, "A WebSocket's headers, or its one request, did not come in time."
    UNKNOWN_COMPRESSION = Code.UNIMPLEMENTED, "The request is compressed in a way that the port lacks."
    UNDECLARED_COMPRESSION = Code.INTERNAL, "A message is marked as compressed, but no header says how."
    UNKNOWN_PATH = Code.NOT_FOUND, "The path of a request other than a POST is no file of the web client."
    UNSUPPORTED_REQUEST = Code.UNKNOWN, "A call has the wrong HTTP method, content type or handshake."


def error_of(refusal: Refusal) -> dict[str, Any]:
    """In the form of a Connect error."""
    info = error_info_of(refusal)
    detail = {
        "type": info.DESCRIPTOR.full_name,
        "value": b64encode(info.SerializeToString()).decode().rstrip("="),
        "debug": {"reason": info.reason, "domain": info.domain},
    }
    return {"code": refusal.reason.code.name.lower(), "message": message_of(refusal), "details": [detail]}
