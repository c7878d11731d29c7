"""`arbiter verify`, for a program."""

from arbiter.core.errors import ArbiterError, refused
from arbiter.core.refusal import Refusal
from arbiter.core.signing import PublicKey
from arbiter.match.record import Altered, verify
from arbiter.v1.record_pb2 import Record
from arbiter.wire.alike import read_hex
from arbiter.wire.record import read_record
from arbiter.wire.signature import check_signature


def verify_record(record: Record, public_key: str, *, commitment: str = "", entropy: str = "") -> None:
    """Raises an ArbiterError, with the reason NOT_VERIFIED, unless the key signed this very record.

    `commitment` and `entropy` are those of a SeatResult, and show that nobody picked the deal.
    """
    try:
        key, saved = PublicKey(public_key), read_hex(entropy, "entropy")
    except Refusal as refusal:
        raise refused(refusal) from None
    try:
        verify(read_record(record), commitment or None, saved or None)
        check_signature(record, key)
    except (Altered, Refusal) as fault:
        raise ArbiterError("DATA_LOSS", "NOT_VERIFIED", f"the record does not verify: {fault}") from None
