"""`arbiter verify`."""

from typing import BinaryIO, Final

import click
from click.core import ParameterSource

from arbiter.cli.options.record_file import ending_of, read_verified
from arbiter.core.signing import PublicKey
from arbiter.match.act import Act
from arbiter.match.record import Record
from arbiter.match.referee import Referee
from arbiter.wire.alike import read_hex

_NO_KEY: Final = (
    "nothing is verified without --public-key, since anyone can write a record that obeys the rules.\n"
    "Get the key from whoever ran the match, not from whoever sent you the record. `arbiter keys public`\n"
    "asks a server, and a tournament's or a ladder's results show theirs.\n"
    "To check only the rules, as for a record with no signature, give --rules-only."
)


@click.command("verify")
@click.argument("file", metavar="RECORD", type=click.File("rb"))
@click.option(
    "--public-key",
    metavar="KEY",
    envvar="ARBITER_PUBLIC_KEY",
    show_envvar=True,
    help="The key of the server, tournament or ladder that you trust.",
)
@click.option("--rules-only", is_flag=True, help="Check no signature, and so nothing about who played.")
@click.option("--commitment", metavar="HEX", help="The commitment that you saved before the deal.")
@click.option("--entropy", metavar="HEX", help="The entropy that you joined with.")
def command(
    file: BinaryIO, public_key: str | None, rules_only: bool, commitment: str | None, entropy: str | None
) -> None:
    """Check a record offline: its signature, and every move.

    RECORD is the JSON of a record or of a GetRecord response; - is standard input. If anything in it was
    altered, or the key did not sign it, the command says so and exits with status 1.
    """
    key = _trusted_key(public_key, rules_only)
    if entropy is not None and not entropy.strip():
        raise click.BadParameter("it is empty", param_hint="--entropy")
    saved = None if entropy is None else read_hex(entropy.strip(), "--entropy")
    message, record, referee = read_verified(file, key, commitment and commitment.strip().lower(), saved)
    match = f"{record.header.setup.game.name} match {record.header.match_id!a}"
    facts = {}
    if key:
        click.echo(f"Verified: {match}, {ending_of(referee)}")
        facts["signed by"] = key.text
        facts |= {f"seat {number}": _who(referee, number) for number in range(len(referee.seats))}
        if message.HasField("end_time"):
            facts["ended"] = f"{message.end_time.ToJsonString()}, {'rated' if message.rated else 'unrated'}"
    elif rules_only:
        click.echo(f"Obeys the rules: {match}, {ending_of(referee, named=False)}")
        facts["not checked"] = "who played, and whether these moves were really made"
    else:
        raise click.ClickException(_NO_KEY)
    facts["digest"] = record.digest
    facts["commitment"] = f"{record.commitment}{' (as you saved it)' if commitment else ''}"
    facts["seed"] = f"{_source_of_seed(record)}{', yours among them' if saved else ''}"
    for name, fact in facts.items():
        click.echo(f"  {name:<11} {fact}")


def _trusted_key(text: str | None, rules_only: bool) -> PublicKey | None:
    if not rules_only:
        return None if text is None else PublicKey(text)
    if click.get_current_context().get_parameter_source("public_key") is ParameterSource.COMMANDLINE:
        raise click.UsageError("give --public-key or --rules-only, not both")
    return None


def _who(referee: Referee, number: int) -> str:
    seat = referee.seats[number]
    moves = sum(isinstance(act, Act) and act.by_stand_in and act.seat == number for act in referee.inputs)
    facts = [
        repr(seat.name) if seat.name else "no name",
        seat.house_bot and f"house bot {seat.house_bot!a}",
        seat.player_id and f"player {seat.player_id!a}",
        seat.fixed_action and "fixed deck",
        moves and f"{moves} of its moves by the stand-in {referee.header.stand_in!a}",
    ]
    return ", ".join(str(fact) for fact in facts if fact)


def _source_of_seed(record: Record) -> str:
    if record.header.chosen_seed:
        return "chosen by the match's creator, who could know every card"
    if record.entropy_seats:
        return (
            f"from the arbiter's secret and the entropy of seats {', '.join(map(str, record.entropy_seats))}"
        )
    return "from the arbiter's secret alone"
