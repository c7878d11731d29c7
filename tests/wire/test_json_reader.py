import pytest
from google.protobuf import json_format

from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter.v1.match_service_pb2 import CreateMatchRequest
from arbiter.wire.json_reader import read_plain


@pytest.mark.parametrize(
    "text",
    [
        b"{}",
        b'{"follow": true, "batchId": 7}',
        b'{"actions": [{"matchId": "m", "seat": 0, "decision": 3, "action": {"move": "MOVE_DRAW"}}]}',
        b'{"actions": [{"action": {"move": 5}}, {"action": {"deck": {}}}]}',
    ],
)
def test_a_plain_request_reads_as_protobuf_reads_it(text):
    assert read_plain(text, PlayRequest) == json_format.Parse(text, PlayRequest())


@pytest.mark.parametrize(
    "text",
    [
        b'{"colorClash": {}, "clash": {}}',
        b'{"seed": "a", "seed": "b"}',
        b'{"seats": {}}',
        b'{"seats": [null]}',
        b'{"seats": [[]]}',
        b'{"clock": [{}]}',
        b'{"clock": {"decisionMs": -1}}',
        b'{"clock": {"decisionMs": true}}',
        b'{"clock": {"decisionMs": "5"}}',
        b'{"clash": {"collapse": "SOON"}}',
        b'{"waitForJoins": 1}',
        b'{"wait_for_joins": true}',
        b'{"labels": {"a": "b"}}',
        b'{"seed": "\xff"}',
        b'{"unknown": 1}',
        b"{",
    ],
)
def test_anything_wrong_or_unusual_is_left_to_protobuf(text):
    assert read_plain(text, CreateMatchRequest) is None
