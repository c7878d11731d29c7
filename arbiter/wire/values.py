"""Small values that several messages share: seats, clocks, states, causes and results."""

import re
from collections.abc import Iterable
from typing import Any, Final

from arbiter.core.refusal import General, Refusal
from arbiter.match.events import Departure
from arbiter.match.header import Clock, Seat
from arbiter.match.inputs import AbortCause, LeaveCause
from arbiter.match.outcome import MatchState, Result
from arbiter.v1 import match_pb2

STATES: Final = {state: match_pb2.MatchState.Value(f"MATCH_STATE_{state.name}") for state in MatchState}
LEAVE_CAUSES: Final = {cause: match_pb2.LeaveCause.Value(f"LEAVE_CAUSE_{cause.name}") for cause in LeaveCause}
ABORT_CAUSES: Final = {cause: match_pb2.AbortCause.Value(f"ABORT_CAUSE_{cause.name}") for cause in AbortCause}
STATE_OF: Final = {number: state for state, number in STATES.items()}
LEAVE_CAUSE_OF: Final = {number: cause for cause, number in LEAVE_CAUSES.items()}
ABORT_CAUSE_OF: Final = {number: cause for cause, number in ABORT_CAUSES.items()}

_is_hex: Final = re.compile(r"(?:[0-9a-fA-F]{2})*").fullmatch


def read_hex(text: str, field: str) -> bytes:
    if not _is_hex(text):
        raise Refusal(General.INVALID_REQUEST, f"{field} must be pairs of hexadecimal digits")
    return bytes.fromhex(text)


def read_seats(seats: Iterable[match_pb2.Seat]) -> tuple[Seat, ...]:
    return tuple([Seat(seat.name, seat.house_bot, seat.player_id, seat.invited) for seat in seats])


def write_seats(seats: Iterable[Seat], out: Any) -> None:
    for seat in seats:
        out.add(name=seat.name, house_bot=seat.house_bot, player_id=seat.player_id, invited=seat.invited)


def read_clock(holder: Any) -> Clock | None:
    """The `clock` field of any message that has one."""
    return Clock(holder.clock.decision_ms, holder.clock.reserve_ms) if holder.HasField("clock") else None


def write_clock(clock: Clock | None, holder: Any) -> None:
    if clock is not None:
        holder.clock.decision_ms, holder.clock.reserve_ms = clock.decision_ms, clock.reserve_ms


def write_result(result: Result, out: match_pb2.Result) -> None:
    out.SetInParent()
    if result.winner is not None:
        out.winner = result.winner
    for departure in result.departures:
        out.departures.add(seat=departure.seat, cause=LEAVE_CAUSES[departure.cause])
    if result.abort_cause:
        out.abort_cause = ABORT_CAUSES[result.abort_cause]


def read_result(message: match_pb2.Result) -> Result:
    """A cause that this version does not know reads as a resignation, or as an operator's abort."""
    return Result(
        message.winner if message.HasField("winner") else None,
        tuple([read_departure(departure) for departure in message.departures]),
        read_abort_cause(message.abort_cause) if message.abort_cause else None,
    )


def read_departure(message: match_pb2.Departure) -> Departure:
    return Departure(message.seat, LEAVE_CAUSE_OF.get(message.cause, LeaveCause.RESIGNED))


def read_abort_cause(number: match_pb2.AbortCause.ValueType) -> AbortCause:
    return ABORT_CAUSE_OF.get(number, AbortCause.OPERATOR)
