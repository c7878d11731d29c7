"""Runs `arbiter tournament`, and says how it goes. What only some runs need is imported when they do."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arbiter.cli.tournament.options import Options
from arbiter.cli.tournament.output import print_report
from arbiter.cli.tournament.play import cores, progress, stoppable
from arbiter.cli.tournament.terms import misuse
from arbiter.offline.pools import dask_pool, local_pool
from arbiter.offline.run import Run, try_bots, with_private_copies
from arbiter.text.terminal import escaped

if TYPE_CHECKING:
    from arbiter.reports.tournament.named import NamedReport
    from arbiter.rpc.listening import Address


def run(options: Options) -> None:
    if options.record is not None:
        _write_records(options.out, options.record)
        return
    context = options.context()
    metrics = _address(options.metrics) if options.metrics else None
    with ExitStack() as stack:
        context = stack.enter_context(with_private_copies(context, options.directory, _secrets(options)))
        for line in try_bots(context, options.workers or cores()):
            _say(escaped(line))
        folder = None
        if options.out:
            from arbiter.offline.exports import OUTPUTS
            from arbiter.offline.folder import open_folder

            folder = stack.enter_context(open_folder(options.out, to_play=True, outputs=OUTPUTS))
        tournament = Run(context, options.seed or options.deal, folder)
        if metrics:
            from arbiter.offline.metrics import serve_metrics

            port = stack.enter_context(serve_metrics(*metrics, tournament.schedule, options.game))
            _say(f"Metrics at http://{metrics._replace(port=port)}/metrics")
        _play(tournament, options)
        report = tournament.conclude(partial(options.rerun, tournament.context))
        print_report(report, options.format)
        _say_where_to_look(report, options)


def _say(text: str) -> None:
    click.echo(text, err=True)


def _secrets(options: Options) -> list[Path]:
    """The files that may hold the seed."""
    files = [options.file] if options.file else []
    if options.out:
        from arbiter.offline.folder import DATABASE

        files.append(options.out / DATABASE)
    return files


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

        _say(f"The report is {options.out / REPORT}")
    elif report.output and options.deal:
        from arbiter.reports.tournament.terminal import output_lines

        _say("\n".join(output_lines(report)))
    elif report.output and options.format == "text" and not report.data["faults"]:
        _say(f"To see what {' and '.join(report.output)} printed, add --out FOLDER and open the report.")


def _write_records(out: Path | None, key: str) -> None:
    from arbiter.offline.exports import write_records
    from arbiter.offline.folder import open_folder
    from arbiter.wire.record import record_to_json

    if out is None:
        raise click.UsageError("--record needs the tournament's --out folder")
    with open_folder(out, to_play=False) as folder:
        if key == "all":
            _say(f"Wrote {write_records(folder):,} records to {out / 'records'}")
        else:
            click.echo(record_to_json(next(folder.records(key))))


def _address(text: str) -> "Address":
    from arbiter.rpc.listening import Address

    try:
        return Address.parse(text)
    except ValueError as error:
        raise misuse("metrics", f"Invalid value for --metrics: {error}") from None
