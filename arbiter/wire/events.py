"""The events of the match around the game, on the wire; and any event, back from it."""

from arbiter.core.game import Event
from arbiter.match import events
from arbiter.v1 import match_pb2
from arbiter.wire.codecs import CODECS_BY_FIELD
from arbiter.wire.values import ABORT_CAUSES, LEAVE_CAUSES, read_abort_cause, read_departure


def pack_match_event(event: events.MatchEvent) -> bytes:
    """An Event with only its kind set."""
    out = match_pb2.Event()
    match event:
        case events.SeatClaimed():
            out.seat_claimed.seat, out.seat_claimed.name = event.seat, event.name
        case events.SeatJoined():
            out.seat_joined.seat, out.seat_joined.brought_entropy = event.seat, event.brought_entropy
        case events.ActionSealed():
            out.action_sealed.seat = event.seat
        case events.TimedOut():
            out.timed_out.seat = event.seat
        case events.Departure():
            out.departure.seat, out.departure.cause = event.seat, LEAVE_CAUSES[event.cause]
        case events.ClockRestarted():
            out.clock_restarted.SetInParent()
        case events.Aborted():
            out.aborted.cause = ABORT_CAUSES[event.cause]
    return out.SerializeToString()


def read_event(message: match_pb2.Event) -> Event | None:
    """None for a kind of event that this version does not know."""
    kind = message.WhichOneof("kind")
    if kind in CODECS_BY_FIELD:
        return CODECS_BY_FIELD[kind].read_event(message)
    match kind:
        case "seat_claimed":
            return events.SeatClaimed(message.seat_claimed.seat, message.seat_claimed.name)
        case "seat_joined":
            return events.SeatJoined(message.seat_joined.seat, message.seat_joined.brought_entropy)
        case "action_sealed":
            return events.ActionSealed(message.action_sealed.seat)
        case "timed_out":
            return events.TimedOut(message.timed_out.seat)
        case "departure":
            return read_departure(message.departure)
        case "clock_restarted":
            return events.ClockRestarted()
        case "aborted":
            return events.Aborted(read_abort_cause(message.aborted.cause))
    return None
