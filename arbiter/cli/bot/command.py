"""`arbiter bot`."""

from pathlib import Path
from typing import Any

import click

from arbiter.cli.bot.session import Session
from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.durations import Seconds
from arbiter.cli.options.key_file import read_secrets
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import FILE
from arbiter.entrants.remote.main_thread import run_beside
from arbiter.entrants.remote.seats import seats_of
from arbiter.match.header import MAX_CLOCK_MS, MIN_DECISION_MS
from arbiter.tournament.plan import DEFAULT_DECISION_MS
from arbiter.wire.codecs import CODECS
from arbiter_client import ArbiterError, Client


@click.command("bot")
@click.argument("reference", metavar="BOT")
@click.option(
    "--token",
    "tokens",
    metavar="TOKEN",
    multiple=True,
    envvar="ARBITER_TOKEN",
    show_envvar=True,
    help="Play this token's seat. Repeat it for more; in the variable, separate tokens with spaces.",
)
@click.option("--token-file", type=FILE, help="Play the seats whose tokens are in this file, one a line.")
@click.option(
    "--quick-match", type=click.Choice(list(CODECS)), help="Ask the lobby for a two-seat match of this game."
)
@click.option(
    "--against",
    metavar="HOUSE_BOT",
    callback=check_text,
    help="In a quick match, play this house bot instead of waiting for a player.",
)
@click.option(
    "--rated",
    is_flag=True,
    help="Play rated quick matches until stopped. It needs a player key.",
)
@click.option("--name", callback=check_text, help="In a quick match, the name of your seat.")
@click.option(
    "--matches",
    type=click.IntRange(1),
    metavar="N",
    help="Stop after N results.  [default: 1 unrated quick match, or no limit]",
)
@click.option(
    "--decision-time",
    type=Seconds(),
    metavar="SECONDS",
    default=DEFAULT_DECISION_MS // 1000,
    help="How long a stdio bot may think in a match with no clock.",
)
@connection_options
def command(
    reference: str,
    tokens: tuple[str, ...],
    token_file: Path | None,
    quick_match: str | None,
    against: str | None,
    rated: bool,
    name: str | None,
    matches: int | None,
    decision_time: float,
    connection: ConnectionOptions,
) -> None:
    """Play on a server with a bot, and print a line for each result.

    BOT is random, strategist or search; a Python bot, as FILE.py, FILE.py:Class(depth=3) or module:Class;
    or a program in any language, as stdio:COMMAND. It plays the seats of the tokens given, or quick matches,
    or else every seat that your player key has or gets.

    If the bot fails in a match, that is reported, the others go on, and the exit status is 1.
    """
    seats = [*tokens, *(read_secrets(token_file) if token_file else ())]
    if seats and quick_match:
        raise click.UsageError("give seat tokens or --quick-match, not both")
    if (against or name or rated) and not quick_match:
        raise click.UsageError("--against, --name and --rated are for --quick-match")
    if rated and (against or not connection.key):
        raise click.UsageError("--rated is for matches between players: give a player key, and no --against")
    if not (seats or quick_match or connection.key):
        raise click.UsageError("say what to play: --token, --token-file, --quick-match, or a player key")
    if not MIN_DECISION_MS <= decision_time * 1000 <= MAX_CLOCK_MS:
        raise click.UsageError(
            f"--decision-time runs from {MIN_DECISION_MS / 1000} to {MAX_CLOCK_MS // 1000} seconds"
        )
    connection.refuse_clear_text()
    session = Session(matches or (1 if quick_match and not rated else None))
    with seats_of(reference, decision_time, session.report) as new_seat:

        async def play(client: Client) -> None:
            if quick_match is None:
                await session.play(client, new_seat, seats or None)
                return
            wish: dict[str, Any] = {"name": name, "house_bot": against, "rated": rated}
            wish[CODECS[quick_match].field] = {}
            while not session.over:
                await session.play(client, new_seat, [await _quick_seat(client, wish)])

        run_beside(session.bot_thread, connection.run, play)
    if session.failed:
        raise SystemExit(1)


async def _quick_seat(client: Client, wish: dict[str, Any]) -> str:
    if not wish["house_bot"]:
        click.echo("Waiting for an opponent.", err=True)
    while True:
        try:
            return (await client.quick_match(wait_for_joins=True, **wish)).seat_token
        except ArbiterError as error:
            # A rated bot stays on the ladder through its quiet hours.
            if not (wish["rated"] and error.reason == "NO_OPPONENT"):
                raise
