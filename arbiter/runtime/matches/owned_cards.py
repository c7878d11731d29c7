"""Holds a seat to its player's collection, in a match that takes only owned cards.

A collection is read anew for each action, so a change holds at once on every replica. It is no part of the
match, whose replay therefore needs none.
"""

from collections.abc import Mapping

from arbiter.core.game import Collectible
from arbiter.match.act import Act
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.store.collections import Owner


def owner_of(match: LiveMatch, seat: int) -> Owner | None:
    """None if the seat may use any card. A seat that has no player owns none."""
    if not match.options.owned_cards_only or match.referee.seats[seat].house_bot:
        return None
    return Owner(match.referee.seats[seat].player_id, match.game_name)


def owner_behind(order: Order) -> Owner | None:
    """The one whose collection `check_owned` needs for this order, if any."""
    entry = order.entry
    return owner_of(order.match, entry.seat) if type(entry) is Act else None


def check_owned(match: LiveMatch, act: Act, collections: Mapping[Owner, str]) -> None:
    if (owner := owner_of(match, act.seat)) and isinstance(game := match.game, Collectible):
        game.check_owned(act.action, collections[owner])
