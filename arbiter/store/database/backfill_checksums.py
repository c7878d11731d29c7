"""Gives checksums to what releases 1.0 and 1.1 stored. Older damage is left for a replay to find."""

from contextlib import suppress
from typing import Final

import structlog

from arbiter.store.database import Sql
from arbiter.store.database.checksums import checksum_of, input_checksum, seats_checksum, summary_checksum
from arbiter.store.database.sqlite.journal import entry_checksum

BATCH_ROWS: Final = 2000
LOGGED_EVERY_ROWS: Final = 100 * BATCH_ROWS
_HEADER: Final = (
    *("id", "game", "setup_digest", "terms", "secret", "commitment", "tokens", "request", "origin"),
    *("creator", "labels", "no_spectators", "rated", "deal", "start_limit_ms"),
)

log = structlog.get_logger()


def add_checksums(sql: Sql) -> None:
    _check_matches(sql)
    _move_inputs(sql)
    sql.run(
        "INSERT INTO input_counts SELECT number,"
        " (SELECT coalesce(max(position) + 1, 0) FROM inputs WHERE match_number = number)"
        " FROM matches WHERE ended_ms IS NULL"
    )
    if sql.packs_inputs:
        _check_journal(sql)


def _check_matches(sql: Sql) -> None:
    statement = (
        "SELECT number, claimed_seats, summarized_inputs, last_input_ms, state, result,"
        f" {', '.join(_HEADER)} FROM matches WHERE number > ? ORDER BY number LIMIT ?"
    )
    reached = 0
    while rows := sql.run(statement, reached, BATCH_ROWS):
        reached = rows[-1][0]
        sql.send_with(
            "wanted, seats, summary, header",
            [
                (number, seats_checksum(seats), summary_checksum(*rest[:4]), checksum_of(header))
                for number, seats, *rest in rows
                for header in [zip(_HEADER, rest[4:], strict=True)]
            ],
            "UPDATE matches SET checksum = header + number + created_ms, summary_checksum = summary,"
            " seats_checksum = seats FROM given WHERE number = wanted",
        )


def _move_inputs(sql: Sql) -> None:
    earlier = ", CAST(earlier AS BLOB)" if sql.packs_inputs else ""
    statement = (
        f"SELECT match_number, position, CAST(at_ms AS BIGINT), line{earlier or ', NULL'}"
        " FROM unchecked_inputs WHERE (match_number, position) > (?, ?) AND position BETWEEN 0 AND 2000000000"
        " ORDER BY match_number, position LIMIT ?"
    )
    reached, done = (0, 0), 0
    while rows := sql.run(statement, *reached, BATCH_ROWS):
        reached = rows[-1][:2]
        sql.send_with(
            "number, place, its_checksum",
            [
                (number, position, input_checksum(number, position, at_ms, str(line), packed or b""))
                for number, position, at_ms, line, packed in rows
            ],
            f"INSERT INTO inputs SELECT number, at_ms, position, its_checksum, line{earlier}"
            " FROM given CROSS JOIN unchecked_inputs WHERE match_number = number AND position = place",
        )
        if (done := done + len(rows)) % LOGGED_EVERY_ROWS == 0:
            log.info("migrating the store", inputs_done=done)
    sql.run("DROP TABLE unchecked_inputs")


def _check_journal(sql: Sql) -> None:
    counts: dict[int, int] = {}
    for place, text in sql.run("SELECT place, CAST(entries AS BLOB) FROM journal ORDER BY place"):
        entries = []
        for entry in text.split(b"\n"):
            with suppress(ValueError):
                number, position, _, _ = entry.split(b" ", 3)
                counts[int(number)] = int(position) + 1
                entries.append(entry + entry_checksum(entry) + b"\n")
        sql.run("UPDATE journal SET entries = ? WHERE place = ?", b"".join(entries), place)
    statement = "UPDATE input_counts SET inputs = max(inputs, counted) FROM given WHERE match_number = number"
    sql.send_with("number, counted", list(counts.items()), statement)
