"""The events of the match around the game, on the wire; and any event, back from it."""

from arbiter.core.game import Event
from arbiter.match import events
from arbiter.v1 import match_pb2
from arbiter.wire import alike
from arbiter.wire.codecs import CODECS_BY_FIELD
from arbiter.wire.values import read_abort_cause, read_departure


def pack_match_event(event: events.MatchEvent) -> bytes:
    """An Event with only its kind set."""
    out = match_pb2.Event()
    alike.write_kind(event, out)
    return out.SerializeToString()


def read_event(message: match_pb2.Event) -> Event | None:
    """None for a kind of event that this version does not know."""
    kind = message.WhichOneof("kind")
    if kind in CODECS_BY_FIELD:
        return CODECS_BY_FIELD[kind].read_event(message)
    if kind == "departure":
        return read_departure(message.departure)
    if kind == "aborted":
        return events.Aborted(read_abort_cause(message.aborted.cause))
    event: Event | None = alike.read_kind(events, message)
    return event
