"""Reads a small request's JSON faster than `json_format`, which a frontend's move needs."""

from functools import cache
from typing import Any

import msgspec
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message


def read_plain(text: bytes, message_class: type[Message]) -> Message | None:
    """None unless the JSON is right and spelled in the usual way. `json_format` knows the rest."""
    try:
        given = msgspec.json.decode(text)
        fields, keys = _fields(given, message_class.DESCRIPTOR)
        # A key that is given twice is an error, and shows only in the text.
        return message_class(**fields) if keys == text.count(b":") else None
    except (msgspec.DecodeError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return None


def _fields(given: Any, descriptor: Any) -> tuple[dict[str, Any], int]:
    """The constructor's arguments, and how many keys they came from."""
    known, fields, oneofs, keys = _plain_fields(descriptor), {}, set(), len(given)
    for key, value in given.items():
        name, kinds, inner, repeated, oneof = known[key]
        if oneof in oneofs or repeated != (type(value) is list):
            raise ValueError(key)
        oneofs.add(oneof)
        items = []
        for item in value if repeated else (value,):
            if type(item) not in kinds:
                raise TypeError(key)
            if inner is not None:
                item, more = _fields(item, inner)
                keys += more
            items.append(item)
        fields[name] = items if repeated else items[0]
    return fields, keys


@cache
def _plain_fields(descriptor: Descriptor) -> dict[str, tuple[str, tuple[type, ...], Any, bool, str]]:
    """By JSON name. Maps, bytes, floats and well-known types have their own spellings, and are left out."""
    plain = {}
    for field in descriptor.fields:
        inner = field.message_type
        if inner and (inner.GetOptions().map_entry or inner.full_name.startswith("google.")):
            continue
        kinds: tuple[type, ...] = {
            field.TYPE_MESSAGE: (dict,),
            field.TYPE_ENUM: (str, int),
            field.TYPE_STRING: (str,),
            field.TYPE_BOOL: (bool,),
            field.TYPE_UINT32: (int,),
        }.get(field.type, ())
        oneof = field.containing_oneof or field
        plain[field.json_name] = field.name, kinds, inner, field.is_repeated, oneof.name
    return plain
