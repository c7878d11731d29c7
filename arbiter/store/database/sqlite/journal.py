"""How SQLite stores a commit's inputs in one row, and still finds one match's without a scan.

A row for each input would rewrite an index page for nearly every match in a commit. So a commit appends one
row to the journal, which has no index. Its index is in memory: each match's *tail*, the inputs that only the
journal holds. As part of a later commit, a tail moves out to one packed row of the `inputs` table:

- when its match ends or fills a block, and then it takes in the block's other rows;
- when it gains a claim, so that no name is ever in the journal;
- when it has been in the journal for KEPT_INPUTS inputs.

The journal's rows from before the oldest tail are then deleted. Opening the store reads the rest.

Each entry ends in a checksum of its own, so that damage to a row costs only one match its input.
"""

import re
import sqlite3
from binascii import crc_hqx
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Final

import structlog
from librt.strings import BytesWriter

from arbiter.store.database import InputRow, Row, Sql
from arbiter.store.database.heads import Head
from arbiter.store.database.input_text import parse_inputs
from arbiter.store.database.sqlite import packing
from arbiter.store.database.sqlite.packing import BLOCK_INPUTS, CLAIM, block_start
from arbiter.store.database.tallies import tally_checksum

# A commit moves out twice as many overdue inputs as it adds, so the journal stays within about twice this.
KEPT_INPUTS: Final = 100_000
_NEWLINE: Final = 10
# Wherever an entry could begin.
_ENTRY_START: Final = re.compile(rb"(?=\d+ \d+ \d+ )")

log = structlog.get_logger()


def entry_checksum(entry: bytes) -> bytes:
    """A CRC-16, which notices every change to one byte."""
    return b"%04x" % crc_hqx(entry, 0xFFFF)


class _Tail:
    __slots__ = ("first", "next", "number", "prefix", "since", "text")

    def __init__(self, number: int, since: int, first: int) -> None:
        self.number = number
        # What comes before each of its inputs in the journal.
        self.prefix = f"{number} ".encode()
        # The place of the journal's row that has its first input, or of an earlier row.
        self.since = since
        # The positions of its first input, and of the one to come.
        self.first = self.next = first
        # As in input_text.py. An object for each input would cost several times the memory and the time.
        self.text = BytesWriter()


