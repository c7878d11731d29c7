"""A match on the wire: its public facts, and one seat's view and events."""

from functools import cache
from typing import Any, Final

from librt.strings import BytesWriter

from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.store.options import Origin
from arbiter.v1 import match_pb2
from arbiter.wire import alike
from arbiter.wire.codecs import CODECS
from arbiter.wire.packing import put_sized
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


@cache
def _field_numbers(kind: Any) -> dict[str, int]:
    return {field.name: field.number for field in kind.DESCRIPTOR.fields}


def pack_update(
    kind: Any, match: LiveMatch, seat: int, time: FairTime | None, after: int = 0, until: int = 0
) -> bytes:
    """A response of that kind, with the seat's `view` unless `time` is None, and `events` up to `until`."""
    fields, codec, out = _field_numbers(kind), CODECS[match.game_name], BytesWriter()
    if time is not None:
        view = pack_view(match.referee, codec, seat, charged_ms(match, time, time.now()))
        put_sized(out, fields["view"], view)
    for revision in range(after + 1, until + 1):
        put_sized(out, fields["events"], pack_event(match.referee, codec, seat, revision))
    return out.getvalue()
