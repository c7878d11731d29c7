"""Protobuf fields as bytes, for the few messages that every remote move needs.

Compiled, packing a Color Clash prompt takes 1.3 µs, and setting its fields and serializing it takes 6.
Joined fields are a message, and joined messages are their merger. So for a field of any other type, write
the bytes of a message that has only that field.
"""

from collections.abc import Callable, Iterable
from typing import Any, Final, final

from librt.strings import BytesWriter
from mypy_extensions import u8

_SIZED: Final = 2


def put_number(out: BytesWriter, field: int, value: int) -> None:
    """For an enum, a bool, or an int32, int64, uint32 or uint64."""
    _put_varint(out, field << 3)
    _put_varint(out, value if value >= 0 else value + (1 << 64))


def put_sized(out: BytesWriter, field: int, body: bytes) -> None:
    """For bytes, a string or a message."""
    _put_varint(out, field << 3 | _SIZED)
    _put_varint(out, len(body))
    out.write(body)


def put_small_numbers(out: BytesWriter, field: int, values: list[Any]) -> None:
    """For a repeated field whose values are all under 128, and so take a byte each."""
    if values:
        _put_varint(out, field << 3 | _SIZED)
        _put_varint(out, len(values))
        value: u8
        for value in values:
            out.append(value)


@final
class PackedEvents:
    """Packs an event that all matches share only once. Such an event lives for good, so its id is its key."""

    def __init__(self, shared: Iterable[object], pack: Callable[[Any], bytes]) -> None:
        self._packed: dict[int, bytes] = {id(event): b"" for event in shared}
        self._pack = pack

    def pack(self, event: object) -> bytes:
        packed = self._packed.get(id(event))
        if packed is None:
            return self._pack(event)
        if not packed:
            packed = self._packed[id(event)] = self._pack(event)
        return packed


def _put_varint(out: BytesWriter, value: int) -> None:
    # Compiled, only a value that is declared a byte is appended without a call.
    byte: u8 = value & 127
    while value > 127:
        out.append(byte | 128)
        value >>= 7
        byte = value & 127
    out.append(byte)
