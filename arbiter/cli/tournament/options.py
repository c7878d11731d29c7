"""From the options of `arbiter tournament` to the tournament that they describe, and back to a command."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.cli.options.sandbox import chosen_sandbox
from arbiter.cli.tournament.terms import about, misuse, read_decision_ms, read_setup, read_sprt
from arbiter.entrants.loading import code_of
from arbiter.entrants.program import Program
from arbiter.entrants.references import read_entrants, write_entrant
from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.games.clash import CLASH
from arbiter.offline.job import JobContext
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import DEFAULT_DECISION_MS, Kind, Plan, System

DEFAULT_MATCHES: Final = 1000
DEFAULT_BEST_OF: Final = 7
DEFAULT_SPRT_MATCHES: Final = 100_000
# An exit status. 1 is for errors, and 2 for misuse.
NOT_BETTER: Final = 3


@dataclass(frozen=True)
class Options:
    bots: tuple[str, ...]
    game: str
    settings: tuple[str, ...]
    catalog_path: Path | None
    system: str
    matches: int | None
    seats: int
    rounds: int | None
    duplicate: bool | None
    same_deals: bool
    luck: bool
    sprt: tuple[float, float] | None
    sprt_errors: tuple[float, float] | None
    decision_time: float
    seed: str | None
    in_process: bool
    sandbox: bool | None
    sandbox_memory: int | None
    sandbox_processes: int | None
    sandbox_scratch: int | None
    workers: int | None
    dask: str | None
    out: Path | None
    format: str
    require_better: bool
    metrics: str | None
    record: str | None
    deal: str | None
    directory: Path = Path()
    # A folder of bots.
    folder: Path | None = None
    # The file that these options came from.
    file: Path | None = None

    def context(self, confine_entries: bool = True) -> JobContext:
        """With no secret yet, since a run that resumes finds its seed in the folder."""
        self._check()
        plan = self._plan()
        if self.dask and any(entrant.kind in (Kind.STDIO, Kind.COMMAND) for entrant in plan.entrants):
            raise misuse("dask", "--dask runs house and Python bots, and not commands")
        setup = read_setup(self.game, self.settings, self.catalog_path)
        with about("seats"):
            setup.check_seats(plan.seats)
        sandbox, here = self._sandbox(plan, confine_entries), self.directory.absolute()
        programs = {
            number: Program(entrant, plan.decision_ms, sandbox, here, code_of(entrant, here), self.in_process)
            for number, entrant in enumerate(plan.entrants)
            if entrant.kind is not Kind.HOUSE
        }
        return JobContext(plan, setup.text, b"", programs, bytes.fromhex(self.deal or ""))

    def rerun(self, context: JobContext, fixture: Fixture) -> str:
        """The shell command that plays one match again."""
        words = ["arbiter", "tournament", "--game", self.game]
        for setting in self.settings:
            words += ["--set", setting]
        # ARBITER_CATALOG may be set for a game with no catalog, which would refuse the flag.
        if self.catalog_path and self.game == CLASH.name:
            words += ["--catalog", os.path.relpath(self.catalog_path, self.directory)]
        if context.plan.decision_ms != DEFAULT_DECISION_MS:
            words += ["--decision-time", f"{self.decision_time:g}"]
        if self.in_process:
            words.append("--in-process")
        if context.sandbox or self.sandbox is False:
            words.append("--sandbox" if context.sandbox else "--no-sandbox")
        for cap in ("memory", "processes", "scratch"):
            if value := getattr(self, f"sandbox_{cap}"):
                words += [f"--sandbox-{cap}", str(value)]
        for entrant in fixture.entrants:
            words += ["--bot", write_entrant(context.plan.entrants[entrant])]
        line = " ".join(map(_quoted, [*words, "--deal", context.seed(fixture).hex()]))
        return line if self.directory == Path() else f"cd {_quoted(str(self.directory))} && {line}"

    def _check(self) -> None:
        is_folder = self.folder or any(map(os.path.isdir, (self.directory / bot for bot in self.bots)))
        if len(self.bots) < 2 and not is_folder:
            raise misuse("bots", "name at least two bots, as in: --bot my_bot.py --bot strategist")
        if self.same_deals and self.system != System.GAUNTLET:
            raise misuse("same_deals", "--same-deals needs --system gauntlet")
        if self.luck and (self.game != "color-clash" or (len(self.bots) if self.deal else self.seats) != 2):
            raise misuse("luck", "--luck is for Color Clash with two seats")
        if self.rounds is not None and self.rounds < 1:
            raise misuse("rounds", f"--rounds must be at least 1, not {self.rounds}")
        if self.dask and self.workers:
            raise misuse("dask", "--dask uses the cluster's workers, so leave out --workers")
        if self.dask and self.in_process:
            raise misuse("in_process", "--in-process needs workers of its own, so leave out --dask")
        if self.deal is not None:
            if not re.fullmatch("[0-9a-fA-F]{64}", self.deal):
                raise click.UsageError("--deal takes the 64 hex digits that a fault's report gives")
            if self.out or self.sprt or self.matches not in (None, 1) or self.system != System.ROUND_ROBIN:
                raise click.UsageError(
                    "--deal plays one match, so leave out --out, --matches, --system and --sprt"
                )

    def _sandbox(self, plan: Plan, confine_entries: bool) -> Sandbox | None:
        by_default = confine_entries and any(entrant.entry for entrant in plan.entrants)
        wanted = by_default if self.sandbox is None else self.sandbox
        unprotected = {
            "--in-process, where a bot shares the referee's memory": self.in_process,
            "--duplicate, where a bot meets a deal again": self.duplicate,
            "--same-deals, where a bot meets a deal again": self.same_deals,
            "--dask, whose workers it does not control": self.dask,
            "a gRPC command, which needs the network; use stdio:COMMAND": any(
                entrant.kind is Kind.COMMAND for entrant in plan.entrants
            ),
        }
        for what, is_asked in unprotected.items():
            if wanted and is_asked:
                advice = "" if self.sandbox else ". A folder gets it unless you give --no-sandbox"
                raise misuse("sandbox", f"--sandbox cannot protect a run with {what}{advice}")
        return chosen_sandbox(wanted, self.sandbox_memory, self.sandbox_processes, self.sandbox_scratch)

    def _plan(self) -> Plan:
        system = System(self.system)
        default = DEFAULT_BEST_OF if system is System.ELIMINATION else DEFAULT_MATCHES
        with about("bots"):
            entrants = read_entrants(self.bots, HOUSE_BOTS[self.game], self.directory, self.folder)
        plan = Plan(
            entrants=entrants,
            matches=(DEFAULT_SPRT_MATCHES if self.sprt else default)
            if self.matches is None
            else self.matches,
            system=system,
            seats=self.seats,
            rounds=self.rounds or 0,
            duplicate=self.duplicate,
            same_deals=self.same_deals,
            luck=self.luck,
            decision_ms=read_decision_ms(self.decision_time),
            sprt=read_sprt(self.sprt, self.sprt_errors),
        )
        return replace(plan, matches=1, seats=len(plan.entrants), duplicate=False) if self.deal else plan


def _quoted(word: str) -> str:
    """For a shell. A file's name may have bytes that are not text, which need escapes."""
    return re.sub(r"[\udc80-\udcff]", lambda byte: f"'$'\\x{ord(byte[0]) & 0xFF:x}''", shlex.quote(word))
