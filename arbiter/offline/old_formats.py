"""The migration from a tournament's folder of format 1 or 2, and from a ladder's state of format 1."""

import json
import sqlite3
import zlib
from collections.abc import Callable
from typing import Any

from arbiter.offline.packed_inputs import unpack_inputs
from arbiter.text.documents import read_json
from arbiter.tournament.results import Results

Keep = Callable[[str, Any], None]
Append = Callable[[str, range, Any, str, bytes, bool], None]


def migrate(database: sqlite3.Connection, keep: Keep, append: Append) -> None:
    """Runs inside one transaction, with the new tables made and the old `jobs` renamed to `old_jobs`."""
    jobs = "SELECT first_match, results, CAST(inputs AS BLOB), {} FROM old_jobs ORDER BY rowid"
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'versions'").fetchone():
        _ladder_facts(database, keep)
        columns = "first_version || ' ' || second_version, lower(hex(secret)), decision_ms, withdrawal_time"
        for first, results, inputs, pairing, secret, ms, withdrawn in database.execute(jobs.format(columns)):
            terms = {"secret": secret, "decision_ms": ms, "withdrawal_time": withdrawn}
            matches = _matches(first, results, inputs)
            append(pairing, matches or range(first, first + 1), terms, results, inputs, bool(matches))
    else:
        for (text,) in database.execute("SELECT CAST(json AS BLOB) FROM terms").fetchall():
            keep("terms", read_json(text))
        for first, results, inputs, number in database.execute(jobs.format("table_number")):
            matches = _matches(first, results, inputs)
            append(str(number), matches or range(first, first + 1), None, results, inputs, bool(matches))
    for table in ("terms", "old_jobs"):
        database.execute(f"DROP TABLE {table}")


def _ladder_facts(database: sqlite3.Connection, keep: Keep) -> None:
    for setup, anchor in database.execute("SELECT setup, anchor FROM terms").fetchall():
        keep("terms", {"setup": setup, "anchor": anchor})
    rows = database.execute("SELECT id, name, digest, first_seen, standing FROM versions ORDER BY id")
    keep("versions", [[*row, standing and json.loads(standing)] for *row, standing in rows])
    database.execute("DROP TABLE versions")


def _matches(first: int, text: str, inputs: bytes) -> range | None:
    """None if the job can be seen to be damaged already, since a checksum would then vouch for it."""
    try:
        results = Results.load(read_json(text.encode()))
        sound = results.first == first and len(results.winners) == len(unpack_inputs(inputs))
    except (ValueError, TypeError, LookupError, AttributeError, zlib.error):
        return None
    return range(first, results.end) if sound else None
