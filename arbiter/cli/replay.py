"""`arbiter replay`."""

from typing import BinaryIO

import click

from arbiter.cli.display.battle import battle_text
from arbiter.cli.options.record_file import outcome_of, read_verified
from arbiter.games.clash import CLASH
from arbiter.match.events import Departure, TimedOut
from arbiter.match.referee import Referee


@click.command("replay")
@click.argument("file", metavar="RECORD", type=click.File("rb"))
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "log"]),
    default="text",
    help="text is for reading; log is the canonical log, whose SHA-256 is the digest.",
)
def command(file: BinaryIO, output: str) -> None:
    """Play a record again and show what happened, every card included.

    RECORD is the JSON of a record or of a GetRecord reply; - is standard input. An altered one is refused.
    """
    record, referee = read_verified(file)
    if output == "log":
        click.echo("\n".join(record.log))
        return
    # Only `name` is known to be free of control characters.
    game, names = (
        record.header.setup.game,
        [seat.name or ascii(seat.house_bot)[1:-1] for seat in referee.seats],
    )
    click.echo(f"{game.name}: " + ", ".join(f"seat {seat} {name}".strip() for seat, name in enumerate(names)))
    if game is CLASH and not record.result.abort_cause:
        click.echo(battle_text(referee.events, names))
    else:
        click.echo("\n".join(_annotated_log(referee)))
    click.echo(f"Result: {outcome_of(referee)}")


def _annotated_log(referee: Referee) -> list[str]:
    """The log, with the expiries and forfeits that explain it."""
    lines = []
    for event in referee.events:
        if isinstance(event, TimedOut):
            lines.append(f"(seat {event.seat} ran out of time)")
        elif isinstance(event, Departure):
            lines.append(f"(seat {event.seat} left: {event.cause})")
        lines += event.lines()
    return lines
