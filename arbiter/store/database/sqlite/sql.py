"""One connection to SQLite, and the transaction that is open on it."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from functools import cache
from typing import Self, TypeVar

from arbiter.store.database import NOW, InputRow, Row, Sql, StoreError, Topic
from arbiter.store.database.heads import MATCH_IS_STORED, Head, Loss
from arbiter.store.database.input_text import DAMAGED, TimedInput, parse_inputs
from arbiter.store.database.sqlite.journal import Journal
from arbiter.store.database.sqlite.packing import read_inputs

T = TypeVar("T")


@cache
def _given(columns: str) -> str:
    fields = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(columns.count(",") + 1))
    return f"WITH given ({columns}) AS (SELECT {fields} FROM json_each(?)) "


class SqliteSql:
    """Rows travel in bulk as JSON, because every row stepped gives up the GIL to a busy event loop."""

    packs_inputs = True

    def __init__(
        self, connection: sqlite3.Connection, journal: Journal, clock: Callable[[], float], *, writes: bool
    ) -> None:
        self.connection = connection
        self._journal = journal
        self._clock = clock
        self._writes = writes
        self._on_commit: Callable[[], None] | None = None
        self._now_ms = int(clock() * 1000)

    def run(self, statement: str, *params: object) -> list[Row]:
        values = [self.now_ms() if param is NOW else param for param in params]
        return self.connection.execute(statement, values).fetchall()

    def run_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> list[Row]:
        return self.run(_given(columns) + statement, json.dumps(rows), *params) if rows else []

    def send(self, statement: str, *params: object) -> None:
        self.run(statement, *params)

    def send_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> None:
        self.run_with(columns, rows, statement, *params)

    def last(self) -> Self:
        return self

    def defer(self, work: Callable[[Sql], None]) -> None:
        work(self)

    def append_inputs(self, rows: list[InputRow], ended: Sequence[Head] = ()) -> set[str]:
        conflicts, self._on_commit = self._journal.append(self, self.connection, rows, ended)
        return conflicts

    def inputs_after(self, heads: Sequence[Head], most: int) -> dict[Head, list[TimedInput] | Loss]:
        tails = [self._journal.tail(number) for _, number, _, _ in heads]
        if not self._writes:
            # A snapshot from before now would lack any tail that has just moved out of the journal.
            self.run("COMMIT")
            self.run("BEGIN")
        found: dict[Head, list[TimedInput] | Loss] = {}
        stored = read_inputs(self, [(number, count) for _, number, count, _ in heads], most)
        for head, packed, tail in zip(heads, stored, tails, strict=True):
            if packed is None:
                found[head] = Loss.MATCH
                continue
            # The table may have the tail's inputs too by now.
            inputs = sorted(dict.fromkeys(packed + parse_inputs(tail.decode(errors="replace"))))
            if newer := [each for each in inputs if not 0 <= each[0] < head[2]]:
                found[head] = newer[: most + (newer[0] == DAMAGED)]
        return found

    def head_is_stored(self) -> str:
        """This store cannot fail over, so it has every input of a match that it has at all."""
        return MATCH_IS_STORED

    def next_match_number(self) -> str:
        return "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'matches'), 0) + row_number() OVER ()"

    def lines_of(self, expression: str) -> str:
        return f"group_concat({expression}, char(10))"

    def server_start(self) -> str:
        return "''"

    def now_ms(self) -> int:
        return self._now_ms

    def notify(self, topic: Topic, keys: Sequence[str]) -> None:
        """There is no other replica to tell."""

    def transact(self, work: Callable[[Sql], T]) -> T:
        self._on_commit = None
        try:
            try:
                self.connection.execute("BEGIN IMMEDIATE" if self._writes else "BEGIN")
                self._now_ms = int(self._clock() * 1000)
                result = work(self)
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")
        except sqlite3.Error as error:
            raise StoreError(str(error)) from error
        if self._on_commit:
            self._on_commit()
        return result
