"""Views and events from a server that may be newer than this SDK."""

from collections.abc import Iterable
from typing import Any

from arbiter.core.game import Event, View
from arbiter.core.refusal import Refusal
from arbiter.v1 import match_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.events import read_event


def add_events(messages: Iterable[match_pb2.Event], history: list[Event]) -> None:
    """Leaves out an event of an unknown kind, and one with an unknown card, color or other enum value."""
    for message in messages:
        try:
            event = read_event(message)
        except LookupError:
            continue
        if event is not None:
            history.append(event)


def read_view(codec: Codec, message: match_pb2.MatchView) -> View:
    try:
        return codec.read_view(message)
    except (LookupError, Refusal):
        _drop_unknown_values(message)
        return codec.read_view(message)


def _drop_unknown_values(message: Any) -> bool:
    """Unsets unknown enum values, or takes the list items that hold them out. True if it unset any."""
    unset = False
    for field, value in message.ListFields():
        if field.is_repeated:
            for index in reversed(range(len(value))):
                if _is_unknown(field, value[index]):
                    del value[index]
        elif _is_unknown(field, value):
            unset = True
            if field.enum_type:
                message.ClearField(field.name)
    return unset


def _is_unknown(field: Any, value: Any) -> bool:
    if field.enum_type:
        return value not in field.enum_type.values_by_number
    return bool(field.message_type) and _drop_unknown_values(value)
