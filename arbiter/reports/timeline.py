"""A match's timeline as text: when each of its inputs was stored."""

from collections.abc import Iterable
from datetime import UTC
from typing import Any

from arbiter.text.terminal import escaped
from arbiter.v1 import match_pb2, match_service_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import codec_of


def timeline_text(timeline: match_service_pb2.GetTimelineResponse) -> str:
    return "\n".join(map(escaped, _lines(timeline)))


def _lines(timeline: match_service_pb2.GetTimelineResponse) -> Iterable[str]:
    match, codec = timeline.match, codec_of(timeline.match)
    yield f"Match {match.id}: {codec.game.name}, {_word(match_pb2.MatchState, match.state)}"
    for number, seat in enumerate(match.seats):
        holder = f"house bot {seat.house_bot}" if seat.house_bot else f"player {seat.player_id or 'none'}"
        holder += ", fixed deck" if seat.HasField("fixed_deck") else ""
        yield f"  seat {number}: {holder}" + (f", {seat.name!r}" if seat.name else "")
    before = match.create_time
    yield f"{_time(before)}  {'':>11}  created"
    for entry in timeline.entries:
        gap = (entry.time.ToMilliseconds() - before.ToMilliseconds()) / 1000
        left = [f"seat {one.seat} left: {_word(match_pb2.LeaveCause, one.cause)}" for one in entry.departures]
        yield f"{_time(entry.time)}  {gap:>+10.3f}s  " + "; ".join([_said(entry.input, codec), *left])
        before = entry.time
    if match.result.HasField("winner"):
        yield f"Seat {match.result.winner} won."
    if timeline.secrets_hidden:
        yield "Actions, entropy and notes are hidden until the match, and any other with its seed, is over."


def _said(entry: Any, codec: Codec) -> str:
    kind = entry.WhichOneof("kind")
    one: Any = kind and getattr(entry, kind)
    match kind:
        case "act":
            who = f"seat {one.seat}" + ("'s stand-in" if one.by_stand_in else "")
            said = f"{who} answered decision {one.decision}"
            if one.charged_ms:
                said += f" in {one.charged_ms} ms"
            if one.HasField("action"):
                said += f": {codec.game.dump_action(codec.read_action(one.action))}"
            return said
        case "claim":
            return f"seat {one.seat} accepted its invitation"
        case "join":
            return f"seat {one.seat} joined" + (one.entropy and f" with the entropy {one.entropy}")
        case "timeout":
            return f"seat {' and seat '.join(map(str, one.seats))} timed out on decision {one.decision}"
        case "leave":
            return f"seat {one.seat} left: {_word(match_pb2.LeaveCause, one.cause)}" + (
                one.note and f", {one.note!r}"
            )
        case "restart_clock":
            return f"the arbiter was away, so the clock of decision {one.decision} started again"
        case "dismiss_stand_in":
            return f"seat {one.seat} dismissed its stand-in"
        case "abort":
            return f"aborted: {_word(match_pb2.AbortCause, one.cause)}"
    return "an input that this version does not know"


def _time(stamp: Any) -> str:
    """As the server's log writes it."""
    return f"{stamp.ToDatetime(UTC):%Y-%m-%dT%H:%M:%S}.{stamp.nanos // 1_000_000:03}Z"


def _word(enum: Any, number: int) -> str:
    """LEAVE_CAUSE_BOT_FAULT is bot-fault."""
    name: str = enum.Name(number) if number in enum.values() else str(number)
    return "-".join(name.lower().split("_")[2:]) or name
