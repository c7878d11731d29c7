"""The checksums that stored rows carry, so that a flipped bit is noticed. Their recipes are stored formats.

Each is a sum. So SQL can add what only the database knows, such as the time, and an update can add just its
own change, which leaves a damaged row damaged.
"""

from collections.abc import Iterable
from typing import Final
from zlib import crc32

# A prime, so that no change to one byte of a time is a multiple of it. The sums then fit 4 bytes.
INPUT_MODULUS: Final = 2**31 - 1


def input_checksum(number: int, position: int, at_ms: int, line: str, earlier: bytes = b"") -> int:
    """Of a row of `inputs`."""
    own = crc32(f"{number} {position} {line}".encode(errors="replace"))
    return (own + at_ms + (crc32(earlier) if earlier else 0)) % INPUT_MODULUS


def checksum_of(columns: Iterable[tuple[str, object]]) -> int:
    """Of columns by name. An empty one adds nothing, so a migration can add a column of NULL, '' or 0."""
    return sum([crc32(f"{name} {value}".encode(errors="replace")) for name, value in columns if value])


def summary_checksum(inputs: object, last_input_ms: object, state: object, result: object) -> int:
    """Damage can change a column's type too."""
    return crc32(f"{inputs} {last_input_ms or 0} {state} {result or ''}".encode(errors="replace"))


def seats_checksum(claimed_seats: object) -> int:
    return checksum_of([("claimed_seats", claimed_seats)])
