"""An RPC with its messages in JSON, which takes far longer to read and write than protobuf."""

import json
from collections.abc import Sequence
from typing import Any, Final

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.method import Method
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.wire.json_reader import read_plain
from arbiter.wire.json_writer import json_writer

# A megabyte of tiny values would take a second to parse.
MAX_JSON_COMMAS: Final = 10_000
# A request with more is parsed by a worker, to keep it off the serving loop.
MAX_COMMAS_ON_THE_LOOP: Final = 500
# A larger response is written in slices of about this many bytes of protobuf.
SLICE_BYTES: Final = 3_000

_dumps = json.JSONEncoder(separators=(",", ":")).encode


class JsonMethod(Method):
    empty = b"{}"

    def __init__(self, method: Method, workers: WorkerPool) -> None:
        vars(self).update(vars(method))
        self._workers = workers

    async def read(self, request: bytes) -> Message:
        if not request.lstrip().startswith(b"{"):
            raise Refusal(General.INVALID_REQUEST, "the request must be a JSON object, such as {}")
        commas = request.count(b",")
        if commas > MAX_JSON_COMMAS:
            raise Refusal(General.LIMIT_REACHED, f"a request in JSON may hold {MAX_JSON_COMMAS} commas")
        if commas > MAX_COMMAS_ON_THE_LOOP:
            parsed = await self._workers.run(_parse, request, self.request_class)
        else:
            parsed = read_plain(request, self.request_class) or _parse(request, self.request_class)
        if isinstance(parsed, str):
            name = self.descriptor.input_type.name
            raise Refusal(General.INVALID_REQUEST, f"the JSON is no {name}: {parsed}")
        return parsed

    async def write(self, response: Message | bytes) -> bytes:
        if isinstance(response, bytes):
            if len(response) <= SLICE_BYTES:
                return json_writer(self.descriptor.output_type, False).write(response).encode()
            response = GetMessageClass(self.descriptor.output_type).FromString(response)
        return (await json_of(response)).encode()


def _parse(text: bytes, message_class: type[Message]) -> Message | str:
    """The message, or what is wrong with the text."""
    try:
        return json_format.Parse(text.decode(), message_class())
    except (json_format.ParseError, UnicodeDecodeError) as error:
        return " ".join(str(error)[:2000].split())


async def json_of(message: Message) -> str:
    size = message.ByteSize()
    if size <= SLICE_BYTES:
        message.DiscardUnknownFields()
        return json_writer(message.DESCRIPTOR, False).write(message.SerializeToString())
    members = []
    for field, value in message.ListFields():
        if isinstance(value, Message):
            text = await json_of(value)
        elif field.is_repeated and isinstance(value, Sequence):
            parts = slices(value, max(1, len(value) * SLICE_BYTES // size))
            text = "[" + ",".join([await _items(message, field, part) async for part in parts]) + "]"
        else:
            text = _value(message, field, value)
        members.append(f'"{field.json_name}":{text}')
    return "{" + ",".join(members) + "}"


async def _items(message: Message, field: FieldDescriptor, items: Sequence[Any]) -> str:
    if field.message_type:
        return ",".join([await json_of(item) for item in items])
    return _value(message, field, items)[1:-1]


def _value(message: Message, field: FieldDescriptor, value: Any) -> str:
    """The JSON of `value` as that field of such a message."""
    return _dumps(json_format.MessageToDict(type(message)(**{field.name: value}))[field.json_name])
