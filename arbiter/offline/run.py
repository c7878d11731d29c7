"""One run of a tournament with no server, from checking its bots to its report."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import invalid_request
from arbiter.entrants.base import TAIL_BYTES
from arbiter.entrants.kinds import load_errors
from arbiter.entrants.misconduct import Misconduct, NoBot
from arbiter.entrants.sandbox.private_copies import private_copies
from arbiter.offline.job import JobContext, PlayedJob
from arbiter.offline.runner import Pool, Runner
from arbiter.tournament.fixtures import Fixture, parse_key
from arbiter.tournament.plan import Kind
from arbiter.tournament.schedule import Schedule

# What only some runs need, or only their ends, is imported when they do.
if TYPE_CHECKING:
    from arbiter.offline.folder import Folder
    from arbiter.reports.tournament.named import NamedReport


@contextmanager
def with_private_copies(context: JobContext, directory: Path, hidden: Sequence[Path]) -> Iterator[JobContext]:
    """Has each sandboxed bot run from a copy of its files, which must hold none of `hidden`."""
    sandbox = next((program.sandbox for program in context.programs.values()), None)
    if sandbox is None:
        yield context
        return
    with private_copies(context.plan.entrants, directory, sandbox, hidden) as copies:
        programs, refusals = {}, []
        for number, copy in copies.items():
            program = context.programs[number]
            if isinstance(copy, Misconduct):
                refusals.append(f"cannot sandbox {program.entrant.name}: {copy}")
            else:
                programs[number] = replace(program, entrant=copy.entrant)
        if refusals:
            raise invalid_request("\n".join(refusals))
        yield replace(context, programs=programs)


def try_bots(context: JobContext, at_once: int) -> list[str]:
    """A line for each that cannot load, and so will forfeit. A reference to no bot at all stops the run."""
    entrants = context.plan.entrants
    numbers = [n for n, each in enumerate(entrants) if each.kind is Kind.PYTHON or each.folder]
    errors = load_errors({n: context.programs[n] for n in numbers}, context.setup, at_once)
    lines = [f"{entrants[n].name} cannot load: {_gist(error)}" for n, error in errors.items()]
    if any(isinstance(error, NoBot) for error in errors.values()):
        raise invalid_request("\n".join(lines))
    return lines


def _gist(error: Exception) -> str:
    """Of a traceback, its last line."""
    return str(error).strip().rpartition("\n")[2]


class Run:
    """It goes on from what the folder holds, if there is one."""

    def __init__(self, context: JobContext, seed: str | None, folder: "Folder | None") -> None:
        self._seed = seed or (folder and folder.seed) or secrets.token_hex(16)
        self._folder = folder
        self.context = context = replace(context, secret=seed_from_text(self._seed))
        # By entrant, the end of what its bot printed.
        self._output: dict[int, str] = {}
        if folder:
            folder.begin(context, self._seed)
        self.schedule = Schedule(context.plan, folder.draws if folder else ())
        self._runner = Runner(context, self.schedule)
        for results in folder.results() if folder else ():
            self._runner.count(results)

    def play(self, pool: Pool, tick: Callable[[], None]) -> None:
        self._runner.run(pool, self._keep, tick, keep_inputs=self._folder is not None)

    def conclude(self, rerun: Callable[[Fixture], str]) -> "NamedReport":
        """Writes the folder's reports too. `rerun` gives the command that plays a match again."""
        from arbiter.reports.tournament.named import with_names
        from arbiter.tournament.standings import report_of

        def rerun_key(key: str) -> str | None:
            place = parse_key(key)
            return place and rerun(schedule.pairings[place[0]].fixtures.at(place[1]))

        folder, schedule = self._folder, self.schedule
        report = folder.final_report if folder else None
        if report is None:
            report = report_of(schedule)
            if folder:
                folder.keep_final_report(report)
        named = with_names(
            report, schedule.plan, self.context.setup.game.name, self._seed, self._output, rerun_key
        )
        if folder:
            from arbiter.offline.exports import write_reports

            write_reports(folder, schedule, named)
        return named

    def _keep(self, played: PlayedJob) -> None:
        if self._folder:
            self._folder.append(played, self.schedule.draws)
        for entrant, text in played.output.items():
            self._output[entrant] = (self._output.get(entrant, "") + text)[-TAIL_BYTES:]
