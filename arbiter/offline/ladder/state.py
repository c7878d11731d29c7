"""What a ladder keeps between runs: its terms, each bot's versions and every match, in one SQLite file."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import invalid_request
from arbiter.offline.database import open_database
from arbiter.offline.job import Done
from arbiter.offline.packed_inputs import unpack_inputs
from arbiter.tournament.results import Cause, Results

STATE_VERSION: Final = 1
# The anchor's place among the ids of versions, which start at 1.
ANCHOR_ID: Final = 0
# A busy machine can make a sound bot late, so a pairing with a withdrawal is played again after this long.
WITHDRAWAL_SECONDS: Final = 24 * 3600
# A job's `results` are those of the run that played it, with its entrants replaced by the ids of versions.
# That run's `secret`, and its number for the pairing, give the job's deals. Only a job that a withdrawn bot
# forfeited has a `withdrawal_time`, in seconds since 1970.
_SCHEMA: Final = """
CREATE TABLE terms (setup TEXT NOT NULL, anchor TEXT NOT NULL);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    first_seen TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    standing TEXT,
    UNIQUE (name, digest)
);
CREATE TABLE jobs (
    first_version INTEGER NOT NULL,
    second_version INTEGER NOT NULL,
    first_match INTEGER NOT NULL,
    results TEXT NOT NULL,
    secret BLOB NOT NULL,
    decision_ms INTEGER NOT NULL,
    inputs BLOB NOT NULL,
    withdrawal_time REAL,
    UNIQUE (first_version, second_version, first_match)
);
"""


class Version(NamedTuple):
    """One content of one bot."""

    id: int
    # Counted from 1 for each bot.
    number: int
    # In UTC.
    first_seen: str
    # Its row of the standings when it was last on the ladder. None if it never was.
    standing: dict[str, Any] | None


class LadderMatch(NamedTuple):
    secret: bytes
    # The number that its pairing had in the run that played it.
    pairing: int
    decision_ms: int
    inputs: str


@contextmanager
def open_state(path: Path, setup_text: str, anchor: str) -> Iterator["LadderState"]:
    """Locks it against other runs. Results compare only under one set of rules, so others are refused."""
    with open_database(path / "ladder.db", STATE_VERSION, _SCHEMA, to_play=True) as database:
        stored = database.execute("SELECT setup, anchor FROM terms").fetchone()
        if stored is None:
            database.execute("INSERT INTO terms VALUES (?, ?)", (setup_text, anchor))
        elif difference := next(_differences(stored, (setup_text, anchor)), None):
            raise invalid_request(
                f"{path} holds a ladder that began with {difference}. "
                "Give the same options to carry on with it, or another --state folder for a new one.",
            )
        state = LadderState(path, database)
        state.forget_old_withdrawals()
        yield state


class LadderState:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database

    def version_id(self, name: str, digest: str) -> int:
        """A content that the bot has had before is the version that it was then."""
        self._database.execute("INSERT OR IGNORE INTO versions (name, digest) VALUES (?, ?)", (name, digest))
        query = "SELECT id FROM versions WHERE name = ? AND digest = ?"
        return int(self._database.execute(query, (name, digest)).fetchone()[0])

    def versions(self, name: str) -> list[Version]:
        query = "SELECT id, first_seen, standing FROM versions WHERE name = ? ORDER BY id"
        return [
            Version(found, number, first_seen, standing and json.loads(standing))
            for number, (found, first_seen, standing) in enumerate(self._database.execute(query, (name,)), 1)
        ]

    def keep_standing(self, version: int, standing: Mapping[str, Any]) -> None:
        self._database.execute(
            "UPDATE versions SET standing = ? WHERE id = ?", (json.dumps(standing), version)
        )

    def results(self, pair: Sequence[int]) -> Iterator[Results]:
        query = "SELECT results FROM jobs WHERE first_version = ? AND second_version = ? ORDER BY first_match"
        for (text,) in self._database.execute(query, pair):
            yield Results.load(json.loads(text))

    def append(self, pair: Sequence[int], done: Done, secret: bytes, decision_ms: int) -> None:
        text = json.dumps(done.results.dump(), separators=(",", ":"))
        causes = {fault.cause for fault in done.results.faults}
        withdrawal_time = time.time() if Cause.WITHDRAWN in causes else None
        row = *pair, done.results.first, text, secret, decision_ms, done.inputs, withdrawal_time
        self._database.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def forget_old_withdrawals(self) -> None:
        """Deletes those pairings whole, since the faults that led to a withdrawal would lead to it again."""
        self._database.execute(
            "DELETE FROM jobs WHERE (first_version, second_version) IN "
            "(SELECT first_version, second_version FROM jobs WHERE withdrawal_time < ?)",
            (time.time() - WITHDRAWAL_SECONDS,),
        )

    def match(self, pair: Sequence[int], index: int) -> LadderMatch:
        text, secret, decision_ms, inputs = self._database.execute(
            "SELECT results, secret, decision_ms, inputs FROM jobs "
            "WHERE first_version = ? AND second_version = ? AND first_match <= ? "
            "ORDER BY first_match DESC LIMIT 1",
            (*pair, index),
        ).fetchone()
        results = Results.load(json.loads(text))
        return LadderMatch(secret, results.pairing, decision_ms, unpack_inputs(inputs)[index - results.first])


def renumbered(results: Results, entrants: Mapping[int, int]) -> Results:
    return replace(
        results,
        faults=[fault._replace(entrant=entrants[fault.entrant]) for fault in results.faults],
        thinking={entrants[entrant]: spent for entrant, spent in results.thinking.items()},
    )


def _differences(stored: tuple[str, str], wanted: tuple[str, str]) -> Iterator[str]:
    game = json.loads(stored[0])["game"]
    if game != json.loads(wanted[0])["game"]:
        yield f"--game {game}"
    if stored[0] != wanted[0]:
        yield "other settings or another catalog"
    if stored[1] != wanted[1]:
        yield f"--anchor {stored[1]}"
