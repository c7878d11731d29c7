"""Many inputs as one text, which is how they travel from a database and how SQLite packs them.

Each is a line: its position in its match, when it was stored, and the input's own line, with spaces between.
"""

from typing import Final, TypeAlias

from arbiter.store.database.checksums import input_checksum

TimedInput: TypeAlias = tuple[int, int, str]

# Stands for a row that fails its checksum. It may even be another match's.
DAMAGED: Final[TimedInput] = (-1, 0, "")
# An SQL expression for a row of `inputs`: its checksum, a space, and its line.
ROW_AS_TEXT: Final = "checksum || ' ' || position || ' ' || at_ms || ' ' || line"


def parse_inputs(text: str) -> list[TimedInput]:
    return [parse_input(line) for line in text.split("\n") if line]


def parse_input(text: str) -> TimedInput:
    try:
        position, at_ms, line = text.split(" ", 2)
        return int(position), int(at_ms), line
    except ValueError:
        return DAMAGED


def checked_input(number: int, row_text: str, earlier: bytes = b"") -> TimedInput:
    """The input of one of that match's rows, or DAMAGED."""
    checksum, _, text = row_text.partition(" ")
    position, at_ms, line = timed = parse_input(text)
    return timed if checksum == str(input_checksum(number, position, at_ms, line, earlier)) else DAMAGED
