"""How SQLite stores a commit's inputs in one row, and still finds one match's without a scan.

A row for each input would rewrite an index page for nearly every match in a commit. So a commit appends one
row to the journal, which has no index. Its index is in memory: each match's *tail*, the inputs that only the
journal holds. A tail moves to the `inputs` table, in the same transaction as some later commit:

- packed, when its match ends or fills a block;
- as plain rows, when it gains a claim, so that no name is ever in the journal;
- as plain rows, when it has been in the journal for KEPT_INPUTS inputs.

The journal's rows from before the oldest tail are then deleted. Opening the store reads the rest.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

import structlog

from arbiter.store.database import NOW, InputRow, Row, TimedInput
from arbiter.store.heads import Head
from arbiter.store.sqlite import packing
from arbiter.store.sqlite.packing import BLOCK_INPUTS, CLAIM, block_start

if TYPE_CHECKING:
    from arbiter.store.sqlite.sql import SqliteSql

# A commit moves out twice as many overdue inputs as it adds, so the journal stays within about twice this.
KEPT_INPUTS: Final = 100_000

log = structlog.get_logger()


class Tail(NamedTuple):
    # The place of the journal's row that has the first of them.
    since: int
    inputs: list[TimedInput]


class Journal:
    """Only the writing thread changes it, and only once a transaction has committed."""

    def __init__(self) -> None:
        # By match number, oldest first.
        self._tails: dict[int, Tail] = {}
        # The places of the journal's first row, and of its next.
        self._start = self._end = 0

    def recover(self, sql: "SqliteSql") -> None:
        """Finds the tails. The journal also has inputs that have moved out, and those of deleted matches."""
        rows = sql.run("SELECT place, at_ms, CAST(entries AS TEXT) FROM journal ORDER BY place")
        entries = list(_entries(rows))
        counts = packing.stored_counts(sql, list({number for _, number, _ in entries}))
        self._tails = {}
        for place, number, each in entries:
            if number in counts and each[0] >= counts[number]:
                self._tails.setdefault(number, Tail(place, [])).inputs.append(each)
        if rows:
            self._start, self._end = rows[0][0], rows[-1][0] + rows[-1][2].count("\n") + 1

    def tail(self, number: int) -> list[TimedInput]:
        """A copy, which any thread may take."""
        tail = self._tails.get(number)
        return tail.inputs[:] if tail else []

    def all_inputs(self) -> Iterator[Row]:
        """Each one's match number, position, time and line."""
        return ((number, *each) for number, tail in self._tails.items() for each in tail.inputs)

    def append(
        self, sql: "SqliteSql", rows: Sequence[InputRow], ended: Sequence[Head]
    ) -> tuple[set[str], Callable[[], None]]:
        """Returns the ids of the matches whose input does not come next, and what to call on committing."""
        fresh, conflicts = self._next_inputs(sql, rows)
        # The position from which to pack each.
        full = {number: block_start(count - 1) for _, number, count, _ in ended}
        leaving = set(full)
        for number, (position, _, line) in fresh.items():
            if (position + 1) % BLOCK_INPUTS == 0:
                full[number] = block_start(position)
                leaving.add(number)
            elif line.startswith(CLAIM):
                leaving.add(number)
        leaving.update(self._overdue(2 * len(fresh)))

        moved = {number: self.tail(number) for number in sorted(leaving)}
        for number in leaving & fresh.keys():
            moved[number].append(fresh.pop(number))
        _move_out(sql, moved, full)

        start = next((tail.since for number, tail in self._tails.items() if number not in leaving), self._end)
        if start > self._start:
            sql.send("DELETE FROM journal WHERE place < ?", start)
        if fresh:
            entries = "\n".join([f"{number} {each[0]} {each[2]}" for number, each in fresh.items()])
            sql.send("INSERT INTO journal VALUES (?, ?, ?)", self._end, NOW, entries)
        return conflicts, partial(self._note_commit, fresh, leaving, start)

    def _next_inputs(
        self, sql: "SqliteSql", rows: Sequence[InputRow]
    ) -> tuple[dict[int, TimedInput], set[str]]:
        """The inputs that come next in their matches, by match number, and the ids of the other matches."""
        tails, now_ms = self._tails, sql.now_ms()
        counts = packing.stored_counts(sql, [row[1] for row in rows if row[1] not in tails])
        fresh: dict[int, TimedInput] = {}
        conflicts = set()
        for id, number, position, _, line in rows:
            tail = tails.get(number)
            if position == (tail.inputs[-1][0] + 1 if tail else counts.get(number)):
                fresh[number] = position, now_ms, line
            else:
                conflicts.add(id)
        return fresh, conflicts

    def _overdue(self, wanted_inputs: int) -> Iterator[int]:
        """The numbers of the oldest overdue tails, until they have that many inputs between them."""
        for number, tail in self._tails.items():
            if wanted_inputs <= 0 or tail.since > self._end - KEPT_INPUTS:
                return
            wanted_inputs -= len(tail.inputs)
            yield number

    def _note_commit(self, fresh: Mapping[int, TimedInput], left: Collection[int], start: int) -> None:
        tails = self._tails
        for number in left:
            tails.pop(number, None)
        for number, each in fresh.items():
            if tail := tails.get(number):
                tail.inputs.append(each)
            else:
                tails[number] = Tail(self._end, [each])
        self._start, self._end = start, self._end + len(fresh)


def _move_out(sql: "SqliteSql", tails: Mapping[int, list[TimedInput]], full: Mapping[int, int]) -> None:
    """Stores the tails in the `inputs` table. Those in `full` are packed, with the rest of their block."""
    split = [(number, first) for number, first in full.items() if not _starts_at(first, tails[number])]
    stored = dict(zip(dict(split), packing.read_inputs(sql, split, BLOCK_INPUTS), strict=True))
    blocks = {number: (stored.get(number) or []) + tails[number] for number in full}
    # A damaged block is left as it is.
    blocks = {number: block for number, block in blocks.items() if _starts_at(full[number], block)}
    sql.send_with(
        "wanted, first",
        [(number, first) for number, first in split if number in blocks],
        "DELETE FROM inputs WHERE rowid IN (SELECT inputs.rowid FROM given CROSS JOIN inputs"
        " WHERE match_number = wanted AND position >= first AND position < first + ?)",
        BLOCK_INPUTS,
    )
    if blocks:
        packing.insert_packed(sql.connection, blocks)
    packing.insert_plain(sql, {number: tail for number, tail in tails.items() if number not in blocks})


def _starts_at(first: int, inputs: Sequence[TimedInput]) -> bool:
    """Whether there are inputs, and they run on from that position with no gap."""
    return bool(inputs) and [each[0] for each in inputs] == list(range(first, first + len(inputs)))


def _entries(rows: Sequence[Row]) -> Iterator[tuple[int, int, TimedInput]]:
    """Each input in the journal's rows, after its row's place and its match's number."""
    for place, at_ms, entries in rows:
        for entry in entries.split("\n"):
            try:
                number, position, line = entry.split(" ", 2)
                yield place, int(number), (int(position), int(at_ms), line)
            except ValueError:
                # Its match is left with a gap, and the others go on.
                log.error("journal entry damaged", place=place)
