"""`arbiter tournament`: its options."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, TypeVar

import click

from arbiter.cli.options.catalog import catalog_option
from arbiter.cli.options.durations import Seconds
from arbiter.cli.options.sandbox import sandbox_options
from arbiter.cli.tournament.options import (
    DEFAULT_BEST_OF,
    DEFAULT_MATCHES,
    DEFAULT_SPRT_MATCHES,
    NOT_BETTER,
    Options,
)
from arbiter.core.refusal import Refusal
from arbiter.games import GAMES
from arbiter.match.header import check_name
from arbiter.offline.job import MAX_WORKERS
from arbiter.tournament.plan import DEFAULT_DECISION_MS, MAX_SEATS, System

C = TypeVar("C", bound=click.Command)

MAX_SEED_CHARS: Final = 1000

_EXAMPLES = """\b
Examples:
  arbiter tournament --bot my_bot.py --bot strategist
  arbiter tournament --bot new.py --bot old.py --sprt 0 10
  arbiter tournament --bot 'stdio:node bot.js' --bot random --bot search --out cup
  arbiter tournament students/

\b
On a server, each with its own --help:
  arbiter tournament create | enter | start | watch | report | cancel | list
"""
_SERVER_COMMANDS = ("create", "enter", "start", "watch", "report", "cancel", "list")


class _Seed(click.ParamType[str]):
    name = "seed"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not 0 < len(value) <= MAX_SEED_CHARS:
            self.fail(f"it takes 1 to {MAX_SEED_CHARS:,} printable characters", param, ctx)
        try:
            return check_name(value, "it", MAX_SEED_CHARS)
        except Refusal as refusal:
            self.fail(refusal.message, param, ctx)


class _Command(click.Command):
    """Hands a first word such as `create` to the commands for server tournaments."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if not args or args[0] not in _SERVER_COMMANDS:
            return super().make_context(info_name, args, parent, **extra)
        # A FILE may have such a name too, as long as the rest of the line fits.
        if Path(args[0]).is_file():
            with suppress(click.UsageError):
                return super().make_context(info_name, list(args), parent, **extra)
        # They load gRPC, which a plain run should not wait for.
        from arbiter.cli.tournament.server.commands import commands

        return commands.make_context(info_name, args, parent, **extra)


@click.command(cls=_Command, epilog=_EXAMPLES)
@click.argument(
    "file", metavar="[FILE | FOLDER]", required=False, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--bot",
    "bots",
    multiple=True,
    metavar="[NAME=]BOT",
    help="A house bot, file.py, file.py:Class(depth=3), module:Class, stdio:COMMAND, a command that uses "
    "gRPC, or a folder. Give it once for each bot.",
)
@click.option("--game", type=click.Choice(list(GAMES), False), default=next(iter(GAMES)), help="The game.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A game setting, such as hands_to_win=3."
)
@catalog_option
@click.option(
    "--system",
    type=click.Choice([system.value for system in System], False),
    default=System.ROUND_ROBIN.value,
    help="Which pairings are played. In a gauntlet the first bot meets each of the others.",
)
@click.option(
    "--matches",
    type=int,
    metavar="N",
    help=f"Matches for each pairing: {DEFAULT_MATCHES:,} by default. Elimination is best of N "
    f"({DEFAULT_BEST_OF}), and --sprt stops at N at the latest ({DEFAULT_SPRT_MATCHES:,}).",
)
@click.option(
    "--seats", type=int, metavar="N", default=2, help=f"Seats in each match, from 2 to {MAX_SEATS}."
)
@click.option("--rounds", type=int, metavar="N", help="Swiss rounds. By default, enough to find a winner.")
@click.option(
    "--duplicate/--no-duplicate",
    default=None,
    help="Play each deal once from every seat, to compare versions of a Python bot that you trust to forget "
    "it. By default only house bots do.",
)
@click.option(
    "--same-deals",
    is_flag=True,
    help="Give every pairing of a gauntlet the same deals. Only for bots that you trust to forget them.",
)
@click.option(
    "--luck",
    is_flag=True,
    help="Also give the verdict with the luck of the cards taken out. Two-seat Color Clash only.",
)
@click.option(
    "--sprt",
    type=float,
    nargs=2,
    metavar="ELO0 ELO1",
    help="Stop once it is clear whether the first of two bots leads by ELO0 or by ELO1.",
)
@click.option(
    "--sprt-errors",
    type=float,
    nargs=2,
    metavar="ALPHA BETA",
    help="The chances of a false pass and of a false failure: 0.05 each by default.",
)
@click.option(
    "--decision-time",
    type=Seconds(),
    metavar="SECONDS",
    default=DEFAULT_DECISION_MS // 1000,
    help="A bot that takes longer over one decision forfeits the match. It may have a unit, as in 500ms.",
)
@click.option(
    "--seed", type=_Seed(), metavar="TEXT", help="Decides every deal. By default it is secret until the end."
)
@click.option(
    "--in-process",
    is_flag=True,
    help="Run trusted Python bots in the referee's process: faster and open to a debugger, but with no clock "
    "and no secrecy. It uses one worker unless --workers says otherwise.",
)
@sandbox_options(default=None)
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Worker processes. By default, one for each core.",
)
@click.option("--dask", metavar="ADDRESS", help="Play on the Dask cluster with this scheduler.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Keep every match and the report here. The same command then resumes a run that was stopped.",
)
@click.option(
    "--format",
    type=click.Choice(["text", "json", "csv", "html"], False),
    default="text",
    help="The form of the result on standard output.",
)
@click.option(
    "--require-better",
    is_flag=True,
    help=f"Exit with status {NOT_BETTER} unless the first bot is shown to be better, or passes --sprt.",
)
@click.option("--metrics", metavar="HOST:PORT", help="Serve Prometheus metrics during the run.")
@click.option(
    "--record",
    metavar="MATCH_KEY",
    help="Instead of playing, print the record of a match in --out, such as t1m17. 'all' saves them all.",
)
@click.option(
    "--deal",
    metavar="HEX",
    help="Play one match on this deal, with the bots seated in order, to reproduce a fault.",
)
def command(file: Path | None, **values: Any) -> None:
    """Play bots against each other and rate them. It needs no server.

    FOLDER holds bots: each .py file, and each subfolder or zip with a bot.py or an executable `run`.

    FILE is a TOML file with these options as its keys; --bot is the list `bots`, and --set the table
    `settings`. Bots run as you, unless you give a folder or --sandbox.
    """
    # It needs Unix, and the commands for a server, which share these options, do not.
    from arbiter.cli.tournament.run import run

    # The matrices are tiny, and a thread pool in each process would only fight over the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if file is None or file.is_dir():
        run(Options(**values, folder=file))
    else:
        from arbiter.cli.tournament.file import merged_file

        with merged_file(file, click.get_current_context()) as merged:
            run(Options(**merged, file=file))


def tournament_options(*names: str) -> Callable[[C], C]:
    """Gives another command these options of `arbiter tournament`."""

    def add(other: C) -> C:
        other.params[:0] = [option for option in command.params if option.name in names]
        return other

    return add
