"""The `inputs` table on SQLite, where a row is one input and may carry earlier ones, as compressed text.

A row carries inputs only from its own *block* of BLOCK_INPUTS positions, so a page is found by its key.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from arbiter.store.database import Row, Sql
from arbiter.store.database.input_text import ROW_AS_TEXT, TimedInput, parse_input, parse_inputs

BLOCK_INPUTS: Final = 250
# A claim is always a row's own input, since erasure must find and rewrite the name in it.
CLAIM: Final = "claim "


def block_start(position: int) -> int:
    return position - position % BLOCK_INPUTS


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


def read_texts(sql: Sql, starts: Sequence[tuple[int, int]], count: int) -> list[str | None]:
    """For each match's number and a position, a text that has the next `count` inputs, and maybe others.

    None stands for a match that does not exist.
    """
    in_range = "FROM inputs WHERE match_number = number AND position >= first AND position < stop"
    rows = sql.run_with(
        "place, wanted, first, stop",
        [
            (place, number, first, block_start(first + count - 1) + BLOCK_INPUTS)
            for place, (number, first) in enumerate(starts)
        ],
        f"SELECT json_group_array(json_array(place, (SELECT {sql.lines_of(ROW_AS_TEXT)} {in_range}),"
        f" (SELECT group_concat(hex(earlier), ' ') {in_range})))"
        " FROM given CROSS JOIN matches WHERE number = wanted",
    )
    texts: list[str | None] = [None] * len(starts)
    for place, own, packed in json.loads(rows[0][0]) if rows else []:
        earlier = b"".join(_unpack(bytes.fromhex(each)) for each in (packed or "").split())
        texts[place] = earlier.decode(errors="replace") + (own or "")
    return texts


def all_inputs(connection: sqlite3.Connection) -> Iterator[Row]:
    """The whole table, unpacked: each input's match number, position, time and line."""
    statement = "SELECT match_number, position, at_ms, line, CAST(earlier AS BLOB) FROM inputs"
    for number, *own, earlier in connection.execute(statement):
        for each in *parse_inputs(_unpack(earlier).decode(errors="replace")), own:
            yield number, *each


def take_out(sql: Sql, starts: Sequence[tuple[int, int]]) -> dict[int, bytes]:
    """Deletes each match's rows from a position on, except claims, and returns their text by match number."""
    rows = sql.run_with(
        "wanted, first",
        starts,
        "DELETE FROM inputs WHERE rowid IN (SELECT inputs.rowid FROM given CROSS JOIN inputs"
        f" WHERE match_number = wanted AND position >= first AND line NOT LIKE '{CLAIM}%')"
        f" RETURNING match_number, position, {ROW_AS_TEXT} || char(10), CAST(earlier AS BLOB)",
    )
    texts: dict[int, bytes] = {}
    for number, _, own, earlier in sorted(rows, key=lambda row: row[1]):
        texts[number] = texts.get(number, b"") + _unpack(earlier) + own.encode()
    return texts


def insert(connection: sqlite3.Connection, texts: Mapping[int, bytes]) -> None:
    """Stores each match's text as one row, whose own input is the last."""
    # Only damage could repeat a position, and that must not fail the other matches' commit.
    connection.executemany(
        "INSERT OR IGNORE INTO inputs (match_number, position, at_ms, line, earlier) VALUES (?, ?, ?, ?, ?)",
        [(number, *_pack(text)) for number, text in texts.items() if text],
    )


def _pack(text: bytes) -> tuple[*TimedInput, bytes | None]:
    cut = text.rfind(b"\n", 0, -1) + 1
    position, at_ms, line = parse_input(text[cut:-1].decode(errors="replace"))
    if position < 0:
        # A damaged input must stay in view, or its match would seem whole without this row.
        position = parse_inputs(text.decode(errors="replace"))[-1][0] + 1
    return position, at_ms, line, zlib.compress(text[:cut], zlib.Z_BEST_SPEED) if cut else None


def _unpack(earlier: bytes | None) -> bytes:
    try:
        return zlib.decompress(earlier) if earlier else b""
    except zlib.error:
        # The gap before the row's own input then fails the replay of this match alone.
        return b""
