"""`arbiter bot`."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Any, Final, TypeAlias

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.bots.loading import load_bot, split_reference
from arbiter.cli.options.connection import Connection, connection_options
from arbiter.cli.options.key_file import read_secrets
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import FILE
from arbiter.core.game import AnyBot
from arbiter.wire.codecs import CODECS
from arbiter_client import ArbiterError, Client, Departure, SeatResult

Bots: TypeAlias = Callable[[], AnyBot] | Mapping[str, Callable[[], AnyBot]]

_HOUSE_NAMES: Final = list(dict.fromkeys(name for bots in HOUSE_BOTS.values() for name in bots))


@click.command("bot")
@click.argument("reference", metavar="BOT")
@click.option(
    "--token",
    "tokens",
    metavar="TOKEN",
    multiple=True,
    envvar="ARBITER_TOKEN",
    show_envvar=True,
    help="Play this seat. Repeat it, or put spaces between the tokens in the variable.",
)
@click.option("--token-file", type=FILE, help="Play the seats whose tokens are in this file, one a line.")
@click.option(
    "--quick-match", type=click.Choice(list(CODECS)), help="Ask the lobby for a two-seat match of this game."
)
@click.option(
    "--against",
    metavar="HOUSE_BOT",
    callback=check_text,
    help="In a quick match, play this house bot and wait for nobody.",
)
@click.option("--name", callback=check_text, help="In a quick match, the name of your seat.")
@click.option(
    "--matches",
    type=click.IntRange(1),
    metavar="N",
    help="Stop after N results.  [default: 1 quick match, or no limit]",
)
@connection_options
def command(
    reference: str,
    tokens: tuple[str, ...],
    token_file: Path | None,
    quick_match: str | None,
    against: str | None,
    name: str | None,
    matches: int | None,
    connection: Connection,
) -> None:
    """Play on a server with a bot, and print a line for each result.

    BOT is random, strategist or search; or your own, as FILE.py, FILE.py:Class or module:Class. It plays
    the seats of the tokens given, or quick matches, or else every seat that your player key has or gets.

    If the bot fails in a match, that is reported, the others go on, and the exit status is 1.
    """
    seats = [*tokens, *(read_secrets(token_file) if token_file else ())]
    if seats and quick_match:
        raise click.UsageError("give seat tokens or --quick-match, not both")
    if (against or name) and not quick_match:
        raise click.UsageError("--against and --name are for --quick-match")
    if not (seats or quick_match or connection.key):
        raise click.UsageError("say what to play: --token, --token-file, --quick-match, or a player key")
    player = _Player(_load(reference), matches)

    async def play(client: Client) -> None:
        if quick_match is None:
            await player.play(client, seats or None)
            return
        wish: dict[str, Any] = {CODECS[quick_match].field: {}, "name": name, "house_bot": against}
        for _ in range(matches or 1):
            if not player.failed:
                await player.play(client, [await _quick_seat(client, wish)])

    connection.run(play)
    if player.failed:
        raise SystemExit(1)


def _load(reference: str) -> Bots:
    if reference in _HOUSE_NAMES:
        return {game: bots[reference].make for game, bots in HOUSE_BOTS.items() if reference in bots}
    if split_reference(reference) is None:
        raise click.UsageError(
            f"BOT is {', '.join(_HOUSE_NAMES)}, FILE.py, FILE.py:Class or module:Class, not {reference!r}"
        )
    return load_bot(reference)


async def _quick_seat(client: Client, wish: dict[str, Any]) -> str:
    if not wish["house_bot"]:
        click.echo("Waiting for an opponent.", err=True)
    return (await client.quick_match(wait_for_joins=True, **wish)).seat_token


class _Player:
    def __init__(self, bots: Bots, most_results: int | None) -> None:
        self.failed = False
        self._bots = bots
        self._most_results = most_results
        self._results = 0

    async def play(self, client: Client, tokens: Iterable[str] | None) -> None:
        async with aclosing(client.play(self._bots, tokens, on_error=self._report)) as results:
            async for result in results:
                click.echo(_line(result))
                self._results += 1
                if self._results == self._most_results:
                    return

    def _report(self, error: ArbiterError) -> None:
        self.failed = True
        if cause := error.__cause__:
            # The first frame is the SDK's call of the bot.
            frames = cause.__traceback__ and cause.__traceback__.tb_next
            traceback.print_exception(type(cause), cause, frames)
        click.echo(f"Error: {error}", err=True)


def _line(result: SeatResult) -> str:
    if result.winner is None:
        outcome = "aborted" if result.aborted else "drew"
    else:
        outcome = "won" if result.won else "lost"
    line = f"match {result.match_id} seat {result.seat} {outcome}"
    for event in result.history:
        if type(event) is Departure and event.seat == result.seat:
            line += f" ({event.cause})"
    if result.commitment:
        line += f" commitment {result.commitment}"
    return f"{line} entropy {result.entropy}" if result.entropy else line
