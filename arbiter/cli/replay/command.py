"""`arbiter replay`."""

from typing import BinaryIO

import click

from arbiter.cli.options.record_file import ending_of, read_verified
from arbiter.cli.options.values import output_option
from arbiter.cli.replay.decision import ask_again
from arbiter.reports.replay.page import replay_html
from arbiter.reports.replay.terminal import replay_text


@click.command("replay")
@click.argument("file", metavar="RECORD", type=click.File("rb"))
@output_option(
    "log",
    "html",
    help="text is for reading; log is the canonical log, whose SHA-256 is the digest; "
    "html is a page that steps through the match, to be saved as a file.",
)
@click.option(
    "--decision", type=int, metavar="N", help="Give --bot the view of this decision, as numbered in a replay."
)
@click.option(
    "--bot",
    metavar="BOT",
    help="file.py, file.py:Class, module:Class or a house bot. It runs here, so breakpoint() works.",
)
@click.option(
    "--seat", type=int, help="Whose view to give, if several seats must act. By default, the first."
)
@click.option(
    "--warm-up",
    is_flag=True,
    help="First give the bot the seat's earlier views, skipping breakpoint(), for a bot that remembers them.",
)
def command(
    file: BinaryIO, output: str, decision: int | None, bot: str | None, seat: int | None, warm_up: bool
) -> None:
    """Replay a match's record, with every card shown.

    RECORD is the JSON of a record or of a GetRecord response; - is standard input. One that breaks the
    rules is refused. To check who played, use `arbiter verify`.
    """
    if (decision is None) != (bot is None) or (bot is None and (warm_up or seat is not None)):
        raise click.UsageError("to ask a bot, give both --decision and --bot")
    if bot is not None and output != "text":
        raise click.UsageError(f"--format {output} shows a whole match, so it takes no --decision")
    _, record, referee = read_verified(file)
    if decision is not None and bot is not None:
        ask_again(record, decision, seat, bot, warm_up)
    elif output == "log":
        click.echo("\n".join(record.log))
    elif output == "html":
        click.echo(replay_html(record, with_chances=True).encode(), nl=False)
    else:
        click.echo(f"{replay_text(record, referee)}\nResult: {ending_of(referee)}")
        click.echo("A replay checks only the rules. `arbiter verify` checks the signature too.", err=True)
