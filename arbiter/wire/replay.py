"""A finished match on the wire, step by step and with every hand shown."""

from collections.abc import Iterator

from arbiter.core.game import SPECTATOR
from arbiter.match.record import Record
from arbiter.match.referee import Referee
from arbiter.match.replay import steps
from arbiter.v1.record_pb2 import ReplayStep
from arbiter.wire.codecs import CODECS
from arbiter.wire.viewpoint import pack_event, pack_view


def replay_steps(record: Record | Referee) -> Iterator[ReplayStep]:
    """They hold only views and events, so a forfeit's note is never among them."""
    codec, actor = CODECS[record.header.setup.game.name], SPECTATOR
    for referee, events in steps(record):
        step, latest = ReplayStep(), len(referee.events)
        # The seat that acted is the one that saw any card drawn.
        for revision in range(latest - len(events) + 1, latest + 1):
            step.events.add().MergeFromString(pack_event(referee, codec, actor, revision))
        for seat in range(len(referee.seats)):
            step.views.add().MergeFromString(pack_view(referee, codec, seat, 0))
        actor = referee.to_act[0] if referee.to_act else SPECTATOR
        yield step
