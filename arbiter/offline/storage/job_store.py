"""The SQLite file in which a tournament's folder or a ladder keeps what it has decided and played.

Every row has a checksum. A fact is stored twice, since nothing could take its place. A job that is damaged,
or that is missing from the count of jobs, is set aside, and so its matches are played again.
"""

import fcntl
import json
import logging
import math
import os
import sqlite3
import zlib
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import Refusal, invalid_request
from arbiter.core.signing import SigningKey, new_private_key
from arbiter.match.header import Header
from arbiter.match.referee import Referee
from arbiter.offline.storage.old_formats import migrate
from arbiter.offline.storage.packed_inputs import read_inputs, unpack_inputs
from arbiter.text.documents import read_json
from arbiter.tournament.plan import Plan
from arbiter.tournament.results import DRAW, VOID, ResultBatch, winner_of

FORMAT: Final = 3
MAX_ROW_BYTES: Final = 64 << 20
MAX_JOBS: Final = 10_000_000
MAX_NAMED_JOBS: Final = 100
_COPIES: Final = 2
# The store's own facts: how many jobs it has taken, the numbers of those that no longer count, and its key.
_COUNT: Final = "jobs"
_FORGOTTEN: Final = "forgotten jobs"
_PRIVATE_KEY: Final = "private key"
# They have no index, since a flipped bit in one would hide sound rows.
_TABLES: Final = (
    "facts (name TEXT, json TEXT, checksum INTEGER)",
    "jobs (number INTEGER, pairing TEXT, first_match INTEGER, end_match INTEGER, terms TEXT, results TEXT, "
    "checksum INTEGER, inputs_checksum INTEGER, inputs BLOB)",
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
    # JSON: ResultBatch.dump
    results: str


@contextmanager
def open_jobs(file: Path, to_play: bool, outputs: Iterable[str] = ()) -> Iterator["JobStore"]:
    """To play, it is made if need be, and its folder is locked against other runs. Readers need no lock.

    `outputs` names what a run writes beside it.
    """
    for name in outputs:
        if (file.parent / name).exists() and not file.exists():
            raise invalid_request(f"{file.parent} has no {file.name}, and its {name} would be overwritten")
    with ExitStack() as stack:
        if to_play:
            file.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(file.parent))
            # It holds the seed and the key.
            file.touch(0o600)
        try:
            database = stack.enter_context(closing(sqlite3.connect(file, isolation_level=None)))
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
            database.text_factory = lambda data: data.decode(errors="replace")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise invalid_request(
                    f"{file.parent} has format {found}, from a newer arbiter; this one has {FORMAT}",
                )
            if to_play:
                # A power cut may then lose the last jobs, which are played again, but damages nothing.
                database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            store = JobStore(file, database, to_play)
            if found < FORMAT:
                with nullcontext() if to_play else _locked(file.parent), store.transaction(), store.reading():
                    _make_tables(store, database, found)
            with store.transaction(), store.reading():
                store.load()
            yield store
        except sqlite3.Error as error:
            raise OSError(f"cannot use {file}: {error}") from None


