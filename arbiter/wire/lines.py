"""The lines that a stdio bot reads and writes: a Prompt in protobuf's JSON form, and its answer."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, Final, TypeAlias

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor

from arbiter.core.refusal import General, Refusal
from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.color_clash_pb2 import Move
from arbiter.v1.match_pb2 import Action

_Convert: TypeAlias = Callable[[Any], Any]

_MOVES: Final = {name.encode(): Action(move=move) for name, move in Move.items()}
_SAME_IN_JSON: Final = (
    *(FieldDescriptor.CPPTYPE_BOOL, FieldDescriptor.CPPTYPE_STRING),
    *(FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_UINT32),
)
_dumps: Final = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def prompt_line(prompt: Prompt) -> bytes:
    """Zeros and empty lists are written out, and there is no space between tokens."""
    return f"{_dumps(_message_converter(Prompt.DESCRIPTOR)(prompt))}\n".encode()


def read_action_line(line: bytes) -> Action:
    """A move's name, with or without quotes, or an Action as JSON. The message is not to be changed."""
    if move := _MOVES.get(line.strip().strip(b'"')):
        return move
    if not line.lstrip().startswith(b"{"):
        advice = (
            "answer with a move's name, such as MOVE_DRAW, or an Action as JSON, and log to standard error"
        )
        raise Refusal(General.INVALID_ACTION, advice)
    try:
        return json_format.Parse(line, Action())
    except (json_format.ParseError, UnicodeDecodeError) as error:
        raise Refusal(General.INVALID_ACTION, f"that is not an Action: {error!s:.300}") from None


@cache
def _message_converter(descriptor: Any) -> _Convert:
    """Gives what json_format.MessageToDict does, several times faster, by looking at each field only once."""
    fields = {field: (field.json_name, _field_converter(field)) for field in descriptor.fields}
    empty = json_format.MessageToDict(
        message_factory.GetMessageClass(descriptor)(), always_print_fields_with_no_presence=True
    )

    def convert(message: Any) -> dict[str, Any]:
        plain = empty.copy()
        for field, value in message.ListFields():
            name, convert_field = fields[field]
            plain[name] = value if convert_field is None else convert_field(value)
        return plain

    return convert


def _field_converter(field: Any) -> _Convert | None:
    """None if the value needs no converting."""
    convert: _Convert
    if field.enum_type:
        names: dict[int, str] = {value.number: value.name for value in field.enum_type.values}
        # A newer server's value has no name here.
        convert = lambda number: names.get(number, number)  # noqa: E731
    elif field.message_type and field.message_type.full_name.startswith("google."):
        convert = json_format.MessageToDict
    elif field.message_type:
        convert = _message_converter(field.message_type)
    else:
        assert field.cpp_type in _SAME_IN_JSON, field.full_name
        return (lambda values: values[:]) if field.is_repeated else None
    # A slice copies a repeated field out in half the time that iterating it takes.
    return (lambda values: [convert(value) for value in values[:]]) if field.is_repeated else convert
