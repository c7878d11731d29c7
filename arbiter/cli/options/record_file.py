"""Reads the record that a command is given."""

from typing import BinaryIO

import click

from arbiter.core.refusal import Refusal
from arbiter.core.signing import PublicKey
from arbiter.match.record import Altered, Record, verify
from arbiter.match.referee import Referee
from arbiter.v1 import record_pb2
from arbiter.wire.record import MAX_RECORD_BYTES, message_from_json, read_record
from arbiter.wire.signature import check_signature


def read_verified(
    file: BinaryIO, key: PublicKey | None = None, commitment: str | None = None, entropy: bytes | None = None
) -> tuple[record_pb2.Record, Record, Referee]:
    """With no key, it checks only the rules."""
    name = getattr(file, "name", "<stdin>")
    try:
        message = message_from_json(file.read(MAX_RECORD_BYTES + 1))
        record = read_record(message)
        # First, since it can name what was altered.
        referee = verify(record, commitment, entropy)
        if key:
            check_signature(message, key)
    except Refusal as refusal:
        raise click.ClickException(f"{name}: {refusal}") from None
    except Altered as altered:
        raise click.ClickException(f"{name} does not verify: {altered}") from None
    return message, record, referee


def ending_of(referee: Referee, named: bool = True) -> str:
    result = referee.result
    assert result is not None
    if result.abort_cause:
        return f"aborted ({result.abort_cause})"
    if result.winner is None:
        return "a draw"
    name = named and referee.seats[result.winner].name
    return f"seat {result.winner}{f' ({name})' if name else ''} won"
