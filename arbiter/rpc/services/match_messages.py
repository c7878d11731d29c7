"""A match on the wire: its public facts, and one seat's view and events."""

from typing import Any, Final

from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.store.options import Origin
from arbiter.v1 import match_pb2
from arbiter.wire import alike
from arbiter.wire.codecs import CODECS
from arbiter.wire.seats import write_seats
from arbiter.wire.values import STATES, write_clock
from arbiter.wire.viewpoint import pack_event, pack_view

_ORIGINS: Final = alike.numbers_of(Origin, match_pb2.MatchOrigin.DESCRIPTOR)


def write_match(listing: Listing, out: match_pb2.Match, with_labels: bool = False) -> None:
    header, options = listing.header, listing.options
    codec = CODECS[header.setup.game.name]
    out.id = header.match_id
    out.state = STATES[listing.state]
    codec.write_settings(header.setup.settings, getattr(out, codec.field), False)
    write_seats(listing.seats, out.seats)
    write_clock(header.clock, out)
    out.commitment = header.commitment
    out.seed_chosen = bool(header.chosen_seed)
    out.wait_for_joins = header.wait_for_joins
    out.no_spectators = options.no_spectators
    out.mode = options.mode
    out.rated = options.rated
    out.rating_pool = options.rating_pool
    out.owned_cards_only = options.owned_cards_only
    out.strict = header.strict
    out.stand_in = header.stand_in
    if listing.result is not None:
        alike.write(listing.result, out.result)
        out.end_time.FromMilliseconds(listing.last_input_ms)
    out.create_time.FromMilliseconds(listing.created_ms)
    out.origin = _ORIGINS[options.origin]
    out.catalog_digest = header.setup.catalog_digest
    if with_labels:
        out.labels.update(options.labels)


def charged_ms(match: LiveMatch, time: FairTime, now: float) -> int:
    return match.elapsed_ms(now - time.extra_seconds(match.opened_at)) if match.referee.decision_ms else 0


def write_view(match: LiveMatch, seat: int, time: FairTime, out: match_pb2.MatchView) -> None:
    elapsed_ms = charged_ms(match, time, time.now())
    out.MergeFromString(pack_view(match.referee, CODECS[match.game_name], seat, elapsed_ms))


def write_events(match: LiveMatch, seat: int, after: int, until: int, out: Any) -> None:
    """Adds the events with revisions above `after`, up to `until`, as `seat` may know them."""
    codec = CODECS[match.game_name]
    for revision in range(after + 1, until + 1):
        out.add().MergeFromString(pack_event(match.referee, codec, seat, revision))
