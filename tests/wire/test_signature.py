import copy
import json
import random

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from arbiter.core.refusal import Refusal
from arbiter.core.signing import PublicKey
from arbiter.match.record import Altered
from arbiter.match.terms import canonical
from arbiter.v1.record_pb2 import Record
from arbiter.wire import signature
from arbiter.wire.record import message_from_json
from arbiter_client import ArbiterError, verify_record
from tests.cli.test_verify import played  # noqa: F401

CHANGES_TRIED = 150


def places(value, path=()):
    for step in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, step)
        yield from places(value[step], (*path, step))


def changes(holder, step):
    """The holder's new contents, with the value dropped, doubled, swapped or made a little different."""
    value = holder[step]
    if isinstance(holder, list):
        yield holder[:step] + holder[step + 1 :]
        yield holder[: step + 1] + holder[step:]
        yield [*holder[:step], *holder[step : step + 2][::-1], *holder[step + 2 :]]
    else:
        yield {key: holder[key] for key in holder if key != step}
    if isinstance(value, str):
        others = [value.swapcase(), value + " ", "1" + value[1:], value[:-1] + "0"]
    else:
        others = [not value] if isinstance(value, bool) else [value + 1] if isinstance(value, int) else []
    for other in others:
        changed = copy.copy(holder)
        changed[step] = other
        yield changed


def changed_records(record, path):
    if len(path) == 1:
        yield from changes(record, path[0])
        return
    for part in changed_records(record[path[0]], path[1:]):
        changed = copy.copy(record)
        changed[path[0]] = part
        yield changed


@pytest.mark.parametrize("which", ["table", "battle"])
def test_no_single_change_to_a_record_passes(played, which):  # noqa: F811
    """The signature alone must catch each one. The table's record is short enough to try every change."""
    record, key = getattr(played, which), PublicKey(played.key)
    every = [changed for path in places(record) for changed in changed_records(record, path)]
    if which == "battle":
        every = random.Random(1).sample(every, CHANGES_TRIED)
    added = {"rated": True}, {"strict": True}, {"entropySeats": [1]}, {"clock": {"decisionMs": 100}}
    signature.check_signature(message_from_json(json.dumps(record).encode()), key)
    assert len(every) >= CHANGES_TRIED
    for changed in *every, *[record | field for field in added]:
        if changed != record:
            with pytest.raises((Altered, Refusal)):
                signature.check_signature(message_from_json(json.dumps(changed).encode()), key)


def test_the_pieces_make_up_the_records_canonical_json(played, monkeypatch):  # noqa: F811
    monkeypatch.setattr(signature, "_ITEMS_A_PIECE", 2)
    for record in played.record, played.battle:
        message = ParseDict(record, Record())
        pieces = b"".join(signature.signed_pieces(message))
        message.ClearField("signature")
        assert pieces == canonical(MessageToDict(message)).encode()


def test_the_sdk_checks_a_record_against_a_key_and_what_a_seat_saved(played):  # noqa: F811
    message = ParseDict(played.record, Record())
    verify_record(message, played.key, commitment=played.commitment, entropy="a1" * 32)
    for key, saved, reason in [
        (played.key, {"entropy": "00"}, "NOT_VERIFIED"),
        (played.key, {"commitment": "00"}, "NOT_VERIFIED"),
        (played.commitment, {}, "NOT_VERIFIED"),
        ("", {}, "INVALID_REQUEST"),
    ]:
        with pytest.raises(ArbiterError) as raised:
            verify_record(message, key, **saved)
        assert raised.value.reason == reason