class Journal:
    """Only the writing thread changes it, and only once a transaction has committed."""

    def __init__(self) -> None:
        # By match number, oldest first.
        self._tails: dict[int, _Tail] = {}
        # The places of the journal's first row, and of its next.
        self._start = self._end = 0

    def recover(self, sql: Sql) -> None:
        """Finds the tails. The journal also has inputs that have moved out, and those of deleted matches."""
        rows = sql.run("SELECT place, CAST(entries AS BLOB) FROM journal ORDER BY place")
        found = _by_match(rows)
        counts = packing.stored_counts(sql, list(found))
        self._tails = {}
        for number, (place, texts) in found.items():
            if number in counts and (texts := [t for t in texts if _position(t) >= counts[number]]):
                tail = self._tails[number] = _Tail(number, place, _position(texts[0]))
                tail.next = _position(texts[-1]) + 1
                tail.text.write(b"\n".join(texts) + b"\n")
        if rows:
            self._start, self._end = rows[0][0], rows[-1][0] + (rows[-1][1] or b"").count(b"\n") + 1

    def tail(self, number: int) -> bytes:
        """A copy of its text, which any thread may take."""
        tail = self._tails.get(number)
        return tail.text.getvalue() if tail else b""

    def all_inputs(self) -> Iterator[Row]:
        """Each one's match number, position, time and line."""
        for number in self._tails:
            yield from ((number, *each) for each in parse_inputs(self.tail(number).decode(errors="replace")))

    def append(
        self, sql: Sql, connection: sqlite3.Connection, rows: list[InputRow], ended: Sequence[Head]
    ) -> tuple[set[str], Callable[[], None]]:
        """Returns the ids of the matches whose input does not come next, and what to call on committing."""
        tails, now_ms = self._tails, str(sql.now_ms())
        counts = packing.stored_counts(sql, [row[1] for row in rows if row[1] not in tails])
        new_tails = {number: _Tail(number, self._end, count) for number, count in counts.items()}
        # By match number: the start of each complete block, and any new input of each tail that leaves.
        complete = {number: block_start(count - 1) for _, number, count, _ in ended}
        leaving = dict.fromkeys([*complete, *self._overdue(2 * len(rows))], b"")
        staying: list[tuple[_Tail, bytes]] = []
        entries, tally = BytesWriter(), BytesWriter()
        conflicts: set[str] = set()
        for id, number, position, _, line in rows:
            tail = tails.get(number) or new_tails.get(number)
            if tail is None or position != tail.next:
                conflicts.add(id)
                continue
            place = f"{position} ".encode()
            text = place + f"{now_ms} {line}".encode()
            tally.write(tail.prefix)
            tally.write(place)
            if (position + 1) % BLOCK_INPUTS == 0:
                complete[number] = block_start(position)
                leaving[number] = text + b"\n"
            elif number in leaving or line.startswith(CLAIM):
                leaving[number] = text + b"\n"
            else:
                staying.append((tail, text))
                entry = tail.prefix + text
                entries.write(entry)
                entries.write(entry_checksum(entry))
                entries.append(_NEWLINE)

        if leaving:
            older = packing.take_out(sql, [block for block in complete.items() if not self._has_all(*block)])
            texts = {n: older.get(n, b"") + self.tail(n) + text for n, text in leaving.items()}
            packing.insert(connection, texts)
        start = next((tail.since for number, tail in tails.items() if number not in leaving), self._end)
        if start > self._start:
            sql.send("DELETE FROM journal WHERE place < ?", start)
        if staying:
            sql.send("INSERT INTO journal VALUES (?, ?)", self._end, entries.getvalue())
        if positions := tally.getvalue().decode():
            sql.send("INSERT INTO tallies VALUES (NULL, ?, ?)", positions, tally_checksum(positions))
        return conflicts, partial(self._note_commit, staying, leaving, start)

    def _has_all(self, number: int, first: int) -> bool:
        """Whether the match's tail has all its inputs from that position on."""
        return number in self._tails and self._tails[number].first == first

    def _overdue(self, wanted_inputs: int) -> Iterator[int]:
        """The numbers of the oldest overdue tails, until they have that many inputs between them."""
        for number, tail in self._tails.items():
            if wanted_inputs <= 0 or tail.since > self._end - KEPT_INPUTS:
                return
            wanted_inputs -= max(1, tail.next - tail.first)
            yield number

    def _note_commit(self, stayed: list[tuple[_Tail, bytes]], left: Collection[int], start: int) -> None:
        for number in left:
            self._tails.pop(number, None)
        for tail, text in stayed:
            if tail.next == tail.first:
                self._tails[tail.number] = tail
            tail.next += 1
            tail.text.write(text)
            tail.text.append(_NEWLINE)
        self._start, self._end = start, self._end + len(stayed)


def _by_match(rows: Sequence[Row]) -> dict[int, tuple[int, list[bytes]]]:
    """By match number: the place of the first of these rows that has the match, and each input's text."""
    found: dict[int, tuple[int, list[bytes]]] = {}
    for place, entries in rows:
        for line in (entries or b"").removesuffix(b"\n").split(b"\n"):
            if entry := line[:-4] if _is_sound(line) else _salvage(line, place):
                number, _, text = entry.partition(b" ")
                found.setdefault(int(number), (place, []))[1].append(text)
    return found


def _is_sound(line: bytes) -> bool:
    return line[-4:] == entry_checksum(line[:-4]) and _ENTRY_START.match(line) is not None


def _salvage(line: bytes, place: int) -> bytes:
    """If a line's end was damaged, the next entry has joined it. The tally shows who lost an input."""
    log.error("journal entry damaged", place=place)
    ends = [line[found.start() :] for found in _ENTRY_START.finditer(line)]
    return next((end[:-4] for end in ends if _is_sound(end)), b"")


def _position(text: bytes) -> int:
    return int(text.partition(b" ")[0])