def _make_tables(store: "JobStore", database: sqlite3.Connection, found: int) -> None:
    if found:
        database.execute("ALTER TABLE jobs RENAME TO old_jobs")
    for table in _TABLES:
        database.execute(f"CREATE TABLE {table}")
    if found:
        migrate(database, store.keep, store.append_text)
    store.file.chmod(0o600)
    store.keep(_PRIVATE_KEY, new_private_key())
    database.execute(f"PRAGMA user_version = {FORMAT}")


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

    def __init__(self, file: Path, database: sqlite3.Connection, to_play: bool) -> None:
        self.file = file
        self.facts: dict[str, Any] = {}
        # By pairing, in the order of their matches. A reader also gets those with only their inputs damaged.
        self.jobs: defaultdict[str, list[StoredJob]] = defaultdict(list)
        self._database = database
        self._to_play = to_play
        # By number: the rowid of each sound job, and what is left of each other one.
        self._rows: dict[int, int] = {}
        self.damaged: dict[int, StoredJob | None] = {}

    @property
    def signing_key(self) -> SigningKey:
        """For its matches' records. It owes nothing to the seed, which is published."""
        with self.reading():
            return SigningKey(self.facts[_PRIVATE_KEY])

    def load(self) -> None:
        self._load_facts()
        self.jobs.clear()
        self._rows.clear()
        forgotten = set(self.facts.get(_FORGOTTEN, []))
        query = (
            f"SELECT {', '.join(StoredJob._fields)}, checksum, inputs_checksum, CAST(inputs AS BLOB), rowid "
            "FROM jobs"
        )
        found: dict[int, StoredJob] = {}
        for *columns, checksum, inputs_checksum, inputs, row in self._database.execute(query):
            job = StoredJob(*columns)
            if job.number in forgotten:
                continue
            found.setdefault(job.number, job)
            if checksum == _checksum(*job):
                if inputs_checksum == zlib.crc32(inputs or b"", checksum):
                    self._rows[job.number] = row
                elif self._to_play:
                    continue
                self.jobs[job.pairing].append(job)
        for jobs in self.jobs.values():
            jobs.sort(key=lambda job: job.first_match)
        count = self.facts.get(_COUNT, 0)
        if not 0 <= count <= MAX_JOBS:
            raise ValueError(f"it counts {count} jobs")
        lost = (n for n in range(1, count + 1) if n not in self._rows and n not in forgotten)
        self.damaged = {number: found.get(number) for number in lost}

    def _load_facts(self) -> None:
        rows = self._database.execute("SELECT name, json, checksum FROM facts").fetchall()
        sound = [(name, text) for name, text, checksum in rows if checksum == _checksum(name, text)]
        self.facts = {name: read_json(text.encode(), has_paths=True) for name, text in dict(sound).items()}
        if len(rows) > _COPIES * len(self.facts):
            raise ValueError("both copies of a fact have changed")
        if self._to_play and len(sound) < _COPIES * len(self.facts):
            self._database.execute("DELETE FROM facts")
            for name, fact in self.facts.items():
                self.keep(name, fact)
            logging.getLogger(__name__).warning("%r was damaged, and is mended.", str(self.file))

    def set_aside(self, name_of: Callable[[StoredJob], str]) -> None:
        """Names the damaged matches. A run that plays does so once, and leaves their rows as they are."""
        for job in islice(self.damaged.values(), MAX_NAMED_JOBS):
            name = "some matches whose names are lost"
            with suppress(ValueError, TypeError, LookupError):
                name = name_of(job) if job else name
            logging.getLogger(__name__).warning(
                "%r is damaged. Set aside, to be played again: %s.", str(self.file), name
            )
        if self._to_play and self.damaged:
            # A report that was kept rests on those matches.
            if self.facts.get("report"):
                self.keep("report", None)
            self.forget(self.damaged)
            self.damaged = {}

    def keep(self, name: str, fact: Any) -> None:
        text = _json(fact)
        with self.transaction():
            self._database.execute("DELETE FROM facts WHERE name = ?", (name,))
            rows = [(name, text, _checksum(name, text))] * _COPIES
            self._database.executemany("INSERT INTO facts VALUES (?, ?, ?)", rows)
        self.facts[name] = fact

    def append(self, pairing: str, results: ResultBatch, inputs: bytes, terms: Any = None) -> None:
        self.append_text(pairing, range(results.first, results.end), terms, _json(results.dump()), inputs)

    def append_text(
        self, pairing: str, matches: range, terms: Any, results: str, inputs: bytes, sound: bool = True
    ) -> None:
        number = self.facts.get(_COUNT, 0) + 1
        job = StoredJob(number, pairing, matches.start, matches.stop, _json(terms), results)
        checksum = _checksum(*job)
        row = *job, checksum if sound else None, zlib.crc32(inputs, checksum), inputs
        with self.transaction():
            place = self._database.execute(
                "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row
            ).lastrowid
            self.keep(_COUNT, number)
        if sound and place:
            self._rows[number] = place
            insort(self.jobs[pairing], job, key=lambda job: job.first_match)

    def forget(self, numbers: Collection[int]) -> None:
        """Those jobs no longer count."""
        self.keep(_FORGOTTEN, [*self.facts.get(_FORGOTTEN, []), *numbers])
        for jobs in self.jobs.values():
            jobs[:] = [job for job in jobs if job.number not in numbers]

    def results(self, job: StoredJob, plan: Plan, entrants: Container[int]) -> ResultBatch:
        with self.reading():
            results = ResultBatch.load(read_json(job.results.encode()))
            if not _fits(results, plan, entrants):
                raise ValueError("a job's results do not fit its terms")
            return results

    def replay(self, job: StoredJob, headers: Iterable[tuple[int, Header]]) -> Iterator[Referee]:
        """Takes the indexes of some of the job's matches, with their headers. A damaged job gives none."""
        if job.number not in self._rows:
            return
        with self.reading():
            query = "SELECT CAST(inputs AS BLOB), inputs_checksum FROM jobs WHERE rowid = ?"
            inputs, checksum = self._database.execute(query, (self._rows[job.number],)).fetchone()
            if checksum != zlib.crc32(inputs, _checksum(*job)):
                raise ValueError("a job's inputs have changed")
            texts, winners = unpack_inputs(inputs), json.loads(job.results)["winners"]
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


def _checksum(*columns: object) -> int:
    return zlib.crc32(ascii(columns).encode())


def _fits(results: ResultBatch, plan: Plan, entrants: Container[int]) -> bool:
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
