"""Protobuf fields as bytes, for the few messages that every remote move needs.

Joined fields are a message, and joined messages are their merger. Compiled, packing a prompt and parsing it
costs a fraction of setting its fields one by one.
"""

from typing import Final

_BYTE: Final = [bytes([value]) for value in range(256)]
_SIZED: Final = 2


def pack_number(field: int, value: int) -> bytes:
    """For an enum or an unsigned integer."""
    return _varint(field << 3) + _varint(value)


def pack_sized(field: int, body: bytes) -> bytes:
    """For a string or a message."""
    return b"".join([_varint(field << 3 | _SIZED), _varint(len(body)), body])


def _varint(value: int) -> bytes:
    return _BYTE[value] if value < 128 else _BYTE[value & 127 | 128] + _varint(value >> 7)
