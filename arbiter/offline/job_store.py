"""The SQLite file in which a tournament's folder or a ladder keeps what it has decided and played."""

import fcntl
import json
import math
import os
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import Refusal, invalid_request
from arbiter.match.header import Header
from arbiter.match.referee import Referee
from arbiter.offline.packed_inputs import read_inputs, unpack_inputs
from arbiter.text.documents import read_json
from arbiter.tournament.plan import Plan
from arbiter.tournament.results import DRAW, VOID, Results, winner_of

FORMAT: Final = 3
MAX_ROW_BYTES: Final = 64 << 20
_TABLES: Final = (
    "facts (name TEXT, json TEXT)",
    "jobs (number INTEGER, pairing TEXT, first_match INTEGER, end_match INTEGER, terms TEXT, results TEXT, "
    "inputs BLOB)",
)


class StoredJob(NamedTuple):
    """Consecutive matches of one pairing."""

    # From 1, in the order of storing.
    number: int
    # A folder's number for it, or the ids of a ladder's two versions.
    pairing: str
    first_match: int
    end_match: int
    # JSON: whatever else its matches' headers need.
    terms: str
    # JSON: Results.dump
    results: str


@contextmanager
def open_jobs(file: Path, to_play: bool) -> Iterator["JobStore"]:
    """To play, it is made if need be, and its folder is locked against other runs. Readers need no lock."""
    with ExitStack() as stack:
        if to_play:
            file.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(file.parent))
            # It holds the seed.
            file.touch(0o600)
        try:
            database = stack.enter_context(closing(sqlite3.connect(file, isolation_level=None)))
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise invalid_request(
                    f"{file.parent} has format {found}, from a newer arbiter; this one has {FORMAT}",
                )
            if to_play:
                # A power cut may then lose the last jobs, which are played again, but damages nothing.
                database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            store = JobStore(file, database)
            with store.transaction(), store.reading():
                if found < FORMAT:
                    for table in _TABLES:
                        database.execute(f"CREATE TABLE {table}")
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                store.load()
            yield store
        except sqlite3.Error as error:
            raise OSError(f"cannot use {file}: {error}") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise invalid_request(f"another run is using {folder}") from None
        yield
    finally:
        os.close(lock)


class JobStore:
    """Jobs, and facts: JSON data by name, such as the terms."""

    def __init__(self, file: Path, database: sqlite3.Connection) -> None:
        self.file = file
        self.facts: dict[str, Any] = {}
        # By pairing, in the order of their matches.
        self.jobs: defaultdict[str, list[StoredJob]] = defaultdict(list)
        self._database = database
        self._count = 0

    def load(self) -> None:
        for name, text in self._database.execute("SELECT name, json FROM facts"):
            self.facts[name] = read_json(text.encode())
        columns = ", ".join(StoredJob._fields)
        for row in self._database.execute(f"SELECT {columns} FROM jobs ORDER BY first_match"):
            job = StoredJob(*row)
            self.jobs[job.pairing].append(job)
            self._count = max(self._count, job.number)

    def keep(self, name: str, fact: Any) -> None:
        with self.transaction():
            self._database.execute("DELETE FROM facts WHERE name = ?", (name,))
            self._database.execute("INSERT INTO facts VALUES (?, ?)", (name, _json(fact)))
        self.facts[name] = fact

    def append(self, pairing: str, results: Results, inputs: bytes, terms: Any = None) -> None:
        self._count += 1
        job = StoredJob(self._count, pairing, results.first, results.end, _json(terms), _json(results.dump()))
        self._database.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)", (*job, inputs))
        self.jobs[pairing].append(job)

    def forget(self, pairing: str) -> None:
        self._database.execute("DELETE FROM jobs WHERE pairing = ?", (pairing,))
        del self.jobs[pairing]

    def results(self, job: StoredJob, plan: Plan, entrants: Container[int]) -> Results:
        with self.reading():
            results = Results.load(read_json(job.results.encode()))
            if not _fits(results, plan, entrants):
                raise ValueError("a job's results do not fit its terms")
            return results

    def replay(self, job: StoredJob, headers: Iterable[tuple[int, Header]]) -> Iterator[Referee]:
        """Takes the indexes of some of the job's matches, with their headers."""
        with self.reading():
            row = self._database.execute("SELECT inputs FROM jobs WHERE number = ?", (job.number,)).fetchone()
            texts, winners = unpack_inputs(row[0]), json.loads(job.results)["winners"]
            for index, header in headers:
                referee, place = Referee(header), index - job.first_match
                try:
                    referee.play(read_inputs(texts[place], header.setup.game))
                except Refusal as refusal:
                    raise ValueError(f"{header.match_id}: {refusal}") from None
                if referee.result is None or winners[place] not in (VOID, winner_of(referee.result)):
                    raise ValueError(f"the inputs of {header.match_id} do not give its result")
                yield referee

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is stored inside it is kept, or nothing. They can be nested."""
        self._database.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            self._database.rollback()
            raise
        self._database.execute("RELEASE step")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The file may come from anywhere, and what is wrong in it can surface as any of these."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, MemoryError, zlib.error) as error:
            raise invalid_request(f"{self.file} is damaged: {error!r:.200}") from None


def _json(plain: Any) -> str:
    return json.dumps(plain, separators=(",", ":"))


def _fits(results: Results, plan: Plan, entrants: Container[int]) -> bool:
    counts = (results.pairing, results.first, *results.actions, *(fault.match for fault in results.faults))
    return (
        all(type(count) is int and count >= 0 for count in counts)
        and set(results.winners) <= {*range(plan.seats), DRAW, VOID}
        and all(who in entrants for who in (*results.thinking, *(fault.entrant for fault in results.faults)))
        and all(isinstance(fault.detail + fault.output, str) for fault in results.faults)
        and len(results.luck) == (len(results.winners) if plan.luck else 0)
        and all(map(math.isfinite, results.luck))
        and all(math.isfinite(figure) for spent in results.thinking.values() for figure in spent)
    )
