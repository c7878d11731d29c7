import json
import random

import pytest
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from arbiter.core.refusal import Refusal
from arbiter.rpc.web import json_method
from arbiter.rpc.web.json_method import MAX_COMMAS_ON_THE_LOOP, JsonMethod, json_of
from arbiter.runtime.costs import slicing
from arbiter.v1.record_pb2 import Record
from tests.rpc.test_any_message import arbitrary
from tests.servers import METHODS


@pytest.fixture
def rests(monkeypatch):
    taken = []

    async def rest():
        taken.append(None)

    monkeypatch.setattr(slicing, "rest", rest)
    return taken


async def test_every_response_written_in_slices_is_what_protobuf_would_write(monkeypatch, rests):
    monkeypatch.setattr(json_method, "SLICE_BYTES", 40)
    for name, method in METHODS.items():
        message = arbitrary(GetMessageClass(method.output_type)(), random.Random(name), {})
        try:
            whole = json_format.MessageToDict(message)
        except (ValueError, json_format.Error):
            # Such as a time that no calendar has.
            continue
        assert json.loads(await json_of(message)) == whole
    assert rests


async def test_a_long_record_is_written_in_many_slices(rests):
    record = Record(inputs=[{"act": {"seat": 1, "decision": 7}}] * 5000, log=["seat 1 draws"] * 5000)
    assert json.loads(await json_of(record)) == json_format.MessageToDict(record)
    assert len(rests) > 30


async def test_a_long_request_is_parsed_by_a_worker_as_it_would_be_on_the_loop(server, monkeypatch):
    [method] = [one for one in server.api.dispatcher.methods if one.descriptor.name == "GetFaces"]
    read, cards = JsonMethod(method, server.replica.workers).read, [{"level": 2}] * 2 * MAX_COMMAS_ON_THE_LOOP
    monkeypatch.delattr(json_format, "Parse")
    assert await read(json.dumps({"cards": cards}).encode()) == method.request_class(cards=cards)
    with pytest.raises(Refusal, match='no field named "levle"'):
        await read(json.dumps({"cards": [*cards, {"levle": 2}]}).encode())
