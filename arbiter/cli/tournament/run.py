"""Runs `arbiter tournament`, and says how it goes. What only some runs need is imported when they do."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arbiter.cli.tournament.options import NOT_BETTER, Options
from arbiter.cli.tournament.output import print_report
from arbiter.cli.tournament.play import cores, progress, stoppable
from arbiter.cli.tournament.terms import misuse
from arbiter.offline.admission import admit, gathered, readmit
from arbiter.offline.pools import dask_pool, local_pool
from arbiter.offline.run import Run
from arbiter.offline.storage.resuming import DATABASE, as_begun
from arbiter.text.terminal import escaped

if TYPE_CHECKING:
    from arbiter.offline.storage.folder import Folder
    from arbiter.reports.tournament.named import NamedReport
    from arbiter.rpc.listening import Address


def run(options: Options) -> None:
    if options.record is not None:
        _write_records(options.out, options.record)
        return
    metrics = _address(options.metrics) if options.metrics else None
    with ExitStack() as stack:
        tournament = _begin(options, stack)
        if metrics:
            from arbiter.offline.metrics import serve_metrics

            port = stack.enter_context(serve_metrics(*metrics, tournament.schedule, options.game))
            _say(f"Metrics at http://{metrics._replace(port=port)}/metrics")
        _play(tournament, options)
        report = tournament.report()
        named = tournament.publish(report, partial(options.rerun, tournament.context))
        print_report(named, options.format)
        _say_where_to_look(named, options)
    if (dealt_from := tournament.beginning.private_seed) not in ("", tournament.beginning.seed):
        _say(f"Bots could guess that seed, so it was mixed with a key. Elsewhere, give --seed {dealt_from}")
    if options.require_better and not report.first_is_better:
        _say(f"{tournament.context.plan.names[0]} was not shown to be better.")
        sys.exit(NOT_BETTER)


def _begin(options: Options, stack: ExitStack) -> Run:
    """A new folder is made only once the bots have been found."""
    database = options.out / DATABASE if options.out else None
    folder = _open(options, stack) if database and database.exists() else None
    stored, is_over = (folder.beginning, bool(folder.final_report)) if folder else (None, False)
    # If no bot will run, none needs confining.
    context = options.context(confine_entries=not (stored and is_over and not stored.sandboxed))
    context = as_begun(context, stored, is_over) if stored else context
    # These may hold the seed.
    hidden = [file for file in (options.file, database) if file]
    field = stack.enter_context(gathered(context, options.directory, hidden))
    field = readmit(field, stored.broken) if stored else admit(field, options.workers or cores(), _say)
    return Run(field, options.seed or options.deal, folder or _open(options, stack))


def _open(options: Options, stack: ExitStack) -> "Folder | None":
    if not options.out:
        return None
    from arbiter.offline.exports import OUTPUTS
    from arbiter.offline.storage.folder import open_folder

    return stack.enter_context(open_folder(options.out, to_play=True, outputs=OUTPUTS))


def _say(text: str) -> None:
    click.echo(escaped(text), err=True)


def _play(tournament: Run, options: Options) -> None:
    schedule = tournament.schedule
    if schedule.finished:
        _say(
            f"Nothing was played: the tournament in {options.out} is over, and this is its result. "
            "To play again, give another --out folder."
        )
        return
    if schedule.played:
        _say(f"Resuming {options.out} after {schedule.played:,} matches.")
    advice = "The same command resumes it." if options.out else "With --out FOLDER, a run can be resumed."
    workers = options.workers or (1 if options.in_process else cores())
    with (
        stoppable(lambda: f"Stopped after {schedule.played:,} matches. {advice}"),
        dask_pool(options.dask) if options.dask else local_pool(workers) as pool,
        # A bot in the referee's process prints to the terminal, and so does its debugger.
        progress(schedule, wanted=not options.in_process) as tick,
    ):
        tournament.play(pool, tick)


def _say_where_to_look(report: "NamedReport", options: Options) -> None:
    """For what the bots printed."""
    if options.out:
        from arbiter.offline.exports import REPORT

        _say(f"Its records verify with --public-key {report.public_key}")
        _say(f"The report is {options.out / REPORT}")
    elif report.output and options.deal:
        from arbiter.reports.tournament.terminal import output_lines

        _say("\n".join(output_lines(report)))
    elif report.output and options.format == "text" and not report.data["faults"]:
        _say(f"To see what {' and '.join(report.output)} printed, add --out FOLDER and open the report.")


def _write_records(out: Path | None, key: str) -> None:
    from arbiter.offline.exports import write_records
    from arbiter.offline.storage.folder import open_folder
    from arbiter.wire.record import record_to_json

    if out is None:
        raise click.UsageError("--record needs the tournament's --out folder")
    with open_folder(out, to_play=False) as folder:
        if key == "all":
            _say(f"Wrote {write_records(folder):,} records to {out / 'records'}")
        else:
            click.echo(record_to_json(next(folder.records(key)), folder.store.signing_key))


def _address(text: str) -> "Address":
    from arbiter.rpc.listening import Address

    try:
        return Address.parse(text)
    except ValueError as error:
        raise misuse("metrics", f"Invalid value for --metrics: {error}") from None
