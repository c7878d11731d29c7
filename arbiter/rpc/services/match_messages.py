"""A match's public facts on the wire."""

from arbiter.runtime.match_cache import Listing
from arbiter.v1 import match_pb2
from arbiter.wire.codecs import CODECS
from arbiter.wire.values import STATES, write_clock, write_result, write_seats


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
