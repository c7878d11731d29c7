"""A match's timeline on the wire: its inputs, each with its time."""

from dataclasses import replace
from typing import Final

from arbiter.match.act import Act
from arbiter.match.events import Departure
from arbiter.match.inputs import Claim, Input, Join, Leave, Timeout
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.v1 import match_service_pb2 as pb
from arbiter.v1 import record_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS
from arbiter.wire.record import write_input
from arbiter.wire.values import LEAVE_CAUSES

_SLICE_INPUTS: Final = 500


async def write_entries(match: LiveMatch, times_ms: list[int], out: pb.GetTimelineResponse) -> None:
    """It follows `out.secrets_hidden`."""
    referee, codec = match.referee, CODECS[match.game_name]
    write = _write_without_secrets if out.secrets_hidden else write_input
    async for indexes in slices(range(len(times_ms)), _SLICE_INPUTS):
        for index in indexes:
            entry, written = referee.inputs[index], out.entries.add()
            written.time.FromMilliseconds(times_ms[index])
            # The match's seats have the names, less that of any player who has been deleted.
            write(replace(entry, name="") if isinstance(entry, Claim) else entry, codec, written.input)
            if isinstance(entry, Timeout):
                for event in referee.events[slice(*match.revisions_of(index))]:
                    if isinstance(event, Departure):
                        written.departures.add(seat=event.seat, cause=LEAVE_CAUSES[event.cause])


def _write_without_secrets(entry: Input, codec: Codec, out: record_pb2.Input) -> None:
    match entry:
        case Act():
            out.act.seat, out.act.decision, out.act.charged_ms = entry.seat, entry.decision, entry.charged_ms
            out.act.by_stand_in = entry.by_stand_in
        case Join():
            write_input(Join(entry.seat, b""), codec, out)
        case Leave():
            write_input(Leave(entry.seat, entry.cause), codec, out)
        case _:
            write_input(entry, codec, out)
