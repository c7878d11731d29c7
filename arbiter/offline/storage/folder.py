"""A tournament's output folder: its terms, pairings and matches in a store of jobs, and its reports."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from arbiter.core.refusal import invalid_request
from arbiter.match.record import Record, record_of
from arbiter.offline.headers import Headers
from arbiter.offline.job import JobContext, PlayedJob
from arbiter.offline.storage.job_store import JobStore, StoredJob, open_jobs
from arbiter.offline.storage.resuming import DATABASE, Beginning, differences
from arbiter.text.files import replace_text
from arbiter.tournament.fixtures import match_key, parse_key
from arbiter.tournament.plan import Plan
from arbiter.tournament.report import Report
from arbiter.tournament.results import ResultBatch
from arbiter.tournament.schedule import Draw, Schedule


@contextmanager
def open_folder(path: Path, to_play: bool, outputs: Iterable[str] = ()) -> Iterator["Folder"]:
    """To play, it is made if need be, and locked against other runs. Readers need no lock."""
    file = path / DATABASE
    if not to_play and not file.is_file():
        raise invalid_request(f"there is no tournament in {path}")
    with open_jobs(file, to_play, outputs) as store:
        store.set_aside(_name_of)
        yield Folder(path, store)


class Folder:
    def __init__(self, path: Path, store: JobStore) -> None:
        self.path = path
        self.store = store
        self.beginning: Beginning | None = None
        # Each round's pairings so far.
        self.draws: list[Draw] = []
        if "terms" in store.facts or any(store.jobs.values()):
            with store.reading():
                self.beginning = msgspec.convert(store.facts["terms"], Beginning)
                self.draws = msgspec.convert(store.facts.get("draws", []), list[Draw])
                if not _fit(self.draws, self.beginning.plan):
                    raise ValueError("its pairings do not fit its terms")

    @property
    def final_report(self) -> Report | None:
        """Once one is kept, no change to how results are rated or ranked can alter it."""
        with self.store.reading():
            report: Report | None = msgspec.convert(
                self.store.facts.get("report"), Report | None, str_keys=True
            )
            return report

    def keep_final_report(self, report: Report) -> None:
        self.store.keep("report", msgspec.to_builtins(report, str_keys=True))

    def begin(self, wanted: Beginning) -> Beginning:
        """Stores the terms, or checks them against those that are stored. Gives the ones that hold."""
        stored = self.beginning or wanted
        if stored.code is None or not any(self.store.jobs.values()):
            stored = replace(stored, code=wanted.code, sandboxed=wanted.sandboxed)
        if difference := next(differences(stored, wanted), None):
            raise invalid_request(
                f"{self.path} holds a different tournament: {difference}. "
                "Give the same options and bots to resume it, or another --out folder."
            )
        self.keep_beginning(stored)
        return stored

    def keep_beginning(self, beginning: Beginning) -> None:
        self.beginning = beginning
        self.store.keep("terms", msgspec.to_builtins(beginning))

    def results(self) -> Iterator[ResultBatch]:
        """In the order of their matches."""
        if self.beginning:
            plan = self.beginning.plan
            for job in self._jobs():
                yield self.store.results(job, plan, range(len(plan.entrants)))

    def append(self, played: PlayedJob, draws: Sequence[Draw]) -> None:
        """`draws` are those of every round so far, and are stored before any of their results."""
        if len(draws) > len(self.draws):
            self.draws = list(draws)
            self.store.keep("draws", self.draws)
        self.store.append(str(played.results.pairing), played.results, played.inputs)

    def write(self, name: str, text: str) -> None:
        """Replaces a file in one step."""
        target = self.path / name
        target.parent.mkdir(exist_ok=True)
        replace_text(target, text)

    def records(self, *keys: str) -> Iterator[Record]:
        """Those matches' records, or with no key all released ones. Each is checked against its result."""
        if (began := self.beginning) is None:
            raise invalid_request(f"there is no tournament in {self.path}")
        context = JobContext(began.plan, began.setup, began.secret)
        with self.store.reading():
            schedule, headers = Schedule(began.plan, self.draws), Headers(context)
        for results in self.results():
            schedule.add(results)
        places = {self._released(schedule, key) for key in keys}
        for pairing in schedule.pairings:
            for job in self.store.jobs[str(pairing.number)]:
                wanted = [
                    (index, headers.of(pairing.fixtures.at(index)))
                    for index in range(job.first_match, min(job.end_match, pairing.played))
                    if ((pairing.number, index) in places if keys else pairing.deal_is_over(index))
                ]
                yield from map(record_of, self.store.replay(job, wanted) if wanted else ())

    def _released(self, schedule: Schedule, key: str) -> tuple[int, int]:
        place = parse_key(key)
        if place is None:
            raise invalid_request(f"{key!r} is not a match's key; t2m17 is the 17th match of pairing 2")
        number, index = place
        played = number < len(schedule.pairings) and index < schedule.pairings[number].played
        jobs = self.store.jobs[str(number)]
        sound = any(
            job.first_match <= index < job.end_match and job.number not in self.store.damaged for job in jobs
        )
        if self.store.damaged and not (played and sound):
            raise invalid_request(f"{key} has no record until the tournament's command is run again")
        if not played:
            raise invalid_request(f"match {key} has not been played")
        if not schedule.pairings[number].deal_is_over(index):
            raise invalid_request(f"the record of {key} is held back until every match on its deal is over")
        return place

    def _jobs(self) -> list[StoredJob]:
        with self.store.reading():
            return [job for pairing in sorted(self.store.jobs, key=int) for job in self.store.jobs[pairing]]


def _fit(draws: list[Draw], plan: Plan) -> bool:
    groups, field = [group for draw in draws for group in draw], set(range(len(plan.entrants)))
    return (
        all(draws)
        and all(len(group) == len(field.intersection(group)) in (1, plan.seats) for group in groups)
        and sum(len(group) > 1 for group in groups) <= plan.pairing_count
    )


def _name_of(job: StoredJob) -> str:
    first, last = (match_key(int(job.pairing), index) for index in (job.first_match, job.end_match - 1))
    return first if first == last else f"{first} to {last}"
