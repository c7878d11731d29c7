"""What each affinity and each link does, as a player is shown it."""

from typing import Final, NamedTuple

from arbiter.games.clash.combat import links
from arbiter.games.clash.combat.battle import affinity_bonus
from arbiter.games.clash.decks.cards import Affinity


class LinkEffect(NamedTuple):
    affinity: Affinity
    tier: int
    min_cards: int
    max_cards: int
    amount: int
    # It applies on every this many swings for Fire, and rounds for Nature and Earth.
    every: int
    effect: str


def _link_effect(affinity: Affinity, tier: int) -> LinkEffect:
    amount, every = {
        Affinity.FIRE: (links.FIRE_BURST[tier], links.FIRE_EVERY[tier]),
        Affinity.NATURE: (links.NATURE_HEAL[tier], 2),
        Affinity.AIR: (links.AIR_DODGE[tier], 1),
        Affinity.WATER: (links.WATER_PIERCE[tier], 1),
        Affinity.EARTH: (
            links.EARTH_SOAK_IN_EVEN_ROUNDS[tier],
            1 if links.EARTH_SOAK_IN_ODD_ROUNDS[tier] else 2,
        ),
    }[affinity]
    sizes = [size for size, its_tier in enumerate(links.TIER_BY_SIZE) if its_tier == tier]
    effect = links.effect_of(links.Link(affinity, tier, ()))
    return LinkEffect(affinity, tier, min(sizes), max(sizes), amount, every, effect)


# By attacker and defender, what is added to the attacker's ATK.
AFFINITY_BONUSES: Final = {
    (attacker, defender): affinity_bonus(row, column)
    for row, attacker in enumerate(Affinity)
    for column, defender in enumerate(Affinity)
}
LINK_EFFECTS: Final = tuple(
    _link_effect(affinity, tier)
    for affinity in Affinity
    if affinity is not Affinity.NONE
    for tier in (1, 2, 3)
)
