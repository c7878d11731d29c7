"""A card's stats at a level and traits."""

from typing import Any, Final, NamedTuple

from arbiter.games.clash.decks.cards import NO_TRAITS, Affinity, CardDefinition, Traits

MAX_OWN_DODGE: Final = 10

# An affinity's code is its place in the cycle.
FIRE: Final = 0
NATURE: Final = 1
AIR: Final = 2
WATER: Final = 3
EARTH: Final = 4
NEUTRAL: Final = 5
_AFFINITY_CODES: Final = {affinity: place for place, affinity in enumerate(Affinity)}


class Face(NamedTuple):
    """A card as a player sees it. Dodge is hidden."""

    card_id: str
    name: str
    affinity: Affinity
    tier: int
    stage: int
    level: int
    hp: int
    atk: int
    armor: int
    mov: int
    spd: int
    range: int


def _rounded(numerator: int, denominator: int) -> int:
    """Halves round up."""
    return (2 * numerator + denominator) // (2 * denominator)


def _trait_percent(rank: int) -> int:
    return 100 + 8 * rank


class Fighter:
    """A card with its level and traits worked in. It is never changed, so battles may share it."""

    def __init__(self, card: CardDefinition, level: int = 0, traits: Traits = NO_TRAITS) -> None:
        self.card = card
        self.level = level
        self.traits = traits
        self.id: str = card.id
        self.affinity_code: int = _AFFINITY_CODES[card.affinity]
        self.range: int = card.range
        self.hp: int = _rounded(card.hp * (100 + level) * _trait_percent(traits.hp), 10_000)
        self.spd: int = _rounded(card.raw_spd * _trait_percent(traits.spd), 100)
        self.atk: int = max(
            1,
            _rounded(
                card.raw_atk * (100 + level) * _trait_percent(traits.atk) * (100 + self.spd), 100_000_000
            ),
        )
        self.armor: int = _rounded(card.armor * _trait_percent(traits.armor), 100)
        self.mov: int = _rounded(card.mov * _trait_percent(traits.mov), 100)
        self.dodge: int = min(MAX_OWN_DODGE, _rounded(card.dodge * _trait_percent(traits.dodge), 100))

    def face(self) -> Face:
        card = self.card
        return Face(
            card.id,
            card.name,
            card.affinity,
            card.tier,
            card.stage,
            self.level,
            self.hp,
            self.atk,
            self.armor,
            self.mov,
            self.spd,
            self.range,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Fighter, (self.card, self.level, self.traits)

    def __repr__(self) -> str:
        return f"<Fighter {self.id} at level {self.level}>"
