"""A match's public facts, and one viewer's view of it, on the wire."""

from typing import Final

from arbiter.core.game import SPECTATOR
from arbiter.match.referee import Referee
from arbiter.runtime.shelf import Listing
from arbiter.v1 import match_pb2
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS
from arbiter.wire.values import STATES, write_clock, write_result, write_seats

_LIVE: Final = match_pb2.MATCH_STATE_LIVE


def write_match(listing: Listing, out: match_pb2.Match) -> None:
    header = listing.header
    codec = CODECS[header.setup.game.name]
    out.id = header.match_id
    out.state = STATES[listing.state]
    codec.write_settings(header.setup.settings, getattr(out, codec.field), False)
    write_seats(listing.seats, out.seats)
    write_clock(header.clock, out)
    out.commitment = header.commitment
    out.seed_chosen = bool(header.chosen_seed)
    out.wait_for_joins = header.wait_for_joins
    out.no_spectators = listing.no_spectators
    out.strict = header.strict
    if listing.result is not None:
        write_result(listing.result, out.result)
    out.create_time.FromMilliseconds(listing.created_ms)


def write_view(referee: Referee, codec: Codec, seat: int, elapsed_ms: int, out: match_pb2.MatchView) -> None:
    """`elapsed_ms` is how long the decision has been open. It matters only with a clock."""
    position = referee.position
    if position is not None:
        codec.write_view(position.view(seat), out)
    out.revision = len(referee.events)
    out.decision = referee.decision
    if seat != SPECTATOR:
        out.seat = seat
    if referee.to_act:
        out.state = _LIVE
        out.to_act.extend(referee.to_act)
        if seat in referee.sealed:
            codec.write_action(referee.sealed[seat], out.sealed_action)
        if referee.decision_ms:
            _write_time_left(referee, elapsed_ms, out)
    else:
        out.state = STATES[referee.state]
        if referee.result is None:
            out.awaited_seats.extend(referee.awaited())
        else:
            write_result(referee.result, out.result)


def _write_time_left(referee: Referee, elapsed_ms: int, out: match_pb2.MatchView) -> None:
    for seat, reserve_ms in enumerate(referee.reserves_ms):
        running = seat in referee.to_act and not referee.seats[seat].house_bot
        left_ms = referee.decision_ms - (elapsed_ms if running else 0)
        out.time_left.add(decision_ms=max(0, left_ms), reserve_ms=max(0, reserve_ms + min(0, left_ms)))
