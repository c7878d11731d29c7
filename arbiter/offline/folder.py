"""A tournament's output folder: what it is, every result and every input, in one SQLite file."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, Final

from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import invalid_request
from arbiter.match.record import Record, record_of
from arbiter.match.referee import Referee
from arbiter.offline.database import open_database
from arbiter.offline.headers import Headers
from arbiter.offline.job import Done, Tournament
from arbiter.offline.packed_inputs import read_inputs, unpack_inputs
from arbiter.offline.resuming import differences
from arbiter.text.documents import read_json
from arbiter.text.files import replace_text
from arbiter.tournament.fixtures import match_key, parse_key
from arbiter.tournament.plan import EDITION, Plan
from arbiter.tournament.results import DRAW, VOID, Results, winner_of
from arbiter.tournament.schedule import Schedule

# Release 1.0 would misread a later edition, and refuses this format. Its own folders are format 1.
FOLDER_VERSION: Final = 2
DATABASE: Final = "tournament.db"
_SCHEMA: Final = """
CREATE TABLE terms (json TEXT NOT NULL);
CREATE TABLE jobs (
    table_number INTEGER NOT NULL,
    first_match INTEGER NOT NULL,
    results TEXT NOT NULL,
    inputs BLOB NOT NULL,
    UNIQUE (table_number, first_match)
);
"""


@contextmanager
def open_folder(path: Path, to_play: bool, outputs: Iterable[str] = ()) -> Iterator["Folder"]:
    """To play, it is made if need be, and locked against other runs. Readers need no lock."""
    file = path / DATABASE
    for name in outputs:
        if (path / name).exists() and not file.exists():
            raise invalid_request(f"{path} is not a tournament's folder, and its {name} would be overwritten")
    if not to_play and not file.is_file():
        raise invalid_request(f"there is no tournament in {path}")
    with open_database(file, FOLDER_VERSION, _SCHEMA, to_play) as database:
        yield Folder(path, database)


class Folder:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database

    @property
    def seed(self) -> str | None:
        """The seed of the tournament that is here, if one is."""
        terms = self._terms()
        return terms["seed"] if terms else None

    @property
    def edition(self) -> int:
        """That of the rules which the tournament here began under."""
        terms = self._terms()
        return Plan.load(terms["plan"]).edition if terms else EDITION

    def begin(self, tournament: Tournament, seed: str) -> None:
        """Stores the terms, or checks them against those of the tournament that is being resumed."""
        files = {
            program.entrant.name: sha256(program.code).hexdigest()
            for program in tournament.programs.values()
            if program.code is not None
        }
        text = json.dumps(
            {"plan": tournament.plan.dump(), "setup": tournament.setup_text, "seed": seed, "files": files}
        )
        stored = self._terms()
        if stored is None:
            self._database.execute("INSERT INTO terms VALUES (?)", (text,))
        elif difference := next(differences(stored, json.loads(text)), None):
            raise invalid_request(
                f"{self.path} holds a different tournament: {difference}. "
                "Give the same options to resume it, or another --out folder."
            )

    def results(self, by_match: bool = False) -> Iterator[Results]:
        """In the order in which they were stored, or else in that of their matches."""
        terms = self._terms()
        if terms is None:
            return
        plan = Plan.load(terms["plan"])
        order = "table_number, first_match" if by_match else "rowid"
        with self._reading():
            for (data,) in self._database.execute(f"SELECT CAST(results AS BLOB) FROM jobs ORDER BY {order}"):
                results = Results.load(read_json(data))
                if not _fits(results, plan):
                    raise ValueError("a job's results do not fit its tournament")
                yield results

    def append(self, done: Done) -> None:
        results = done.results
        row = results.pairing, results.first, json.dumps(results.dump(), separators=(",", ":")), done.inputs
        self._database.execute("INSERT INTO jobs VALUES (?, ?, ?, ?)", row)

    def write(self, name: str, text: str) -> None:
        """Replaces a file in one step."""
        target = self.path / name
        target.parent.mkdir(exist_ok=True)
        replace_text(target, text)

    def records(self, *keys: str) -> Iterator[Record]:
        """Those matches' records, or with no key all released ones. Each is checked against its result."""
        with self._reading():
            yield from self._records(keys)

    def _records(self, keys: tuple[str, ...]) -> Iterator[Record]:
        terms = self._terms()
        if terms is None:
            raise invalid_request(f"there is no tournament in {self.path}")
        tournament = Tournament(Plan.load(terms["plan"]), terms["setup"], seed_from_text(terms["seed"]))
        schedule, headers = Schedule(tournament.plan), Headers(tournament)
        for results in self.results():
            schedule.add(results)
        for number, index, text in self._inputs([_released(schedule, key) for key in keys]):
            # A run that is going on may have opened a round since the results were read.
            if number < len(schedule.pairings) and (pairing := schedule.pairings[number]).deal_is_over(index):
                referee = Referee(headers.of(pairing.fixtures.at(index)))
                referee.play(read_inputs(text, tournament.setup.game))
                if referee.result is None or pairing.winners[index] not in (VOID, winner_of(referee.result)):
                    raise invalid_request(f"the inputs of {match_key(number, index)} do not give its result")
                yield record_of(referee)

    def _inputs(self, places: list[tuple[int, ...]]) -> Iterator[tuple[int, int, str]]:
        """The pairing, index and inputs of the matches at those places, or with none of every match."""
        query = "SELECT table_number, first_match, inputs FROM jobs"
        if places:
            query += " WHERE table_number = ? AND first_match <= ? ORDER BY first_match DESC LIMIT 1"
        for place in places or [()]:
            for number, first, packed in self._database.execute(query, place):
                for index, text in enumerate(unpack_inputs(packed), first):
                    if place in ((), (number, index)):
                        yield number, index, text

    def _terms(self) -> dict[str, Any] | None:
        with self._reading():
            row = self._database.execute("SELECT CAST(json AS BLOB) FROM terms").fetchone()
            if row is None:
                return None
            terms: dict[str, Any] = read_json(row[0])
            match terms:
                case {"plan": plan, "setup": str(), "seed": str(), "files": dict()}:
                    Plan.load(plan)
                    return terms
            raise ValueError("its terms are not those of a tournament")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A folder may come from anywhere, and what is wrong in it can surface as any of these."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, MemoryError) as error:
            raise invalid_request(f"{self.path / DATABASE} is damaged: {error!r:.200}") from None


def _fits(results: Results, plan: Plan) -> bool:
    counts = (results.pairing, results.first, *results.actions, *(fault.match for fault in results.faults))
    entrants = {*results.thinking, *(fault.entrant for fault in results.faults)}
    return (
        all(type(count) is int and count >= 0 for count in counts)
        and set(results.winners) <= {*range(plan.seats), DRAW, VOID}
        and entrants <= set(range(len(plan.entrants)))
        and all(isinstance(fault.detail + fault.output, str) for fault in results.faults)
        and len(results.luck) == (len(results.winners) if plan.luck else 0)
        and all(map(math.isfinite, results.luck))
        and all(math.isfinite(figure) for spent in results.thinking.values() for figure in spent)
    )


def _released(schedule: Schedule, key: str) -> tuple[int, int]:
    place = parse_key(key)
    if place is None:
        raise invalid_request(f"{key!r} is not a match's key; t2m17 is the 17th match of pairing 2")
    number, index = place
    if number >= len(schedule.pairings) or index >= schedule.pairings[number].played:
        raise invalid_request(f"match {key} has not been played")
    if not schedule.pairings[number].deal_is_over(index):
        raise invalid_request(f"the record of {key} is held back until every match on its deal is over")
    return place
