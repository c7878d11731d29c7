"""Wires one run of `arbiter tournament` together. What only some runs need is imported when they do."""

import secrets
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arbiter.cli.tournament.options import Options
from arbiter.cli.tournament.output import print_outcome, render
from arbiter.cli.tournament.play import cores, progress, stoppable
from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.entrants.base import TAIL_BYTES
from arbiter.entrants.kinds import load_errors
from arbiter.entrants.misconduct import NoBot
from arbiter.entrants.sandbox.private_copies import private_copies
from arbiter.offline.job import Done, Tournament
from arbiter.offline.pools import dask_pool, local_pool
from arbiter.offline.runner import Runner
from arbiter.text.terminal import escaped
from arbiter.tournament.plan import Kind
from arbiter.tournament.schedule import Schedule

if TYPE_CHECKING:
    from arbiter.offline.folder import Folder
    from arbiter.rpc.listening import Address
    from arbiter.tournament.report.outcome import Outcome

_FILES = {"json": "result.json", "csv": "standings.csv"}
_REPORT = "report.html"


def run(options: Options) -> None:
    tournament = options.tournament()
    sandbox = next((program.sandbox for program in tournament.programs.values()), None)
    if sandbox is None:
        _run(options, tournament)
        return
    with private_copies(tournament.plan.entrants, options.directory, sandbox, _secrets(options)) as copies:
        programs, refusals = {}, []
        for number, copy in copies.items():
            program = tournament.programs[number]
            if isinstance(copy, Refusal):
                refusals.append(f"cannot sandbox {program.entrant.name}: {copy}")
            else:
                programs[number] = replace(program, entrant=copy.entrant)
        if refusals:
            raise invalid_request("\n".join(refusals))
        _run(options, replace(tournament, programs=programs))


def _secrets(options: Options) -> list[Path]:
    """The files that may hold the seed."""
    from arbiter.offline.folder import DATABASE

    files = click.get_current_context().params["file"], options.out and options.out / DATABASE
    return [file for file in files if file and not file.is_dir()]


def _run(options: Options, tournament: Tournament) -> None:
    _try_bots(tournament, options.workers or cores())
    metrics = _address(options.metrics) if options.metrics else None
    with ExitStack() as stack:
        folder = None
        if options.out:
            from arbiter.offline.exports import MATCHES, REPLAYS
            from arbiter.offline.folder import open_folder

            outputs = *_FILES.values(), _REPORT, MATCHES, REPLAYS
            folder = stack.enter_context(open_folder(options.out, to_play=True, outputs=outputs))
            tournament = replace(tournament, plan=replace(tournament.plan, edition=folder.edition))
        seed = options.seed or (folder and folder.seed) or options.deal or secrets.token_hex(16)
        runner = Runner(replace(tournament, secret=seed_from_text(seed)))
        if metrics:
            from arbiter.offline.metrics import serve_metrics

            port = stack.enter_context(serve_metrics(*metrics, runner.schedule, options.game))
            click.echo(f"Metrics at http://{metrics._replace(port=port)}/metrics", err=True)
        if folder:
            _resume(folder, runner, seed)
        output = {} if runner.schedule.finished else _play(runner, options, folder)

        from arbiter.tournament.report.outcome import outcome_of

        rerun = partial(options.rerun, runner.tournament)
        outcome = outcome_of(runner.schedule, options.game, seed, output, rerun)
        if folder:
            _write_reports(folder, runner.schedule, outcome)
        print_outcome(outcome, options.format)
        _say_where_to_look(outcome, options)


def _resume(folder: "Folder", runner: Runner, seed: str) -> None:
    """Counts the results that the folder already holds, if any."""
    folder.begin(runner.tournament, seed)
    for results in folder.results():
        runner.count(results)
    if runner.schedule.finished:
        click.echo(
            f"Nothing was played: the tournament in {folder.path} is over, and this is its result. "
            "To play again, give another --out folder.",
            err=True,
        )
    elif runner.schedule.played:
        click.echo(f"Resuming {folder.path} after {runner.schedule.played:,} matches.", err=True)


def _write_reports(folder: "Folder", schedule: Schedule, outcome: "Outcome") -> None:
    from arbiter.offline.exports import export_matches
    from arbiter.reports.tournament.page import as_html

    for form, name in _FILES.items():
        folder.write(name, render(outcome, form))
    folder.write(_REPORT, as_html(outcome, export_matches(folder, schedule)))


def _say_where_to_look(outcome: "Outcome", options: Options) -> None:
    """For what the bots printed."""
    if options.out:
        click.echo(f"The report is {options.out / _REPORT}", err=True)
    elif outcome.output and options.deal:
        from arbiter.reports.tournament.terminal import output_lines

        click.echo("\n".join(output_lines(outcome)), err=True)
    elif outcome.output and options.format == "text" and not outcome.result["faults"]:
        names = " and ".join(outcome.output)
        click.echo(f"To see what {names} printed, add --out FOLDER and open the report.", err=True)


def write_records(out: Path | None, key: str) -> None:
    from arbiter.offline.folder import open_folder
    from arbiter.wire.record import record_to_json

    if out is None:
        raise click.UsageError("--record needs the tournament's --out folder")
    with open_folder(out, to_play=False) as folder:
        if key != "all":
            click.echo(record_to_json(next(folder.records(key))))
            return
        count = 0
        for record in folder.records():
            folder.write(f"records/{record.header.match_id}.json", record_to_json(record))
            count += 1
        click.echo(f"Wrote {count:,} records to {out / 'records'}", err=True)


def _try_bots(tournament: Tournament, at_once: int) -> None:
    """Names every bot that cannot load. One that holds no bot stops the run, and one that fails forfeits."""
    entrants = tournament.plan.entrants
    numbers = [n for n, each in enumerate(entrants) if each.kind is Kind.PYTHON or each.folder]
    errors = load_errors({n: tournament.programs[n] for n in numbers}, tournament.setup, at_once)
    lines = [f"{entrants[n].name} cannot load: {_gist(error)}" for n, error in errors.items()]
    if any(isinstance(error, NoBot) for error in errors.values()):
        raise invalid_request("\n".join(lines))
    for line in lines:
        click.echo(escaped(line), err=True)


def _gist(error: Exception) -> str:
    """Of a traceback, its last line."""
    return str(error).strip().rpartition("\n")[2]


def _play(runner: Runner, options: Options, folder: "Folder | None") -> dict[int, str]:
    """Returns the end of what each bot printed."""
    output: dict[int, str] = {}

    def counted(done: Done) -> None:
        if folder:
            folder.append(done)
        for entrant, text in done.output.items():
            output[entrant] = (output.get(entrant, "") + text)[-TAIL_BYTES:]

    advice = "The same command resumes it." if folder else "With --out FOLDER, a run can be resumed."
    workers = options.workers or (1 if options.in_process else cores())
    with (
        stoppable(lambda: f"Stopped after {runner.schedule.played:,} matches. {advice}"),
        dask_pool(options.dask) if options.dask else local_pool(workers) as pool,
        # A bot in the referee's process prints to the terminal, and so does its debugger.
        progress(runner.schedule, wanted=not options.in_process) as tick,
    ):
        runner.run(pool, counted, tick, keep_inputs=folder is not None)
    return output


def _address(text: str) -> "Address":
    from arbiter.rpc.listening import Address

    try:
        return Address.parse(text)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--metrics") from None
