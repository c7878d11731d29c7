"""Small values that several messages share: clocks, states, causes and results."""

from typing import Any, Final

from arbiter.match.events import Departure
from arbiter.match.header import Clock
from arbiter.match.inputs import AbortCause, LeaveCause
from arbiter.match.outcome import MatchState, Result
from arbiter.v1 import match_pb2
from arbiter.wire.alike import numbers_of

STATES: Final = numbers_of(MatchState, match_pb2.MatchState.DESCRIPTOR)
LEAVE_CAUSES: Final = numbers_of(LeaveCause, match_pb2.LeaveCause.DESCRIPTOR)
ABORT_CAUSES: Final = numbers_of(AbortCause, match_pb2.AbortCause.DESCRIPTOR)
STATE_OF: Final = {number: state for state, number in STATES.items()}
LEAVE_CAUSE_OF: Final = {number: cause for cause, number in LEAVE_CAUSES.items()}
ABORT_CAUSE_OF: Final = {number: cause for cause, number in ABORT_CAUSES.items()}


def read_clock(holder: Any) -> Clock | None:
    """The `clock` field of any message that has one."""
    return Clock(holder.clock.decision_ms, holder.clock.reserve_ms) if holder.HasField("clock") else None


def write_clock(clock: Clock | None, holder: Any) -> None:
    if clock is not None:
        holder.clock.decision_ms, holder.clock.reserve_ms = clock.decision_ms, clock.reserve_ms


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
