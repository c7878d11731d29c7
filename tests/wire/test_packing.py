import pytest
from google.protobuf.wrappers_pb2 import Int64Value
from librt.strings import BytesWriter

from arbiter.wire.packing import put_number


@pytest.mark.parametrize("value", [0, 127, 128, 2**63 - 1, -1, -(2**63)])
def test_a_number_is_packed_as_protobuf_reads_it(value):
    put_number(out := BytesWriter(), Int64Value.VALUE_FIELD_NUMBER, value)
    assert Int64Value.FromString(out.getvalue()).value == value
