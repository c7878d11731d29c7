"""Reads the record that a command is given."""

from typing import BinaryIO

import click

from arbiter.core.refusal import Refusal
from arbiter.match.record import Altered, Record, verify
from arbiter.match.referee import Referee
from arbiter.wire.record import MAX_RECORD_BYTES, record_from_json


def read_verified(
    file: BinaryIO, commitment: str | None = None, entropy: bytes | None = None
) -> tuple[Record, Referee]:
    name = getattr(file, "name", "<stdin>")
    try:
        record = record_from_json(file.read(MAX_RECORD_BYTES + 1))
        return record, verify(record, commitment, entropy)
    except Refusal as refusal:
        raise click.ClickException(f"{name}: {refusal}") from None
    except Altered as altered:
        raise click.ClickException(f"{name} does not verify: {altered}") from None


def ending_of(referee: Referee) -> str:
    result = referee.result
    assert result is not None
    if result.abort_cause:
        return f"aborted ({result.abort_cause})"
    if result.winner is None:
        return "a draw"
    name = referee.seats[result.winner].name
    return f"seat {result.winner}{f' ({name})' if name else ''} won"
