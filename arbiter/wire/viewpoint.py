"""What one viewer may know of a match, as protobuf bytes. Every view and event that is sent is made here."""

from typing import Final

from librt.strings import BytesWriter

from arbiter.core.game import SPECTATOR, PublicEvent
from arbiter.match.events import MatchEvent
from arbiter.match.referee import Referee
from arbiter.v1 import bot_service_pb2, match_pb2
from arbiter.wire import alike
from arbiter.wire.codec import Codec
from arbiter.wire.events import pack_match_event
from arbiter.wire.packing import put_number, put_sized
from arbiter.wire.values import STATES

_EVENT_REVISION: Final[int] = match_pb2.Event.REVISION_FIELD_NUMBER

_REVISION: Final[int] = match_pb2.MatchView.REVISION_FIELD_NUMBER
_DECISION: Final[int] = match_pb2.MatchView.DECISION_FIELD_NUMBER
_TO_ACT: Final[int] = match_pb2.MatchView.TO_ACT_FIELD_NUMBER
_SEAT: Final[int] = match_pb2.MatchView.SEAT_FIELD_NUMBER
_TIME_LEFT: Final[int] = match_pb2.MatchView.TIME_LEFT_FIELD_NUMBER
_STAND_IN_SEATS: Final[int] = match_pb2.MatchView.STAND_IN_SEATS_FIELD_NUMBER
_LIVE: Final[bytes] = match_pb2.MatchView(state=match_pb2.MATCH_STATE_LIVE).SerializeToString()

_DECISION_MS: Final[int] = match_pb2.TimeLeft.DECISION_MS_FIELD_NUMBER
_RESERVE_MS: Final[int] = match_pb2.TimeLeft.RESERVE_MS_FIELD_NUMBER

_PROMPT_MATCH_ID: Final[int] = bot_service_pb2.Prompt.MATCH_ID_FIELD_NUMBER
_PROMPT_VIEW: Final[int] = bot_service_pb2.Prompt.VIEW_FIELD_NUMBER
_PROMPT_EVENTS: Final[int] = bot_service_pb2.Prompt.EVENTS_FIELD_NUMBER
_PROMPT_SEAT: Final[int] = bot_service_pb2.Prompt.SEAT_FIELD_NUMBER


def pack_event(referee: Referee, codec: Codec, seat: int, revision: int) -> bytes:
    """An Event, as `seat` may know it."""
    whole, out = referee.events[revision - 1], BytesWriter()
    put_number(out, _EVENT_REVISION, revision)
    if isinstance(whole, PublicEvent):
        out.write(codec.pack_event(whole))
    elif isinstance(whole, MatchEvent):
        out.write(pack_match_event(whole))
    else:
        out.write(codec.pack_event(whole.seen_by(seat)))
    return out.getvalue()


def pack_view(referee: Referee, codec: Codec, seat: int, elapsed_ms: int) -> bytes:
    """A MatchView. `elapsed_ms` is how long the decision has been open, and matters only with a clock."""
    out = BytesWriter()
    put_number(out, _REVISION, len(referee.events))
    put_number(out, _DECISION, referee.decision)
    if seat != SPECTATOR:
        put_number(out, _SEAT, seat)
    if referee.position is not None:
        out.write(codec.pack_view(referee.position.view(seat)))
    if referee.to_act:
        out.write(_LIVE)
        for owing in referee.to_act:
            put_number(out, _TO_ACT, owing)
        if seat in referee.sealed:
            out.write(_pack_sealed_action(referee, codec, seat))
        if referee.stood_in:
            for absent in sorted(referee.stood_in):
                put_number(out, _STAND_IN_SEATS, absent)
        if referee.decision_ms:
            for timed in range(len(referee.seats)):
                put_sized(out, _TIME_LEFT, _pack_time_left(referee, timed, elapsed_ms))
    else:
        out.write(_pack_not_live(referee))
    return out.getvalue()


def pack_prompt(
    match_id: str, referee: Referee, codec: Codec, seat: int, after: int, until: int, elapsed_ms: int
) -> bytes:
    """A Prompt with the revisions above `after`, up to `until`, and the view if they are the latest."""
    out = BytesWriter()
    put_sized(out, _PROMPT_MATCH_ID, match_id.encode())
    put_number(out, _PROMPT_SEAT, seat)
    for revision in range(after + 1, until + 1):
        put_sized(out, _PROMPT_EVENTS, pack_event(referee, codec, seat, revision))
    if until == len(referee.events):
        put_sized(out, _PROMPT_VIEW, pack_view(referee, codec, seat, elapsed_ms))
    return out.getvalue()


def _pack_time_left(referee: Referee, seat: int, elapsed_ms: int) -> bytes:
    running = seat in referee.to_act and not referee.house_bot_at(seat)
    left_ms = referee.decision_ms - (elapsed_ms if running else 0)
    out = BytesWriter()
    put_number(out, _DECISION_MS, max(0, left_ms))
    put_number(out, _RESERVE_MS, max(0, referee.reserves_ms[seat] + min(0, left_ms)))
    return out.getvalue()


def _pack_sealed_action(referee: Referee, codec: Codec, seat: int) -> bytes:
    out = match_pb2.MatchView()
    codec.write_action(referee.sealed[seat], out.sealed_action)
    return out.SerializeToString()


def _pack_not_live(referee: Referee) -> bytes:
    out = match_pb2.MatchView(state=STATES[referee.state])
    if referee.result is None:
        out.awaited_seats.extend(referee.awaited())
    else:
        alike.write(referee.result, out.result)
    return out.SerializeToString()
