"""Each command calls TournamentService, and prints what `arbiter tournament` would."""

import sys
from contextlib import aclosing, nullcontext
from typing import Any, Final

import click
from click.core import ParameterSource

from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text
from arbiter.cli.tournament.command import tournament_options
from arbiter.cli.tournament.output import print_report
from arbiter.cli.tournament.server.messages import (
    creation_fields,
    entrants_of,
    game_of,
    named_report,
    state_of,
)
from arbiter.cli.tournament.terms import read_decision_ms, read_settings, read_sprt
from arbiter.reports.tournament.terminal import live_display
from arbiter.text.terminal import escaped
from arbiter.tournament.hosted import MAX_PENDING, Admission, Hosted
from arbiter.tournament.plan import Plan, System
from arbiter.v1 import tournament_service_pb2 as pb
from arbiter.wire.codecs import CODECS
from arbiter_client import Client

_PAGE_SIZE: Final = 200
_OPTIONS_OF_FIELDS: Final = {"seats": ["seats"], "decision_ms": ["decision_time"]} | {
    codec.field: ["game", "settings"] for codec in CODECS.values()
}

_id_argument = click.argument("id", callback=check_text)
_bot_option = click.option(
    "--bot",
    "bots",
    multiple=True,
    metavar="[NAME=]BOT",
    help="A house bot, or a player's id from `arbiter keys list`. Give it once for each bot.",
)


@click.group()
def commands() -> None:
    """Run a tournament on a server."""


@tournament_options("game", "settings", "system", "seats", "rounds", "sprt", "sprt_errors", "decision_time")
@commands.command()
@click.option(
    "--matches",
    type=int,
    required=True,
    metavar="N",
    help="Matches for each pairing. Elimination is best of N, and --sprt stops at N at the latest.",
)
@_bot_option
@click.option(
    "--mode", callback=check_text, help="A mode of the server, which gives the game, seats and clock."
)
@click.option("--name", default="", callback=check_text, show_default=False, help="A name to show.")
@click.option(
    "--admission",
    type=click.Choice([admission.value for admission in Admission], False),
    default=Admission.PLAYERS.value,
    help="Who may enter themselves: nobody, players with an issued key, or guests too.",
)
@click.option(
    "--matches-at-once",
    type=click.IntRange(1, MAX_PENDING),
    default=1,
    metavar="N",
    help="The most matches that a remote bot is given at once.",
)
@click.option("--seed", metavar="TEXT", callback=check_text, help="For tests: it gives away every card.")
@connection_options
def create(
    connection: ConnectionOptions, game: str, bots: tuple[str, ...], seed: str | None, **given: Any
) -> None:
    """Create a tournament that is open for entries, and print its id."""
    # It is checked here, since on the wire a zero means the default, and a negative number cannot be sent.
    plan = Plan(
        entrants=(),
        enrolling=True,
        matches=given["matches"],
        system=System(given["system"]),
        seats=given["seats"],
        rounds=given["rounds"] or 0,
        sprt=read_sprt(given["sprt"], given["sprt_errors"]),
        decision_ms=read_decision_ms(given["decision_time"]),
    )
    hosted = Hosted(plan, given["name"], given["matches_at_once"], Admission(given["admission"]))
    fields = creation_fields(hosted, game, read_settings(given["settings"]))
    if given["mode"]:
        # What the user left out is the mode's to say.
        source = click.get_current_context().get_parameter_source
        for field, options in _OPTIONS_OF_FIELDS.items():
            if all(source(option) is ParameterSource.DEFAULT for option in options):
                fields.pop(field, None)
    fields.update(mode=given["mode"], seed=seed, entrants=entrants_of(bots))
    tournament = connection.run(lambda client: client.call("CreateTournament", **fields)).tournament
    _say_where_it_stands(tournament)
    click.echo(tournament.id)


