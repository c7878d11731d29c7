"""What both listeners refuse, and how a refusal is spelled as a status."""

from typing import Final

from google.rpc import error_details_pb2, status_pb2

from arbiter.core.refusal import Code, Reason, Refusal

ERROR_DOMAIN: Final = "arbiter.v1"
# A status travels in headers, which clients cap at 8 KB, and carries its message twice.
MAX_MESSAGE_BYTES: Final = 1400


class Calling(Reason):
    """Reasons for a call that breaks its protocol, with the codes that gRPC and Connect give them."""

    UNKNOWN_METHOD = Code.UNIMPLEMENTED, "The server has no such method."
    NOT_ONE_REQUEST = Code.UNIMPLEMENTED, "A method that takes one message was sent none, or several."


def not_one_request() -> Refusal:
    return Refusal(Calling.NOT_ONE_REQUEST, "this method takes exactly one message")


def message_of(refusal: Refusal) -> str:
    text = refusal.message.encode(errors="replace")
    return text[:MAX_MESSAGE_BYTES].decode(errors="ignore") + ("…" if len(text) > MAX_MESSAGE_BYTES else "")


def error_info_of(refusal: Refusal) -> error_details_pb2.ErrorInfo:
    return error_details_pb2.ErrorInfo(reason=refusal.reason.name, domain=ERROR_DOMAIN)


def status_of(refusal: Refusal) -> status_pb2.Status:
    status = status_pb2.Status(code=refusal.reason.code, message=message_of(refusal))
    status.details.add().Pack(error_info_of(refusal))
    return status
