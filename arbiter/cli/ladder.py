"""`arbiter ladder`."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Final

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.cli.options.durations import Seconds
from arbiter.cli.options.sandbox import chosen_sandbox, sandbox_options
from arbiter.cli.options.values import output_option
from arbiter.cli.tournament.command import tournament_options
from arbiter.cli.tournament.play import cores, progress, stoppable
from arbiter.cli.tournament.terms import read_decision_ms, read_setup
from arbiter.entrants.submissions import find_submissions
from arbiter.offline.ladder.entries import copied
from arbiter.offline.ladder.ladder import ANCHOR, Ladder, LadderTerms
from arbiter.offline.ladder.records import write_records
from arbiter.offline.ladder.result import conclude, history_of
from arbiter.offline.ladder.state import open_state
from arbiter.offline.pools import local_pool
from arbiter.reports.ladder.private_pages import write_private_pages
from arbiter.reports.ladder.site import prepare_site, write_site
from arbiter.reports.ladder.terminal import trouble_lines
from arbiter.reports.tournament.named import NamedReport, as_csv, as_json
from arbiter.reports.tournament.terminal import closeness_note, console_of, standings_table
from arbiter.tournament.plan import Entrant

_FOLDER: Final = click.Path(file_okay=False, path_type=Path)
# Within the state.
_PRIVATE: Final = "private"


@tournament_options("game", "settings", "catalog_path")
@click.command()
@click.option("--matches", type=click.IntRange(1), metavar="N", default=100, help="Matches for each pairing.")
@click.option("--anchor", metavar="BOT", default="strategist", help="The house bot that is rated 0.")
@click.option(
    "--decision-time",
    type=Seconds(),
    metavar="SECONDS",
    default=2,
    help="A bot that takes longer over one decision forfeits the match.",
)
@sandbox_options(default=True)
def _terms() -> None:
    """Holds the options that `read_terms` takes."""


def ladder_options(other: click.Command) -> click.Command:
    other.params += _terms.params
    return other


@ladder_options
@tournament_options("workers")
@click.command("ladder")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", "site", type=_FOLDER, required=True, metavar="SITE", help="Write the site here.")
@click.option(
    "--state",
    "state_path",
    type=_FOLDER,
    metavar="FOLDER",
    help="Keep the ladder's private state here, and not in FOLDER/.ladder.",
)
@click.option("--final", is_flag=True, help="Play the current versions afresh, and count only those matches.")
@click.option(
    "--record",
    "recorded",
    multiple=True,
    metavar="BOT",
    help="Save the signed record of each of that bot's matches in SITE/records. 'all' saves every match.",
)
@output_option("json", "csv", help="The form of the result on standard output.")
def command(
    folder: Path,
    site: Path,
    state_path: Path | None,
    final: bool,
    recorded: tuple[str, ...],
    workers: int | None,
    output: str,
    **options: Any,
) -> None:
    """Keep a standing ladder of the bots in FOLDER, and publish it as a static site.

    Each .py file is a bot, and so is each subfolder or zip with a bot.py or an executable `run`. Run the
    command again whenever they change: it plays only the matches that are missing.
    """
    terms, state_path = read_terms(**options), state_path or folder / ".ladder"
    submissions = find_submissions(Path(), folder, ours=[site, state_path])
    _check_places(folder, site, state_path, submissions)
    for name in set(recorded) - {"all", terms.anchor, *(each.name for each in submissions)}:
        raise click.UsageError(f"--record takes 'all' or a bot's name, and {folder} has no bot {name!r}")
    if terms.sandbox:
        terms.sandbox.check(folder, site, state_path)
    with (
        stoppable(lambda: "Stopped. The same command carries on."),
        open_state(state_path, terms.setup.text, terms.anchor) as state,
        copied(submissions, folder, state) as entries,
    ):
        prepare_site(site)
        ladder = Ladder(state, terms, entries, final)
        play(ladder, workers or cores())
        schedule = ladder.schedule()
        report = conclude(ladder, schedule)
        write_site(site, history_of(ladder), schedule, report)
        write_private_pages(state_path / _PRIVATE, report.data, report.output)
        if recorded and schedule:
            count = write_records(site / "records", ladder, schedule, recorded)
            click.echo(f"There are {count:,} records in {site / 'records'}", err=True)
    if output == "text":
        _show(report, site, state_path / _PRIVATE)
    else:
        click.echo((as_json if output == "json" else as_csv)(report).encode(), nl=False)


def read_terms(
    game: str,
    settings: tuple[str, ...],
    catalog_path: Path | None,
    anchor: str,
    matches: int,
    decision_time: float,
    sandbox: bool,
    sandbox_memory: int | None,
    sandbox_processes: int | None,
    sandbox_scratch: int | None,
) -> LadderTerms:
    if anchor not in HOUSE_BOTS[game]:
        raise click.UsageError(f"--anchor takes a house bot: {', '.join(HOUSE_BOTS[game])}")
    return LadderTerms(
        read_setup(game, settings, catalog_path),
        anchor,
        matches,
        read_decision_ms(decision_time),
        chosen_sandbox(sandbox, sandbox_memory, sandbox_processes, sandbox_scratch),
    )


def _check_places(folder: Path, site: Path, state: Path, submissions: list[Entrant]) -> None:
    for private in (folder, state, state / _PRIVATE):
        if private.resolve().is_relative_to(site.resolve()):
            raise click.UsageError(f"a site in {site} would publish {private}; give another --out folder")
    for ours in (site, state):
        for submission in submissions:
            if ours.resolve().is_relative_to(folder.resolve() / (submission.folder or submission.source)):
                raise click.UsageError(f"{ours} would be among the files of the bot {submission.name}")


def play(ladder: Ladder, workers: int, tick: Callable[[], None] | None = None) -> None:
    """`tick` is called often, in place of showing live standings."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    ladder.drop_broken(workers)
    # Its processes start with the first job, if there is one.
    with local_pool(workers) as pool:
        for runner in ladder.runners():
            with progress(runner.schedule, not tick, ANCHOR) as redraw:
                runner.run(pool, partial(ladder.store, runner), tick or redraw, keep_inputs=True)


def _show(report: NamedReport, site: Path, private: Path) -> None:
    result = report.data
    click.echo(
        f"{result['game']} {'final' if result['final'] else 'ladder'}: "
        f"this run played {result['played']:,} of {result['matches']:,} matches"
    )
    if result["standings"]:
        console_of(sys.stdout).print(standings_table(report))
        click.echo(closeness_note(result["standings"]))
    for line in trouble_lines(report):
        click.echo(line)
    click.echo(f"Its records verify with --public-key {result['public_key']}")
    click.echo(f"The site is {site / 'index.html'}")
    click.echo(f"Each entrant's errors and output are on its own page in {private}, for you to pass on")
