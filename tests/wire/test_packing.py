import pytest

from arbiter.v1.match_pb2 import MatchView, Seat
from arbiter.wire.packing import pack_number, pack_sized


@pytest.mark.parametrize("value", [1, 127, 128, 255, 256, 16_383, 16_384, 86_400_000, 2**32 - 1])
def test_a_number_is_packed_as_protobuf_packs_it(value):
    assert (
        pack_number(MatchView.DECISION_FIELD_NUMBER, value) == MatchView(decision=value).SerializeToString()
    )


@pytest.mark.parametrize("size", [1, 127, 128, 16_384])
def test_a_sized_field_is_packed_as_protobuf_packs_it(size):
    assert pack_sized(Seat.NAME_FIELD_NUMBER, b"x" * size) == Seat(name="x" * size).SerializeToString()
