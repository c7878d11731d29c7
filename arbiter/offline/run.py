"""One run of a tournament with no server, from its first or next match to its report."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arbiter.core.refusal import invalid_request
from arbiter.entrants.base import TAIL_BYTES
from arbiter.entrants.fingerprint import Fingerprint, changed
from arbiter.offline.admission import Field
from arbiter.offline.job import PlayedJob
from arbiter.offline.runner import Pool, Runner
from arbiter.offline.seeds import new_seed, private_seed
from arbiter.offline.storage.resuming import Beginning
from arbiter.tournament.fixtures import Fixture, parse_key
from arbiter.tournament.report import Report
from arbiter.tournament.schedule import Schedule

# What only some runs need, or only their ends, is imported when they do.
if TYPE_CHECKING:
    from arbiter.offline.storage.folder import Folder
    from arbiter.reports.tournament.named import NamedReport


class Run:
    """It goes on from what the folder holds, if there is one."""

    def __init__(self, field: Field, seed: str | None, folder: "Folder | None") -> None:
        stored = folder.beginning if folder else None
        seed = seed or (stored.seed if stored else new_seed())
        wanted = replace(Beginning.of(field.context, seed), code=field.code, broken=field.broken)
        if wanted.sandboxed and not stored:
            wanted = replace(wanted, private_seed=private_seed(seed, repr(field.code)))
        self.beginning = folder.begin(wanted) if folder else wanted
        self.context = replace(field.context, secret=self.beginning.secret)
        self.schedule = Schedule(self.context.plan, folder.draws if folder else ())
        self._folder = folder
        # By entrant, the end of what its bot printed.
        self._output: dict[int, str] = {}
        self._runner = Runner(self.context, self.schedule)
        for results in folder.results() if folder else ():
            self._runner.count(results)

    def play(self, pool: Pool, tick: Callable[[], None]) -> None:
        try:
            self._runner.run(pool, self._keep, tick, keep_inputs=self._folder is not None)
        finally:
            self._forget_what_is_written(self.context.programs)

    def report(self) -> Report:
        """Once it is over. The folder keeps it."""
        from arbiter.tournament.standings import report_of

        folder = self._folder
        if folder and (kept := folder.final_report):
            return kept
        report = report_of(self.schedule)
        if folder:
            folder.keep_final_report(report)
        return report

    def publish(self, report: Report, rerun: Callable[[Fixture], str]) -> "NamedReport":
        """Writes the folder's reports too. `rerun` gives the command that plays a match again."""
        from arbiter.reports.tournament.named import with_names

        def rerun_key(key: str) -> str | None:
            place = parse_key(key)
            return place and rerun(self.schedule.pairings[place[0]].fixtures.at(place[1]))

        plan, game, began = self.context.plan, self.context.setup.game.name, self.beginning
        named = with_names(report, plan, game, began.seed, self._output, rerun_key, began.broken)
        if self._folder:
            from arbiter.offline.exports import write_reports

            named = replace(named, public_key=self._folder.store.signing_key.public_key)
            write_reports(self._folder, self.schedule, named)
        return named

    def _keep(self, played: PlayedJob) -> None:
        """Nothing counts that changed code may have played, since a bot can be started again at any time."""
        entrants = self.schedule.pairings[played.results.pairing].entrants
        for name, fingerprint, directory in self._fingerprints(entrants):
            if paths := changed(fingerprint.code, directory):
                raise invalid_request(
                    f"{paths[0]}, which {name} uses, has changed during the run, so the run has stopped. "
                    "Start again, or with --out put the file back and resume."
                )
        self._forget_what_is_written(entrants)
        if self._folder:
            self._folder.append(played, self.schedule.draws)
        for entrant, text in played.output.items():
            self._output[entrant] = (self._output.get(entrant, "") + text)[-TAIL_BYTES:]

    def _forget_what_is_written(self, entrants: Iterable[int]) -> None:
        """Data that changes while its bot plays is taken for a log, and is no part of the bot."""
        for _, fingerprint, directory in self._fingerprints(entrants):
            for path in changed(fingerprint.data, directory):
                del fingerprint.data[path]
                if self._folder:
                    self._folder.keep_beginning(self.beginning)

    def _fingerprints(self, entrants: Iterable[int]) -> Iterator[tuple[str, Fingerprint, Path]]:
        for program in map(self.context.program, entrants):
            if fingerprint := (self.beginning.code or {}).get(name := program.entrant.name):
                yield name, fingerprint, program.directory
