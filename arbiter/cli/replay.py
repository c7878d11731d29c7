"""`arbiter replay`."""

from typing import BinaryIO

import click

from arbiter.cli.display.replay import replay_text
from arbiter.cli.options.record_file import outcome_of, read_verified
from arbiter.offline.replay.page import replay_html


@click.command("replay")
@click.argument("file", metavar="RECORD", type=click.File("rb"))
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "log", "html"]),
    default="text",
    help="text is for reading; log is the canonical log, whose SHA-256 is the digest; "
    "html is a page that steps through the match, to be saved as a file.",
)
def command(file: BinaryIO, output: str) -> None:
    """Play a record again and show what happened, every card included.

    RECORD is the JSON of a record or of a GetRecord reply; - is standard input. An altered one is refused.
    """
    record, referee = read_verified(file)
    if output == "log":
        click.echo("\n".join(record.log))
    elif output == "html":
        click.echo(replay_html(record, with_chances=True).encode(), nl=False)
    else:
        click.echo(f"{replay_text(record, referee)}\nResult: {outcome_of(referee)}")
