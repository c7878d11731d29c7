"""The migration from a tournament's folder of format 1 or 2, and from a ladder's state of format 1."""

import json
import sqlite3
import zlib
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

import msgspec

from arbiter.offline.storage.packed_inputs import unpack_inputs
from arbiter.text.documents import read_json
from arbiter.tournament.pairing import Pairing
from arbiter.tournament.plan import Plan, System
from arbiter.tournament.report import Standing
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Draw, Schedule
from arbiter.tournament.swiss import SwissScore, pair_round

Keep = Callable[[str, Any], None]
Append = Callable[[str, range, Any, str, bytes, bool], None]


def migrate(database: sqlite3.Connection, keep: Keep, append: Append) -> None:
    """Runs inside one transaction, with the new tables made and the old `jobs` renamed to `old_jobs`."""
    jobs = "SELECT first_match, results, CAST(inputs AS BLOB), {} FROM old_jobs ORDER BY rowid"
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'versions'").fetchone():
        _ladder_facts(database, keep)
        columns = "first_version || ' ' || second_version, lower(hex(secret)), decision_ms"
        for first, results, inputs, pairing, secret, ms in database.execute(jobs.format(columns)):
            terms = {"secret": secret, "decision_ms": ms}
            matches = _matches(first, results, inputs)
            append(pairing, matches or range(first, first + 1), terms, results, inputs, bool(matches))
    else:
        _folder(database, database.execute(jobs.format("table_number")), keep, append)
    for table in ("terms", "old_jobs"):
        database.execute(f"DROP TABLE {table}")


def _folder(database: sqlite3.Connection, jobs: sqlite3.Cursor, keep: Keep, append: Append) -> None:
    """These formats kept no pairings, so they are drawn once more, by their release's rules."""
    row = database.execute("SELECT CAST(json AS BLOB) FROM terms").fetchone()
    if row is None and jobs.fetchone() is None:
        return
    terms = read_json(row[0])
    is_first_release = terms["plan"].pop("edition", 1) == 1
    keep("terms", terms)
    schedule = (_FirstSchedule if is_first_release else Schedule)(msgspec.convert(terms["plan"], Plan))
    for first, text, inputs, number in jobs:
        if matches := _matches(first, text, inputs):
            # Release 1.0 counted every walkover.
            results = replace(ResultBatch.load(json.loads(text)), upheld=is_first_release)
            schedule.add(results)
            text = json.dumps(results.dump())
        append(str(number), matches or range(first, first + 1), None, text, inputs, bool(matches))
    begun = [any(isinstance(slot, Pairing) and slot.played for slot in slots) for slots in schedule.rounds]
    keep("draws", list(compress(schedule.draws, begun)))
    if schedule.finished:
        from arbiter.tournament.standings import report_of

        keep("report", msgspec.to_builtins(report_of(schedule, rank=_rank_in_a_line), str_keys=True))


class _FirstSchedule(Schedule):
    def _draw(self) -> Draw:
        """Release 1.0 drew a Swiss of any length as a short one is drawn."""
        if self.plan.system is System.SWISS:
            return pair_round(replace(self.plan, rounds=1), self.pairings, self.byes)
        return super()._draw()


def _rank_in_a_line(schedule: Schedule, rows: list[Standing]) -> list[Standing]:
    """Every entrant had a place of its own, and in release 1.0 a bye added nothing to the tie-breaks."""
    for entrant in schedule.byes if isinstance(schedule, _FirstSchedule) else ():
        if score := rows[entrant].swiss:
            rows[entrant].swiss = SwissScore(score.points, *(tie - score.points for tie in score[1:]))
    standings = sorted(rows, key=lambda row: row.merit, reverse=True)
    for rank, row in enumerate(standings, 1):
        row.rank = rank
    return standings


def _ladder_facts(database: sqlite3.Connection, keep: Keep) -> None:
    for setup, anchor in database.execute("SELECT setup, anchor FROM terms").fetchall():
        keep("terms", {"setup": setup, "anchor": anchor})
    rows = database.execute("SELECT id, name, digest, first_seen, standing FROM versions ORDER BY id")
    keep("versions", [[*row, standing and json.loads(standing)] for *row, standing in rows])
    database.execute("DROP TABLE versions")


def _matches(first: int, text: str, inputs: bytes) -> range | None:
    """None if the job can be seen to be damaged already, since a checksum would then vouch for it."""
    try:
        results = ResultBatch.load(read_json(text.encode()))
        sound = results.first == first and len(results.winners) == len(unpack_inputs(inputs))
    except (ValueError, TypeError, LookupError, AttributeError, zlib.error):
        return None
    return range(first, results.end) if sound else None
