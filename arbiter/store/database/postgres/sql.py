"""One transaction on PostgreSQL. BEGIN, COMMIT and whatever needs no answer travel with other statements."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Final, Self

from arbiter.store.database import NOW, InputRow, Row, Sql, Topic
from arbiter.store.database.checksums import INPUT_MODULUS, input_checksum
from arbiter.store.database.heads import HEAD_COLUMNS, MATCH_IS_STORED, Head, Loss
from arbiter.store.database.input_text import ROW_AS_TEXT, TimedInput, checked_input
from arbiter.store.database.postgres.connection import PostgresConnection, Statement, Unreachable

CHANNEL: Final = "arbiter"
# PostgreSQL takes payloads under 8,000 bytes.
MAX_PAYLOAD_BYTES: Final = 7_900
BEGIN_WRITE: Final = Statement(b"BEGIN ISOLATION LEVEL READ COMMITTED")
BEGIN_READ: Final = Statement(b"BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")

_UNTYPED, _BIGINT, _NUMERIC = 0, 20, 1700
_NOW: Final = "(date_part('epoch', now()) * 1000)::bigint"
_CLOCK: Final = Statement(f"SELECT {_NOW}".encode())
_COMMIT: Final = Statement(b"COMMIT")
_HEAD_IS_STORED: Final = (
    f"{MATCH_IS_STORED} AND (head_inputs = 0 OR"
    " (SELECT at_ms FROM inputs WHERE match_number = head_number AND position = head_inputs - 1) = head_ms)"
)
_INPUTS_AFTER: Final = (
    f", answers AS MATERIALIZED (SELECT *, CASE WHEN {_HEAD_IS_STORED} THEN"
    f" (SELECT string_agg({ROW_AS_TEXT}, chr(10)) FROM inputs"
    " WHERE match_number = head_number AND position >= head_inputs AND position < head_inputs + ?)"
    f" ELSE coalesce((SELECT '{Loss.INPUTS}' FROM matches WHERE id = head_id), '{Loss.MATCH}')"
    " END AS answer FROM given) SELECT * FROM answers WHERE answer IS NOT NULL"
)
_NEW_INPUT: Final = f"{_NOW}, head_inputs, (new_sum + {_NOW}) % {INPUT_MODULUS}, new_line FROM given"
_TALLY: Final = (
    "INSERT INTO tallies (positions, checksum) SELECT listed, md5(listed) FROM"
    " (SELECT string_agg(match_number || ' ' || position, ' ') AS listed FROM stored) AS tally"
    " WHERE listed IS NOT NULL"
)
# This fails as a whole if any input does not fit. The careful form names those, but costs more for each row.
_APPEND: Final = (
    f", stored AS (INSERT INTO inputs SELECT CASE WHEN {_HEAD_IS_STORED} THEN head_number END, {_NEW_INPUT}"
    f" RETURNING match_number, position) {_TALLY}"
)
_APPEND_CAREFULLY: Final = (
    f", stored AS (INSERT INTO inputs SELECT head_number, {_NEW_INPUT} WHERE {_HEAD_IS_STORED}"
    f" ON CONFLICT DO NOTHING RETURNING match_number, position), tallied AS ({_TALLY})"
    " SELECT head_id FROM given EXCEPT SELECT id FROM stored JOIN matches ON number = match_number"
)
_json: Final = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class PostgresSql:
    packs_inputs = False

    def __init__(
        self, connection: PostgresConnection, begin: Statement, sender: str, careful: bool = False
    ) -> None:
        # From here on, a lost connection leaves the outcome unknown.
        self.commit_sent = False
        self._connection = connection
        self._sender = sender
        self._append = _APPEND_CAREFULLY if careful else _APPEND
        self._unsent = [begin, _CLOCK]
        self._deferred: list[Callable[[Sql], None]] = []
        self._now_ms: int | None = None
        self._last = False

    def run(self, statement: str, *params: object) -> list[Row]:
        self.send(statement, *params)
        place = len(self._unsent) - 1
        if self._last:
            self._end()
        return self._exchange()[place]

    def run_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> list[Row]:
        return self.run(_given(columns, rows) + statement, _table(rows), *params) if rows else []

    def send(self, statement: str, *params: object) -> None:
        if self.commit_sent:
            raise RuntimeError("a statement follows the transaction's last")
        bound = [_bind(param) for param in params if param is not NOW]
        text = _numbered(statement, tuple(param is NOW for param in params))
        self._unsent.append(Statement(text, [value for value, _ in bound], [kind for _, kind in bound]))

    def send_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> None:
        if rows:
            self.send(_given(columns, rows) + statement, _table(rows), *params)

    def last(self) -> Self:
        self._last = True
        return self

    def defer(self, work: Callable[[Sql], None]) -> None:
        self._deferred.append(work)

    def append_inputs(self, rows: list[InputRow], ended: Sequence[Head] = ()) -> set[str]:
        # Every replica takes its locks in the same order.
        summed = [(*row, input_checksum(row[1], row[2], 0, row[4])) for row in sorted(rows)]
        self.notify(Topic.MATCH, [row[0] for row in summed])
        return {id for (id,) in self.run_with(f"{HEAD_COLUMNS}, new_line, new_sum", summed, self._append)}

    def inputs_after(self, heads: Sequence[Head], most: int) -> dict[Head, list[TimedInput] | Loss]:
        rows = self.last().run_with(HEAD_COLUMNS, heads, _INPUTS_AFTER, most)
        return {
            (id, number, count, ms): Loss(text)
            if text.isalpha()
            else sorted(checked_input(number, row) for row in text.split("\n"))
            for id, number, count, ms, text in rows
        }

    def head_is_stored(self) -> str:
        return _HEAD_IS_STORED

    def next_match_number(self) -> str:
        return "nextval('matches_number_seq')"

    def server_start(self) -> str:
        return "pg_postmaster_start_time()::text"

    def lines_of(self, expression: str) -> str:
        return f"string_agg({expression}, chr(10))"

    def now_ms(self) -> int:
        if self._now_ms is None:
            self._exchange()
        assert self._now_ms is not None
        return self._now_ms

    def notify(self, topic: Topic, keys: Sequence[str]) -> None:
        head = f"{self._sender} {topic} "
        for piece in _pieces(" ".join(keys).encode(errors="replace"), MAX_PAYLOAD_BYTES - len(head)):
            self.send(f"SELECT pg_notify('{CHANNEL}', ?)", head + piece.decode())

    def commit(self) -> None:
        if not self.commit_sent:
            self._end()
            self._exchange()

    def _end(self) -> None:
        for work in self._deferred:
            work(self)
        self._unsent.append(_COMMIT)

    def _exchange(self) -> list[list[Row]]:
        statements, self._unsent = self._unsent, []
        if statements[-1] is _COMMIT:
            if self._connection.is_dropped():
                raise Unreachable("PostgreSQL ended the session")
            self.commit_sent = True
        answers = self._connection.exchange(statements)
        if self._now_ms is None:
            [(self._now_ms,)] = answers[1]
        return answers


def _pieces(words: bytes, size: int) -> Iterator[bytes]:
    """A word that fits no piece is left out, and its listeners find the news when they poll."""
    while len(words) > size:
        if (cut := words.rfind(b" ", 0, size + 1)) > 0:
            yield words[:cut]
        words = words[max(cut, 0) :].partition(b" ")[2]
    if words:
        yield words


@lru_cache(maxsize=512)
def _numbered(statement: str, is_now: tuple[bool, ...]) -> bytes:
    text, *rest = statement.split("?")
    number = 0
    for now, piece in zip(is_now, rest, strict=True):
        number += not now
        text += (_NOW if now else f"${number}") + piece
    return text.encode()


def _bind(param: object) -> tuple[bytes | None, int]:
    if isinstance(param, int):
        return b"%d" % param, _BIGINT if -(2**63) <= param < 2**63 else _NUMERIC
    return None if param is None else _storable(str(param)).encode(errors="replace"), _UNTYPED


def _storable(text: str) -> str:
    """PostgreSQL has no NUL. Text with one is refused before it is stored, but may still be looked for."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def _given(columns: str, rows: Sequence[Row]) -> str:
    fields = ", ".join(
        f"(value ->> {place})::bigint" if isinstance(field, int) else f"value ->> {place}"
        for place, field in enumerate(rows[0])
    )
    return f"WITH given ({columns}) AS MATERIALIZED (SELECT {fields} FROM jsonb_array_elements(?)) "


def _table(rows: Sequence[Row]) -> str:
    text = _json(rows)
    if "\\u0000" in text:
        return _json([[_storable(one) if isinstance(one, str) else one for one in row] for row in rows])
    return text
