"""The `inputs` table on SQLite, where a row is one input and may carry earlier ones, as compressed text.

A row carries inputs only from its own *block* of BLOCK_INPUTS positions, so a page is found by its key.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from arbiter.store.database import Row, Sql
from arbiter.store.database.checksums import input_checksum
from arbiter.store.database.input_text import (
    DAMAGED,
    ROW_AS_TEXT,
    TimedInput,
    checked_input,
    parse_input,
    parse_inputs,
)

BLOCK_INPUTS: Final = 250
# A claim is always a row's own input, since erasure must find and rewrite the name in it.
CLAIM: Final = "claim "
_ROWS: Final = f"SELECT json_group_array(json_array({ROW_AS_TEXT}, hex(earlier))) FROM inputs"


def block_start(position: int) -> int:
    return position - position % BLOCK_INPUTS


def stored_counts(sql: Sql, numbers: Sequence[int]) -> dict[int, int]:
    """How many inputs the table has for each of these matches. One that does not exist is left out."""
    last = "AND position = (SELECT max(position) FROM inputs WHERE match_number = number)"
    counts = {}
    for number, rows in _select(sql, "wanted", [(number,) for number in numbers], "number", last):
        positions = [checked_input(number, own or "", bytes.fromhex(packed))[0] for own, packed in rows]
        if positions == [DAMAGED[0]]:
            # The row may have strayed here from another match, so look at those before it.
            [inputs] = read_inputs(sql, [(number, 0)], 2**31)
            positions = [each[0] for each in inputs or ()]
        counts[number] = max(positions, default=-1) + 1
    return counts


def read_inputs(sql: Sql, starts: Sequence[tuple[int, int]], count: int) -> list[list[TimedInput] | None]:
    """For each match's number and a position, the next `count` inputs and maybe others, in no set order.

    None stands for a match that does not exist.
    """
    given = [
        (place, number, first, block_start(first + count - 1) + BLOCK_INPUTS)
        for place, (number, first) in enumerate(starts)
    ]
    found: list[list[TimedInput] | None] = [None] * len(starts)
    in_range = "AND position >= first AND position < stop"
    for place, rows in _select(sql, "place, wanted, first, stop", given, "place", in_range):
        number = starts[place][0]
        found[place] = [each for own, packed in rows for each in _inputs(number, own, bytes.fromhex(packed))]
    return found


def all_inputs(connection: sqlite3.Connection) -> Iterator[Row]:
    """The whole table, unpacked: each sound input's match number, position, time and line."""
    statement = f"SELECT match_number, {ROW_AS_TEXT}, CAST(earlier AS BLOB) FROM inputs"
    for number, own, earlier in connection.execute(f"{statement} WHERE typeof(match_number) = 'integer'"):
        yield from ((number, *each) for each in _inputs(number, own, earlier or b"") if each != DAMAGED)


def take_out(sql: Sql, starts: Sequence[tuple[int, int]]) -> dict[int, bytes]:
    """Deletes each match's rows from a position on, except claims, and returns their text by match number.

    A damaged row leaves a gap, so that packing cannot give it a good checksum.
    """
    rows = sql.run_with(
        "wanted, first",
        starts,
        "DELETE FROM inputs WHERE rowid IN (SELECT inputs.rowid FROM given CROSS JOIN inputs"
        f" WHERE match_number = wanted AND position >= first AND line NOT LIKE '{CLAIM}%')"
        f" RETURNING match_number, position, {ROW_AS_TEXT}, CAST(earlier AS BLOB)",
    )
    texts: dict[int, bytes] = {}
    for number, _, own, earlier in sorted(rows, key=lambda row: row[1]):
        if checked_input(number, own or "", earlier or b"") != DAMAGED:
            text = _unpack(earlier) + f"{own.partition(' ')[2]}\n".encode()
            texts[number] = texts.get(number, b"") + text
    return texts


def insert(connection: sqlite3.Connection, texts: Mapping[int, bytes]) -> None:
    """Stores each match's text as one row, whose own input is the last."""
    # Only a damaged row could have its place.
    connection.executemany(
        "INSERT OR REPLACE INTO inputs VALUES (?, ?, ?, ?, ?, ?)",
        [_pack(number, text) for number, text in texts.items() if text],
    )


def _select(sql: Sql, columns: str, given: Sequence[Row], key: str, condition: str) -> list[list[Any]]:
    """For each wanted match that exists: its key, and the text and hex of each row that fits."""
    its_rows = f"{_ROWS} WHERE match_number = number {condition}"
    rows = sql.run_with(
        columns,
        given,
        f"SELECT json_group_array(json_array({key}, json(({its_rows}))))"
        " FROM given CROSS JOIN matches WHERE number = wanted",
    )
    return json.loads(rows[0][0]) if rows else []


def _inputs(number: int, own: str | None, earlier: bytes) -> list[TimedInput]:
    last = checked_input(number, own or "", earlier)
    return [last] if last == DAMAGED else [*parse_inputs(_unpack(earlier).decode(errors="replace")), last]


def _pack(number: int, text: bytes) -> Row:
    cut = text.rfind(b"\n", 0, -1) + 1
    position, at_ms, line = parse_input(text[cut:-1].decode(errors="replace"))
    earlier = zlib.compress(text[:cut], zlib.Z_BEST_SPEED) if cut else b""
    return (
        number,
        at_ms,
        position,
        input_checksum(number, position, at_ms, line, earlier),
        line,
        earlier or None,
    )


def _unpack(earlier: bytes | None) -> bytes:
    try:
        return zlib.decompress(earlier) if earlier else b""
    except zlib.error:
        # It was damaged before it had a checksum. The gap then fails the replay of this match alone.
        return b""
