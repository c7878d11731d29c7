"""Converts between a dataclass or named tuple and the message whose fields have the same names.

An enum's member goes by its name, and None is an unset field. A plain number in an enum's field counts that
enum's values from 0, as a side does. Bytes in a text field are hexadecimal.
"""

import re
from collections.abc import Callable, Iterable
from enum import Enum, IntEnum
from functools import cache
from types import ModuleType, NoneType
from typing import Any, Final, TypeVar, cast, get_args, get_type_hints

from google.protobuf.message import Message

from arbiter.core.refusal import invalid_request

T = TypeVar("T")
E = TypeVar("E", bound=Enum)

_is_hex: Final = re.compile(r"(?:[0-9a-fA-F]{2})*").fullmatch


class Unknown(LookupError):
    """An enum's number that this version does not know."""


def write(value: Any, out: Message) -> None:
    """A field that only one of the two has is left out."""
    out.SetInParent()
    for name, is_repeated, is_message, convert in _writing(value.__class__, out.DESCRIPTOR):
        part = getattr(value, name)
        if part is None:
            continue
        if not is_repeated and not is_message:
            setattr(out, name, convert(part) if convert else part)
        elif not is_repeated:
            write(part, getattr(out, name))
        elif is_message:
            write_each(part, getattr(out, name))
        else:
            getattr(out, name).extend(map(convert, part) if convert else part)


def write_each(values: Iterable[object], out: Any) -> None:
    for value in values:
        write(value, out.add())


def read(kind: type[T], message: Message) -> T:
    """Raises Unknown."""
    return kind(
        **{name: value_in(message) for name, value_in in _reading(cast(type, kind), message.DESCRIPTOR)}
    )


def write_kind(value: Any, out: Message) -> None:
    """Writes the field of the `kind` oneof that is named after the value's class."""
    write(value, getattr(out, _field_name(value.__class__)))


def read_kind(module: ModuleType, message: Message) -> Any:
    """Reads the `kind` oneof as the module's class of that name. None if any of it is unknown."""
    name = message.WhichOneof("kind")
    try:
        return name and read(getattr(module, name.title().replace("_", "")), getattr(message, name))
    except Unknown:
        return None


def numbers_of(members: Iterable[E], enum: Any) -> dict[E, Any]:
    """Each member's number, given a protobuf enum's descriptor."""
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return {member: enum.values_by_name[prefix + member.name].number for member in members}


def read_hex(text: str, field: str) -> bytes:
    if not _is_hex(text):
        raise invalid_request(f"{field} must be pairs of hexadecimal digits")
    return bytes.fromhex(text)


@cache
def _field_name(kind: type) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", kind.__name__).lower()


def _shared_fields(kind: type, descriptor: Any) -> Iterable[tuple[Any, Any, bool]]:
    """Each field, the class of its value or its items, and whether it may be None."""
    for name, hint in get_type_hints(kind).items():
        if field := descriptor.fields_by_name.get(name):
            yield field, (get_args(hint) or [hint])[0], NoneType in get_args(hint)


def _numbers(inner: Any, enum: Any) -> dict[Any, int]:
    if issubclass(inner, Enum) and not issubclass(inner, IntEnum):
        return numbers_of(inner, enum)
    return {n - 1 if inner is int else inner(n): n for n in enum.values_by_number if n}


@cache
def _writing(kind: type, descriptor: Any) -> list[tuple[str, bool, bool, Callable[[Any], Any] | None]]:
    plan = []
    for field, inner, _ in _shared_fields(kind, descriptor):
        convert: Any = bytes.hex if inner is bytes else None
        if field.enum_type:
            convert = _numbers(inner, field.enum_type).__getitem__
        plan.append((field.name, field.is_repeated, field.message_type is not None, convert))
    return plan


@cache
def _reading(kind: type, descriptor: Any) -> list[tuple[str, Callable[[Message], Any]]]:
    return [(field.name, _reader(field, *hint)) for field, *hint in _shared_fields(kind, descriptor)]


def _reader(field: Any, inner: Any, is_optional: bool) -> Callable[[Message], Any]:
    members = {n: member for member, n in _numbers(inner, field.enum_type).items()} if field.enum_type else {}

    def convert(part: Any) -> Any:
        if field.message_type:
            return read(inner, part)
        if members and part not in members:
            raise Unknown(f"{field.name} is unset or unknown")
        return members[part] if members else read_hex(part, field.name) if inner is bytes else part

    def value_in(message: Message) -> Any:
        part = getattr(message, field.name)
        if field.is_repeated:
            return tuple(map(convert, part))
        is_unset = is_optional and not (message.HasField(field.name) if field.has_presence else part)
        return None if is_unset else convert(part)

    return value_in
