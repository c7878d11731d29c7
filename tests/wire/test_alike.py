import dataclasses

import pytest

from arbiter.games.clash.combat import events as clash_events
from arbiter.games.color_clash import events as color_clash_events
from arbiter.match import events, inputs
from arbiter.v1 import clash_pb2, color_clash_pb2, match_pb2, record_pb2
from arbiter.wire import alike


@pytest.mark.parametrize(
    ("module", "message", "others"),
    [
        (clash_events, clash_pb2.ClashEvent, ()),
        (color_clash_events, color_clash_pb2.ColorClashEvent, ()),
        (events, match_pb2.Event, ("color_clash", "clash")),
        (inputs, record_pb2.Input, ("act",)),
    ],
)
def test_every_field_of_an_event_or_input_has_its_like_on_the_wire(module, message, others):
    for field in message.DESCRIPTOR.oneofs_by_name["kind"].fields:
        if field.name not in others:
            kind = getattr(module, field.name.title().replace("_", ""))
            assert {each.name for each in dataclasses.fields(kind)} == set(field.message_type.fields_by_name)


def test_enums_go_by_name_sides_by_number_and_none_is_unset():
    drawn, won = clash_pb2.ClashEvent(), clash_pb2.ClashEvent()
    alike.write_kind(clash_events.End(None, clash_events.EndCause.LIMIT), drawn)
    alike.write_kind(clash_events.End(0, clash_events.EndCause.FORFEIT), won)
    assert (drawn.end.winner, drawn.end.cause) == (clash_pb2.SIDE_UNSPECIFIED, drawn.END_CAUSE_LIMIT)
    assert (won.end.winner, won.end.cause) == (clash_pb2.SIDE_A, won.END_CAUSE_FORFEIT)
    assert [alike.read_kind(clash_events, message).winner for message in (drawn, won)] == [None, 0]