@commands.command()
@_id_argument
@_bot_option
@click.option(
    "--name", callback=check_text, help="With no --bot: a name to play under, in place of your own."
)
@connection_options
def enter(id: str, bots: tuple[str, ...], name: str | None, connection: ConnectionOptions) -> None:
    """Enter the player whose key you give, or as an operator enter each --bot."""
    if bots and name:
        raise click.UsageError("name a --bot as in --bot NAME=BOT, and leave out --name")
    entrants = entrants_of(bots) or [pb.Entrant(name=name or "")]

    async def enter_each(client: Client) -> None:
        for entrant in entrants:
            entered = await client.call("EnterTournament", tournament_id=id, entrant=entrant)
        _say_where_it_stands(entered.tournament)

    connection.run(enter_each)


@commands.command()
@_id_argument
@connection_options
def start(id: str, connection: ConnectionOptions) -> None:
    """Close the entries and start the matches. The remote bots should be connected by now."""
    started = connection.run(lambda client: client.call("StartTournament", tournament_id=id))
    _say_where_it_stands(started.tournament)


@commands.command()
@_id_argument
@connection_options
def cancel(id: str, connection: ConnectionOptions) -> None:
    """End a tournament early, and abort its live matches."""
    cancelled = connection.run(lambda client: client.call("CancelTournament", tournament_id=id))
    _say_where_it_stands(cancelled.tournament)


@tournament_options("format")
@commands.command()
@_id_argument
@connection_options
def watch(id: str, format: str, connection: ConnectionOptions) -> None:
    """Show live standings until the tournament ends, and then print its result."""

    async def follow(client: Client) -> pb.Tournament:
        with live_display() if sys.stderr.isatty() else nullcontext() as draw:
            async for tournament in client.watch_tournament(id):
                if tournament.state == pb.TOURNAMENT_STATE_OPEN:
                    _say_where_it_stands(tournament)
                elif draw and tournament.HasField("report"):
                    draw(named_report(tournament), tournament.report.expected_matches)
        return tournament

    _print_result(connection.run(follow), format)


@tournament_options("format")
@commands.command()
@_id_argument
@connection_options
def report(id: str, format: str, connection: ConnectionOptions) -> None:
    """Print the result so far."""

    async def latest(client: Client) -> pb.Tournament:
        async with aclosing(client.watch_tournament(id)) as revisions:
            async for tournament in revisions:
                # The first report comes a moment after the start.
                if tournament.state == pb.TOURNAMENT_STATE_OPEN or tournament.HasField("report"):
                    break
        return tournament

    _print_result(connection.run(latest), format)


@commands.command("list")
@connection_options
def list_tournaments(connection: ConnectionOptions) -> None:
    """Print each tournament's id, state, creation time, game and name, newest first."""

    async def show(client: Client) -> None:
        async for each in client.list_all("ListTournaments", page_size=_PAGE_SIZE):
            created = f"{each.create_time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}"
            line = f"{each.id}  {state_of(each):<9}  {created}  {game_of(each):<11}  {each.name}"
            click.echo(escaped(line.rstrip()))

    connection.run(show)


def _standing(tournament: pb.Tournament) -> str:
    text = f"Tournament {tournament.id} is {state_of(tournament)}"
    if tournament.HasField("report"):
        return (
            f"{text}, after {tournament.report.matches:,} of {tournament.report.expected_matches:,} matches."
        )
    names = ", ".join(entrant.name for entrant in tournament.entrants)
    return f"{text}. Entrants: {names or 'none'}."


def _say_where_it_stands(tournament: pb.Tournament) -> None:
    click.echo(escaped(_standing(tournament)), err=True)


def _print_result(tournament: pb.Tournament, form: str) -> None:
    if not tournament.HasField("report"):
        raise click.ClickException(
            f"there is no result, since nothing has been played. {_standing(tournament)}"
        )
    if tournament.state != pb.TOURNAMENT_STATE_FINISHED:
        _say_where_it_stands(tournament)
    print_report(named_report(tournament), form)
