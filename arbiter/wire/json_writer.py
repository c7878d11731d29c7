"""Protobuf's JSON form, written straight from a message's bytes."""

import json
from json.encoder import encode_basestring_ascii
from typing import Any, Final, final

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass
from mypy_extensions import i64

# The text of short messages, such as most events, is kept for when they come again.
_MAX_REMEMBERED: Final = 4096
_MAX_REMEMBERED_BYTES: Final = 16
_VARINT: Final = 0
_QUICK_TYPES: Final = (
    FieldDescriptor.TYPE_BOOL,
    FieldDescriptor.TYPE_ENUM,
    FieldDescriptor.TYPE_INT32,
    FieldDescriptor.TYPE_UINT32,
    FieldDescriptor.TYPE_STRING,
    FieldDescriptor.TYPE_MESSAGE,
)
_WRITERS: Final[dict[tuple[object, bool], "JsonWriter"]] = {}


def json_writer(descriptor: Any, zeros: bool) -> "JsonWriter":
    """With `zeros`, it also writes the zeros and empty lists that protobuf leaves out."""
    key = (descriptor, zeros)
    if key not in _WRITERS:
        _WRITERS[key] = JsonWriter(descriptor, zeros)
    return _WRITERS[key]


@final
class _Reader:
    """Reads packed fields from the first to the last."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._at: i64 = 0

    def has_more(self) -> bool:
        return self._at < len(self._packed)

    def number(self) -> int:
        number = shift = 0
        while True:
            byte = self._packed[self._at]
            self._at += 1
            number |= (byte & 127) << shift
            if byte < 128:
                # A negative number is packed as its 64 bits.
                return number - (1 << 64) if shift == 63 else number
            shift += 7

    def sized(self) -> bytes:
        size: i64 = self.number()
        self._at += size
        return self._packed[self._at - size : self._at]


@final
class JsonWriter:
    """Writes what json_format does for one type of message, but from its bytes.

    Compiled, a Color Clash prompt takes 9 µs in place of 68. A message with a field of a rarer type is left
    to json_format.
    """

    def __init__(self, descriptor: Any, zeros: bool) -> None:
        self._descriptor = descriptor
        self._zeros = zeros
        self._is_quick = _is_quick(descriptor)
        self._fields = {
            int(field.number): _Field(field, zeros) for field in descriptor.fields if self._is_quick
        }
        self._remembered: dict[bytes, str] = {}

    def write(self, packed: bytes) -> str:
        if not self._is_quick:
            message = GetMessageClass(self._descriptor).FromString(packed)
            # Its stub says a dict, which compiled code would insist on, but a Timestamp gives a string.
            to_plain: Any = json_format.MessageToDict
            plain = to_plain(message, always_print_fields_with_no_presence=self._zeros)
            return json.dumps(plain, separators=(",", ":"))
        is_short = len(packed) <= _MAX_REMEMBERED_BYTES
        if is_short and packed in self._remembered:
            return self._remembered[packed]
        reader = _Reader(packed)
        values: dict[int, list[str]] = {}
        while reader.has_more():
            tag = reader.number()
            field, texts = self._fields[tag >> 3], values.setdefault(tag >> 3, [])
            if tag & 7 == _VARINT:
                texts.append(field.name_of(reader.number()))
            else:
                texts += field.texts_of(reader.sized())
        members: list[str] = []
        for number, field in self._fields.items():
            member = field.member(values[number]) if number in values else field.zero
            if member and (self._zeros or member != field.zero):
                members.append(member)
        text = f"{{{','.join(members)}}}"
        if is_short and len(self._remembered) < _MAX_REMEMBERED:
            self._remembered[packed] = text
        return text


@final
class _Field:
    def __init__(self, field: Any, zeros: bool) -> None:
        self._key = f'"{field.json_name}":'
        self._is_repeated: bool = field.is_repeated
        self._is_string: bool = field.type == FieldDescriptor.TYPE_STRING
        self._message = json_writer(field.message_type, zeros) if field.message_type else None
        self._names: dict[int, str] = {}
        if field.enum_type:
            self._names = {value.number: f'"{value.name}"' for value in field.enum_type.values}
        elif field.type == FieldDescriptor.TYPE_BOOL:
            self._names = {0: "false", 1: "true"}
        # What stands for the field when it is absent.
        self.zero = ""
        if self._is_repeated:
            self.zero = self.member([])
        elif not field.has_presence:
            self.zero = self.member(['""' if self._is_string else self.name_of(0)])

    def member(self, texts: list[str]) -> str:
        return f"{self._key}[{','.join(texts)}]" if self._is_repeated else self._key + texts[-1]

    def name_of(self, number: int) -> str:
        """A plain number stands for itself, and so does a newer server's value of an enum."""
        return self._names.get(number) or str(number)

    def texts_of(self, body: bytes) -> list[str]:
        """The body is a message, a string or a run of numbers."""
        if self._message is not None:
            return [self._message.write(body)]
        if self._is_string:
            return [encode_basestring_ascii(body.decode())]
        reader, texts = _Reader(body), []
        while reader.has_more():
            texts.append(self.name_of(reader.number()))
        return texts


def _is_quick(descriptor: Any) -> bool:
    """Maps, and Google's types such as Timestamp, have JSON forms of their own."""
    return not descriptor.full_name.startswith("google.") and all(
        field.type in _QUICK_TYPES and not (field.message_type and field.message_type.GetOptions().map_entry)
        for field in descriptor.fields
    )
