"""`arbiter bot`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Final, TypeAlias
from weakref import WeakSet

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.bots.loading import load_bot, split_reference, traceback_of
from arbiter.cli.bot.main_thread import run_beside
from arbiter.cli.options.bot_command import STDIO_PREFIX, read_command
from arbiter.cli.options.connection import Connection, connection_options
from arbiter.cli.options.key_file import read_secrets
from arbiter.cli.options.seconds import Seconds
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import FILE
from arbiter.core.refusal import Refusal
from arbiter.match.header import MAX_CLOCK_MS, MIN_DECISION_MS
from arbiter.text.terminal import escaped
from arbiter.tournament.plan import DEFAULT_DECISION_MS
from arbiter.wire.codecs import CODECS
from arbiter_client import ArbiterError, Client, Departure, SeatResult
from arbiter_client._play import Play
from arbiter_client._seat import Bots, PythonSeat, Seat
from arbiter_client._thinker import BotThread

# Makes the seat with that match id and number.
NewSeat: TypeAlias = Callable[[str, int], Seat]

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
@click.option(
    "--rated",
    is_flag=True,
    help="Play rated quick matches, against the nearest ratings, until stopped. It needs a player key.",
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
    connection: Connection,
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
    session = _Session(matches or (1 if quick_match and not rated else None))
    with _seats_of(reference, decision_time, session) as new_seat:

        async def play(client: Client) -> None:
            if quick_match is None:
                await session.play(client, new_seat, seats or None)
                return
            wish: dict[str, Any] = {"name": name, "house_bot": against, "rated": rated}
            wish[CODECS[quick_match].field] = {}
            while not session.over:
                await session.play(client, new_seat, [await _quick_seat(client, wish)])

        run_beside(session.bot_thread, connection, play)
    if session.failed:
        raise SystemExit(1)


@contextmanager
def _seats_of(reference: str, decision_seconds: float, session: "_Session") -> Iterator[NewSeat]:
    if reference.startswith(STDIO_PREFIX):
        # It needs Unix, which the other kinds do not.
        from arbiter.cli.bot.stdio import StdioBot

        line = read_command(reference.removeprefix(STDIO_PREFIX), Path())
        bot = StdioBot(line, decision_seconds, session.report)
        try:
            yield bot.seat
        finally:
            bot.stop()
    else:
        yield partial(PythonSeat, _load(reference), "")


def _load(reference: str) -> Bots:
    if reference in _HOUSE_NAMES:
        return {game: bots[reference].make for game, bots in HOUSE_BOTS.items() if reference in bots}
    if split_reference(reference) is None:
        kinds = f"{', '.join(_HOUSE_NAMES)}, FILE.py, FILE.py:Class, module:Class or {STDIO_PREFIX}COMMAND"
        raise click.UsageError(f"BOT is {kinds}, not {reference!r}")
    try:
        make = load_bot(reference)
        # The first instance may load what the later ones share, so it is made before any clock runs.
        unused = [make()]
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        click.echo(escaped(traceback_of(error)), err=True)
        raise click.ClickException(f"{reference} did not start: it raised {error!r}") from None
    return lambda: unused.pop() if unused else make()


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


class _Session:
    """Prints each result and each of the bot's failures."""

    def __init__(self, most_results: int | None) -> None:
        self.bot_thread = BotThread()
        self.failed = False
        self._printed: WeakSet[ArbiterError] = WeakSet()
        self._most_results = most_results
        self._results = 0

    @property
    def over(self) -> bool:
        return self.failed or self._results == self._most_results

    async def play(self, client: Client, new_seat: NewSeat, tokens: Iterable[str] | None) -> None:
        play = Play(client._connection, new_seat, self.report, self.bot_thread)
        async with aclosing(play.run(tokens)) as results:
            async for result in results:
                click.echo(_line(result))
                self._results += 1
                if self._results == self._most_results:
                    return

    def report(self, error: ArbiterError) -> None:
        """Each failure is printed once, however often it is reported."""
        self.failed = True
        if error not in self._printed:
            self._printed.add(error)
            if error.__cause__:
                click.echo(escaped(traceback_of(error.__cause__)), err=True)
            click.echo(escaped(f"Error: {error}"), err=True)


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
