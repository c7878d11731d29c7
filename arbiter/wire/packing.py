"""Protobuf fields as bytes, for the few messages that every remote move needs.

Joined fields are a message, and joined messages are their merger. Compiled, packing a prompt and parsing it
costs a fraction of setting its fields one by one.
"""

from collections.abc import Callable, Iterable
from typing import Any, Final

_BYTE: Final = [bytes([value]) for value in range(256)]
_SIZED: Final = 2


def pack_number(field: int, value: int) -> bytes:
    """For an enum or an unsigned integer."""
    return _varint(field << 3) + _varint(value)


def pack_sized(field: int, body: bytes) -> bytes:
    """For a string or a message."""
    return b"".join([_varint(field << 3 | _SIZED), _varint(len(body)), body])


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


def _varint(value: int) -> bytes:
    return _BYTE[value] if value < 128 else _BYTE[value & 127 | 128] + _varint(value >> 7)
