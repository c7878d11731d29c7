"""Links: which neighbors form one, and what each tier does."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from arbiter.games.clash.combat.fighter import NEUTRAL, Fighter
from arbiter.games.clash.decks.cards import Affinity

TIER_BY_SIZE: Final[tuple[int, ...]] = (0, 0, 1, 2, 2, 3)

# Each table is indexed by tier, and tier 0 is no link.
FIRE_BURST: Final[tuple[int, ...]] = (0, 1, 1, 2)
FIRE_EVERY: Final[tuple[int, ...]] = (1, 3, 2, 2)
WATER_PIERCE: Final[tuple[int, ...]] = (0, 1, 3, 5)
EARTH_SOAK_IN_ODD_ROUNDS: Final[tuple[int, ...]] = (0, 0, 1, 2)
EARTH_SOAK_IN_EVEN_ROUNDS: Final[tuple[int, ...]] = (0, 1, 1, 2)
AIR_DODGE: Final[tuple[int, ...]] = (0, 7, 15, 25)
NATURE_HEAL: Final[tuple[int, ...]] = (0, 1, 2, 3)
MAX_DODGE: Final = 25


class Link(NamedTuple):
    affinity: Affinity
    # 0 for a link that has just broken.
    tier: int
    card_ids: tuple[str, ...]


def run_end(fighters: list[Fighter], start: int) -> int:
    """Where the neighbors that link with the one at `start` end. A lone card is a run of one."""
    affinity = fighters[start].affinity_code
    end = start + 1
    while affinity != NEUTRAL and end < len(fighters) and fighters[end].affinity_code == affinity:
        end += 1
    return end


def links_of(line_up: Sequence[Fighter]) -> tuple[Link, ...]:
    fighters = list(line_up)
    links = []
    start = 0
    while start < len(fighters):
        end = run_end(fighters, start)
        tier = TIER_BY_SIZE[end - start]
        if tier:
            members = tuple([fighter.id for fighter in fighters[start:end]])
            links.append(Link(fighters[start].card.affinity, tier, members))
        start = end
    return tuple(links)


def effect_of(link: Link) -> str:
    """What a link does for each member, as a phrase to show."""
    tier = link.tier
    if tier == 0:
        return ""
    if link.affinity is Affinity.FIRE:
        return f"+{FIRE_BURST[tier]} damage on every {'3rd' if FIRE_EVERY[tier] == 3 else '2nd'} swing"
    if link.affinity is Affinity.WATER:
        return f"up to {WATER_PIERCE[tier]} of each hit goes straight to HP"
    if link.affinity is Affinity.EARTH:
        when = "" if EARTH_SOAK_IN_ODD_ROUNDS[tier] else " in even rounds"
        return f"soaks {EARTH_SOAK_IN_EVEN_ROUNDS[tier]} of each hit{when}"
    if link.affinity is Affinity.AIR:
        return f"+{AIR_DODGE[tier]}% dodge, to at most {MAX_DODGE}%"
    return f"heals {NATURE_HEAL[tier]} HP at the start of even rounds"
