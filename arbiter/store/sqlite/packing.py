"""The `inputs` table on SQLite, where a row may carry the inputs before it, compressed.

A match is packed in blocks of BLOCK_INPUTS positions. A claim always keeps a row of its own, since erasure
must find and rewrite the name in it.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Final

from arbiter.store.database import Row, Sql, TimedInput

BLOCK_INPUTS: Final = 250
CLAIM: Final = "claim "

_ROW_AS_TEXT: Final = "position || ' ' || at_ms || ' ' || hex(earlier) || ' ' || line"


def stored_counts(sql: Sql, numbers: Sequence[int]) -> dict[int, int]:
    """How many inputs the table has for each of these matches. One that does not exist is left out."""
    rows = sql.run_with(
        "wanted",
        [(number,) for number in numbers],
        "SELECT json_group_array(json_array(number,"
        " (SELECT coalesce(max(position) + 1, 0) FROM inputs WHERE match_number = number)))"
        " FROM given CROSS JOIN matches WHERE number = wanted",
    )
    return dict(json.loads(rows[0][0])) if rows else {}


def read_inputs(sql: Sql, starts: Sequence[tuple[int, int]], most: int) -> list[list[TimedInput] | None]:
    """For each match's number and position, the inputs from there to the end of a block `most` further on.

    None stands for a match that does not exist.
    """
    rows = sql.run_with(
        "place, wanted, first, stop",
        [
            (place, number, first, block_start(first + most - 1) + BLOCK_INPUTS)
            for place, (number, first) in enumerate(starts)
        ],
        f"SELECT json_group_array(json_array(place, (SELECT {sql.lines_of(_ROW_AS_TEXT)} FROM inputs"
        " WHERE match_number = number AND position >= first AND position < stop)))"
        " FROM given CROSS JOIN matches WHERE number = wanted",
    )
    found: list[list[TimedInput] | None] = [None] * len(starts)
    for place, text in json.loads(rows[0][0]) if rows else []:
        found[place] = sorted(_parse(text, starts[place][1])) if text else []
    return found


def all_inputs(connection: sqlite3.Connection) -> Iterator[Row]:
    """The whole table, unpacked: each input's match number, position, time and line."""
    statement = "SELECT match_number, position, at_ms, line, earlier FROM inputs"
    for number, position, at_ms, line, earlier in connection.execute(statement):
        for each in _unpack((position, at_ms, line), earlier):
            yield number, *each


def insert_plain(sql: Sql, inputs: Mapping[int, Sequence[TimedInput]]) -> None:
    """Gives each input a row. They come by match number."""
    rows = [(number, *each) for number, some in inputs.items() for each in some]
    columns = "match_number, position, at_ms, line"
    # Only damage could repeat a position, and that must not fail the other matches' commit.
    sql.send_with(columns, rows, f"INSERT OR IGNORE INTO inputs ({columns}) SELECT * FROM given")


def insert_packed(connection: sqlite3.Connection, inputs: Mapping[int, Sequence[TimedInput]]) -> None:
    """Each match's inputs must be consecutive."""
    rows = [(number, *row) for number, some in inputs.items() for row in _pack(some)]
    statement = "INSERT INTO inputs (match_number, position, at_ms, line, earlier) VALUES (?, ?, ?, ?, ?)"
    connection.executemany(statement, rows)


def block_start(position: int) -> int:
    return position - position % BLOCK_INPUTS


def _pack(inputs: Sequence[TimedInput]) -> Iterator[Row]:
    """An earlier input is a line of text: the milliseconds until the next input, and its own line."""
    earlier: list[str] = []
    for (position, at_ms, line), following in zip(inputs, [*inputs[1:], None], strict=True):
        if following and following[0] % BLOCK_INPUTS and not line.startswith(CLAIM):
            earlier.append(f"{following[1] - at_ms} {line}")
        else:
            yield position, at_ms, line, zlib.compress("\n".join(earlier).encode()) if earlier else None
            earlier = []


def _unpack(own: TimedInput, earlier: bytes | None) -> list[TimedInput]:
    """Damage leaves a gap before the row's own input, which fails the replay of this match alone."""
    inputs = [own]
    position, at_ms, _ = own
    with suppress(zlib.error, TypeError, ValueError):
        for text in reversed(zlib.decompress(earlier).decode().split("\n") if earlier else []):
            wait_ms, line = text.split(" ", 1)
            position, at_ms = position - 1, at_ms - int(wait_ms)
            inputs.append((position, at_ms, line))
    return inputs[::-1]


def _parse(rows: str, first: int) -> Iterator[TimedInput]:
    for row in rows.split("\n"):
        try:
            position, at_ms, earlier, line = row.split(" ", 3)
            inputs = _unpack((int(position), int(at_ms), line), bytes.fromhex(earlier))
        except ValueError:
            yield -1, 0, row
        else:
            yield from (each for each in inputs if each[0] >= first)
