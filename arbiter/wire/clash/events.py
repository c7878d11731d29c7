"""Clash's events to and from protobuf."""

from typing import Final

from arbiter.games.clash.combat import events
from arbiter.games.clash.combat.links import effect_of
from arbiter.v1 import clash_pb2
from arbiter.wire import alike

SIDE_NUMBERS: Final = {None: clash_pb2.SIDE_UNSPECIFIED, 0: clash_pb2.SIDE_A, 1: clash_pb2.SIDE_B}


def write_event(event: events.ClashEvent, out: clash_pb2.ClashEvent) -> None:
    alike.write_kind(event, out)
    if isinstance(event, events.LinkChanged):
        out.link_changed.link.effect = effect_of(event.link)
    elif isinstance(event, events.Collapse):
        for link, written in zip(event.links, out.collapse.links, strict=True):
            written.effect = effect_of(link)
