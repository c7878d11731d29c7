import json

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2
from google.protobuf.json_format import MessageToDict

from arbiter.core.refusal import Refusal
from arbiter.match.referee import Referee
from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.color_clash_pb2 import MOVE_DRAW
from arbiter.wire.codecs import CODECS
from arbiter.wire.json_writer import JsonWriter
from arbiter.wire.lines import prompt_line, read_action_line
from arbiter.wire.viewpoint import pack_prompt
from tests.records import played


def protobufs_json(prompt):
    return MessageToDict(prompt, always_print_fields_with_no_presence=True)


@pytest.mark.parametrize("game", CODECS)
def test_a_prompts_line_is_protobufs_own_json_with_zeros_written_out(game):
    record = played(game)
    referee, told = Referee(record.header), 0
    for entry in [*record.inputs, None]:
        packed = pack_prompt("id", referee, CODECS[game], 0, told, len(referee.events), 0)
        prompt, told = Prompt.FromString(packed), len(referee.events)
        line = prompt_line(packed)
        assert (
            json.loads(line) == protobufs_json(prompt) == json.loads(prompt_line(prompt.SerializeToString()))
        )
        assert line.index(b"\n") == len(line) - 1
        referee.play([entry] if entry else [])


def test_odd_text_extreme_numbers_and_a_newer_servers_values_are_written_as_protobuf_does():
    view = {"state": 99, "revision": 2**32 - 1, "to_act": [0, 300]}
    prompt = Prompt(match_id='"\n\N{SNOWMAN}', view=view, events=[{"clash": {"hit": {"affinity_bonus": -1}}}])
    line = prompt_line(prompt.SerializeToString())
    assert json.loads(line) == protobufs_json(prompt) and line.isascii()


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[(kind, -(2**31)) for kind in ("INT32", "INT64", "SINT32", "SINT64", "SFIXED32", "SFIXED64")],
        *[(kind, 2**32 - 1) for kind in ("UINT32", "UINT64", "FIXED32", "FIXED64")],
        *[("FLOAT", 0.1), ("DOUBLE", float("inf")), ("BYTES", b"\xff"), ("MESSAGE", {"seconds": 5})],
    ],
)
def test_a_field_of_any_type_is_written_as_protobuf_does(kind, value):
    field = {"name": "value", "number": 1, "type": f"TYPE_{kind}"}
    if kind == "MESSAGE":
        field["type_name"] = ".google.protobuf.Timestamp"
    holder = {"name": "inner", "number": 1, "type_name": "Inner"}
    types = [{"name": "Inner", "field": [field]}, {"name": "Outer", "field": [holder]}]
    pool, times = descriptor_pool.DescriptorPool(), timestamp_pb2.DESCRIPTOR
    pool.AddSerializedFile(times.serialized_pb)
    pool.Add(
        descriptor_pb2.FileDescriptorProto(
            name="new", syntax="proto3", dependency=[times.name], message_type=types
        )
    )
    outer = message_factory.GetMessageClass(pool.FindMessageTypeByName("Outer"))
    for message in outer(inner={"value": value}), outer(inner={}):
        assert json.loads(
            JsonWriter(outer.DESCRIPTOR, True).write(message.SerializeToString())
        ) == protobufs_json(message)


def test_the_matchs_labels_and_times_are_written_as_protobuf_does():
    prompt = Prompt(match={"labels": {"a": "b"}, "create_time": {"seconds": 5}})
    assert json.loads(prompt_line(prompt.SerializeToString())) == protobufs_json(prompt)


@pytest.mark.parametrize(
    "line", [b"MOVE_DRAW", b" MOVE_DRAW\r", b'"MOVE_DRAW"', b'{"move": "MOVE_DRAW"}', b'{"move":65}']
)
def test_a_move_is_read_by_name_or_as_json(line):
    assert read_action_line(line).move == MOVE_DRAW


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"65",
        b"\xff",
        b'{"move": "\xff"}',
        b'{"mvoe": 1}',
        b'{"\\ud800": 1}',
        b'{"deck":' * 7000,
        b'{"move": 1e999}',
    ],
    ids=lambda line: repr(line[:20]),
)
def test_any_other_line_is_refused(line):
    with pytest.raises(Refusal):
        read_action_line(line)
