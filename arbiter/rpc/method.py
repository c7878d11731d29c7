"""One RPC: its handler, who may call it, and how its messages are read and written."""

import re
from typing import Final, Protocol

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.access import AUDIENCES
from arbiter.rpc.bounds import BOUNDS
from arbiter.runtime.metrics import Metrics

MAX_REQUEST_BYTES: Final = 1024 * 1024


class Service(Protocol):
    """Has a handler for each method, named in snake case, that takes the request and a Caller."""

    @property
    def descriptor(self) -> ServiceDescriptor: ...


class Method:
    # A message with nothing in it.
    empty = b""

    def __init__(self, service: Service, descriptor: MethodDescriptor, metrics: Metrics) -> None:
        self.descriptor = descriptor
        self.path = f"/{service.descriptor.full_name}/{descriptor.name}"
        self.label = f"{service.descriptor.name}/{descriptor.name}"
        self.audience = AUDIENCES[self.label]
        self.bound = BOUNDS[self.label]
        self.is_move = descriptor.name == "SubmitAction"
        self.is_play = descriptor.name == "Play"
        self.request_class = GetMessageClass(descriptor.input_type)
        self.handler = getattr(service, re.sub(r"(?<=.)([A-Z])", r"_\1", descriptor.name).lower())
        self.succeeded = metrics.calls.labels(self.label, "OK")
        if descriptor.server_streaming:
            self.open_streams = metrics.open_streams.labels(self.label)
        else:
            self.seconds = metrics.call_seconds.labels(self.label)

    async def read(self, request: bytes) -> Message:
        try:
            return self.request_class.FromString(request)
        except DecodeError:
            raise Refusal(
                General.INVALID_REQUEST, f"the message is no {self.descriptor.input_type.name}"
            ) from None

    async def write(self, response: Message | bytes) -> bytes:
        return response if isinstance(response, bytes) else response.SerializeToString()
