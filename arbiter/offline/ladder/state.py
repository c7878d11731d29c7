"""What a ladder keeps in its store of jobs: its terms, each bot's versions, and the matches between them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import invalid_request
from arbiter.entrants.base import TAIL_BYTES
from arbiter.offline.storage.job_store import JobStore, StoredJob, open_jobs
from arbiter.tournament.results import ResultBatch

# The anchor's place among the ids of versions, which start at 1.
ANCHOR_ID: Final = 0


class Version(NamedTuple):
    """One content of one bot."""

    id: int
    name: str
    digest: str
    # In UTC.
    first_seen: str
    # Its row of the standings when it was last on the ladder. None if it never was.
    standing: dict[str, Any] | None


class JobTerms(NamedTuple):
    """Those of the run that played a job. With that run's number for the pairing, they give its headers."""

    # In hex.
    secret: str
    decision_ms: int

    @classmethod
    def of(cls, job: StoredJob) -> "JobTerms":
        return cls(**json.loads(job.terms))


@contextmanager
def open_state(path: Path, setup_text: str, anchor: str) -> Iterator["LadderState"]:
    """Locks it against other runs. Results compare only under one set of rules, so others are refused."""
    with open_jobs(path / "ladder.db", to_play=True, outputs=("copies", "private")) as store:
        wanted = {"setup": setup_text, "anchor": anchor}
        if "terms" not in store.facts and not store.jobs:
            store.keep("terms", wanted)
        with store.reading():
            if difference := next(_differences(store.facts["terms"], wanted), None):
                raise invalid_request(
                    f"{path} holds a ladder that began with {difference}. "
                    "Give the same options to carry on with it, or another --state folder for a new one.",
                )
            state = LadderState(path, store)
            store.set_aside(state.name_of)
        yield state


class LadderState:
    def __init__(self, path: Path, store: JobStore) -> None:
        self.path = path
        self.store = store
        self._versions = {row[0]: _checked(Version(*row)) for row in store.facts.get("versions", [])}
        # Each final's field, as the ids of its versions.
        self._finals: list[list[int]] = [list(field) for field in store.facts.get("finals", [])]
        # Whose matches are read and stored: a final's, by its number from 1, or with 0 the standing ladder's.
        self.final = 0

    def version_id(self, name: str, digest: str) -> int:
        """An earlier content comes back as a new version, so that nobody can pick their luckiest."""
        for version in self.versions(name)[-1:]:
            if version.digest == digest:
                return version.id
        new = max(self._versions, default=ANCHOR_ID) + 1
        self._versions[new] = Version(new, name, digest, f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}", None)
        self.store.keep("versions", list(self._versions.values()))
        return new

    def versions(self, name: str) -> list[Version]:
        """The oldest first."""
        return [version for version in self._versions.values() if version.name == name]

    def begin_final(self, field: list[int]) -> None:
        """Carries on with the last final if it had just these versions. Any change begins a whole new one."""
        if self._finals[-1:] != [field]:
            self._finals.append(field)
            self.store.keep("finals", self._finals)
        self.final = len(self._finals)

    def keep_standings(self, standings: Mapping[int, dict[str, Any]]) -> None:
        for found in standings.keys() - {ANCHOR_ID}:
            self._versions[found] = self._versions[found]._replace(standing=dict(standings[found]))
        self.store.keep("versions", list(self._versions.values()))

    def output(self, version: int) -> str:
        """The end of what it has printed."""
        return str(self.store.facts.get(f"output of {version}", ""))

    def add_output(self, version: int, text: str) -> None:
        if (tail := (self.output(version) + text)[-TAIL_BYTES:]) != self.output(version):
            self.store.keep(f"output of {version}", tail)

    def jobs(self, pair: Sequence[int]) -> list[StoredJob]:
        """Their results have the ids of versions in place of entrants."""
        return self.store.jobs[self._pairing(pair)]

    def append(self, pair: Sequence[int], results: ResultBatch, inputs: bytes, terms: JobTerms) -> None:
        self.store.append(self._pairing(pair), results, inputs, terms._asdict())

    def name_of(self, job: StoredJob) -> str:
        names = {ANCHOR_ID: "the anchor"} | {each.id: repr(each.name) for each in self._versions.values()}
        bots = " against ".join(names[int(version)] for version in job.pairing.split()[:2])
        return f"matches {job.first_match + 1:d} to {job.end_match:d} of {bots}"

    def _pairing(self, pair: Sequence[int]) -> str:
        return " ".join(map(str, pair)) + (f" in final {self.final}" if self.final else "")


def renumbered(results: ResultBatch, entrants: Mapping[int, int]) -> ResultBatch:
    return replace(
        results,
        faults=[fault._replace(entrant=entrants[fault.entrant]) for fault in results.faults],
        thinking={entrants[entrant]: spent for entrant, spent in results.thinking.items()},
    )


def _checked(version: Version) -> Version:
    match version:
        case (int(), str(), str(), str(), None):
            return version
        case (int(), str(), str(), str(), {"matches": int()} as standing) if all(
            isinstance(standing[key], int | float) for key in ("rating", "rating_low", "rating_high")
        ):
            return version
    raise ValueError("a bot's version has the wrong shape")


def _differences(stored: dict[str, str], wanted: dict[str, str]) -> Iterator[str]:
    game = json.loads(stored["setup"])["game"]
    if game != json.loads(wanted["setup"])["game"]:
        yield f"--game {game}"
    if stored["setup"] != wanted["setup"]:
        yield "other settings or another catalog"
    if stored["anchor"] != wanted["anchor"]:
        yield f"--anchor {stored['anchor']}"
