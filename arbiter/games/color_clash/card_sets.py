"""Sets of cards. A set is one machine word, with a bit for each card's code, and only this module knows it.

`|`, `&` and `~` are union, intersection and complement, and an empty set is false.
"""

from typing import Final, TypeAlias

from mypy_extensions import i64

from arbiter.games.color_clash.cards import Card, Color, Symbol
from arbiter.games.color_clash.codes import MIRROR, NINE, PRISM, STORM, SURGE, SYMBOL_OF

CardSet: TypeAlias = i64


def only(card: i64) -> CardSet:
    return 1 << card


def contains(cards: CardSet, card: i64) -> bool:
    return cards >> card & 1 == 1


def first_of(cards: CardSet) -> i64:
    """The first card, in deck order, of a set that is not empty."""
    return int(cards & -cards).bit_length() - 1


def without_first(cards: CardSet) -> CardSet:
    return cards & cards - 1


def size_of(cards: CardSet) -> i64:
    size: i64 = 0
    while cards:
        cards = without_first(cards)
        size += 1
    return size


def _set_of(cards: list[Card]) -> int:
    return sum([only(card) for card in cards])


# By the code of a color, and of a symbol.
OF_COLOR: Final = [_set_of([card for card in Card if card.color == n]) for n in range(len(Color) + 1)]
OF_SYMBOL: Final = [_set_of([card for card in Card if card.symbol == n]) for n in range(len(Symbol) + 1)]

EMPTY: Final = 0
NUMBERS: Final[CardSet] = _set_of([card for card in Card if card.symbol <= NINE])
WILD: Final[CardSet] = OF_SYMBOL[PRISM] | OF_SYMBOL[STORM]
PENALTY_ANSWERS: Final[CardSet] = OF_SYMBOL[SURGE] | OF_SYMBOL[STORM] | OF_SYMBOL[MIRROR]


def fitting(top: i64, color: i64) -> CardSet:
    """The cards that fit on `top` with `color` in play."""
    same_color: CardSet = OF_COLOR[color]
    same_symbol: CardSet = OF_SYMBOL[SYMBOL_OF[top]]
    return same_color | same_symbol | WILD
