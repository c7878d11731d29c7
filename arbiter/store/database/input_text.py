"""Many inputs as one text, which is how they travel from a database and how SQLite packs them.

Each is a line: its position in its match, when it was stored, and the input's own line, with spaces between.
"""

from typing import Final, TypeAlias

TimedInput: TypeAlias = tuple[int, int, str]

# An SQL expression for the line of a row of `inputs`.
ROW_AS_TEXT: Final = "position || ' ' || at_ms || ' ' || line"


def parse_inputs(text: str) -> list[TimedInput]:
    """In order of position."""
    return sorted(parse_input(line) for line in text.split("\n") if line)


def parse_input(text: str) -> TimedInput:
    try:
        position, at_ms, line = text.split(" ", 2)
        return int(position), int(at_ms), line
    except ValueError:
        # A damaged line fails its own match's replay, and not the read of all the others.
        return -1, 0, text
