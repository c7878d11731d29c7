"""The lines that a stdio bot reads and writes: a Prompt in protobuf's JSON form, and its answer."""

import json
from collections.abc import Callable
from typing import Any, Final, TypeAlias, final

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor

from arbiter.core.refusal import General, Refusal
from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.color_clash_pb2 import Move
from arbiter.v1.match_pb2 import Action

_Write: TypeAlias = Callable[[Any], str]

# The text of short messages, such as most events, is kept for when they come again.
_MAX_REMEMBERED: Final = 4096
_MAX_REMEMBERED_BYTES: Final = 16
_MOVES: Final = {name.encode(): Action(move=move) for name, move in Move.items()}


def prompt_line(prompt: Prompt) -> bytes:
    """For a prompt to act. Zeros and empty lists are written out, and there is no space between tokens."""
    whose = f'"matchId":{json.dumps(prompt.match_id)},"seat":{prompt.seat}'
    return f'{{{whose},"view":{_VIEW(prompt.view)},"events":{_EVENTS(prompt.events)}}}\n'.encode()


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


@final
class _JsonWriter:
    """For one type of message. It writes what json_format does, but fast enough for every decision."""

    def __init__(self, descriptor: Any) -> None:
        self._fields = {field: (f'"{field.json_name}":', _field_writer(field)) for field in descriptor.fields}
        empty = message_factory.GetMessageClass(descriptor)()
        zeros = json_format.MessageToDict(empty, always_print_fields_with_no_presence=True)
        self._zeros = {f'"{name}":': f'"{name}":{json.dumps(zero)}' for name, zero in zeros.items()}
        self._remembered: dict[bytes, str] = {}

    def write(self, message: Any) -> str:
        packed: bytes = message.SerializeToString()
        text = self._remembered.get(packed)
        if text is None:
            members = self._zeros.copy()
            for field, value in message.ListFields():
                key, write = self._fields[field]
                members[key] = key + write(value)
            text = "{" + ",".join(members.values()) + "}"
            if len(packed) <= _MAX_REMEMBERED_BYTES and len(self._remembered) < _MAX_REMEMBERED:
                self._remembered[packed] = text
        return text


def _field_writer(field: Any) -> _Write:
    write = _value_writer(field)
    # A slice copies a repeated field out in half the time that iterating it takes.
    return (
        (lambda values: "[" + ",".join([write(each) for each in values[:]]) + "]")
        if field.is_repeated
        else write
    )


def _value_writer(field: Any) -> _Write:
    if field.enum_type:
        names: dict[int, str] = {value.number: f'"{value.name}"' for value in field.enum_type.values}
        # A newer server's value has no name here.
        return lambda number: names.get(number) or str(number)
    if field.cpp_type in (FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_UINT32):
        return str
    if field.type in (FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_STRING):
        return json.dumps
    if field.message_type:
        return _JsonWriter(field.message_type).write
    raise TypeError(f"{field.full_name} is of a type that prompts have not needed")


_EVENTS: Final = _field_writer(Prompt.DESCRIPTOR.fields_by_name["events"])
_VIEW: Final = _field_writer(Prompt.DESCRIPTOR.fields_by_name["view"])
