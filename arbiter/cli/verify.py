"""`arbiter verify`."""

from typing import BinaryIO

import click

from arbiter.cli.options.record_file import ending_of, read_verified
from arbiter.wire.values import read_hex


@click.command("verify")
@click.argument("file", metavar="RECORD", type=click.File("rb"))
@click.option("--commitment", metavar="HEX", help="The commitment that you saved before the deal.")
@click.option("--entropy", metavar="HEX", help="The entropy that you joined with.")
def command(file: BinaryIO, commitment: str | None, entropy: str | None) -> None:
    """Check a record offline, by replaying it.

    RECORD is the JSON of a record or of a GetRecord response; - is standard input. The command checks the
    commitment, log, digest and result. If one was altered, it names the first and exits with status 1.
    """
    if entropy is not None and not entropy.strip():
        raise click.BadParameter("it is empty", param_hint="--entropy")
    saved = None if entropy is None else read_hex(entropy.strip(), "--entropy")
    record, referee = read_verified(file, commitment and commitment.strip().lower(), saved)
    header = record.header
    if header.chosen_seed:
        seed = "chosen by the match's creator, who could know every card"
    elif record.entropy_seats:
        seed = (
            f"from the arbiter's secret and the entropy of seats {', '.join(map(str, record.entropy_seats))}"
        )
    else:
        seed = "from the arbiter's secret alone"
    click.echo(f"Verified: {header.setup.game.name} match {header.match_id!a}, {ending_of(referee)}")
    click.echo(f"  digest      {record.digest}")
    click.echo(f"  commitment  {record.commitment}{' (as you saved it)' if commitment else ''}")
    click.echo(f"  seed        {seed}{', yours among them' if saved else ''}")
