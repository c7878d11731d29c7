import pytest
from librt.strings import BytesWriter

from arbiter.v1.color_clash_pb2 import ColorClashView
from arbiter.v1.match_pb2 import MatchView, Seat
from arbiter.wire.packing import put_number, put_sized, put_small_numbers


def packed(put, field, value):
    out = BytesWriter()
    put(out, field, value)
    return out.getvalue()


@pytest.mark.parametrize("value", [1, 127, 128, 255, 256, 16_383, 16_384, 86_400_000, 2**32 - 1])
def test_a_number_is_packed_as_protobuf_packs_it(value):
    assert (
        packed(put_number, MatchView.DECISION_FIELD_NUMBER, value)
        == MatchView(decision=value).SerializeToString()
    )


@pytest.mark.parametrize("size", [1, 127, 128, 16_384])
def test_a_sized_field_is_packed_as_protobuf_packs_it(size):
    assert packed(put_sized, Seat.NAME_FIELD_NUMBER, b"x" * size) == Seat(name="x" * size).SerializeToString()


@pytest.mark.parametrize("values", [[], [0], [127] * 200])
def test_small_numbers_are_packed_as_protobuf_packs_them(values):
    field = ColorClashView.LEFT_SEATS_FIELD_NUMBER
    assert packed(put_small_numbers, field, values) == ColorClashView(left_seats=values).SerializeToString()
