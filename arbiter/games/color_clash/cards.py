"""The cards and moves by name. Their numbers are the contract's, and `str` gives the rulebook's notation."""

from enum import IntEnum


class _Named(IntEnum):
    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class Shape(_Named):
    CIRCLE = 1
    DIAMOND = 2
    TRIANGLE = 3
    STAR = 4


class Color(_Named):
    EMBER = 1
    LAGOON = 2
    CITRUS = 3
    ORCHID = 4

    @property
    def shape(self) -> Shape:
        return Shape(self.value)


class Symbol(_Named):
    ZERO = 1
    ONE = 2
    TWO = 3
    THREE = 4
    FOUR = 5
    FIVE = 6
    SIX = 7
    SEVEN = 8
    EIGHT = 9
    NINE = 10
    FREEZE = 11
    FLIP = 12
    SURGE = 13
    MIRROR = 14
    PRISM = 15
    STORM = 16


class Card(_Named):
    """A distinct card. Cards sort in deck order."""

    # None for a wild card.
    color: Color | None
    symbol: Symbol
    # 0 to 9, or None if the card is not a number.
    number: int | None
    is_wild: bool
    # How many the deck holds.
    copies: int
    # The moves that play it: one, or for a wild card one a color.
    moves: tuple["Move", ...]

    EMBER_0 = 1
    EMBER_1 = 2
    EMBER_2 = 3
    EMBER_3 = 4
    EMBER_4 = 5
    EMBER_5 = 6
    EMBER_6 = 7
    EMBER_7 = 8
    EMBER_8 = 9
    EMBER_9 = 10
    EMBER_FREEZE = 11
    EMBER_FLIP = 12
    EMBER_SURGE = 13
    EMBER_MIRROR = 14
    LAGOON_0 = 15
    LAGOON_1 = 16
    LAGOON_2 = 17
    LAGOON_3 = 18
    LAGOON_4 = 19
    LAGOON_5 = 20
    LAGOON_6 = 21
    LAGOON_7 = 22
    LAGOON_8 = 23
    LAGOON_9 = 24
    LAGOON_FREEZE = 25
    LAGOON_FLIP = 26
    LAGOON_SURGE = 27
    LAGOON_MIRROR = 28
    CITRUS_0 = 29
    CITRUS_1 = 30
    CITRUS_2 = 31
    CITRUS_3 = 32
    CITRUS_4 = 33
    CITRUS_5 = 34
    CITRUS_6 = 35
    CITRUS_7 = 36
    CITRUS_8 = 37
    CITRUS_9 = 38
    CITRUS_FREEZE = 39
    CITRUS_FLIP = 40
    CITRUS_SURGE = 41
    CITRUS_MIRROR = 42
    ORCHID_0 = 43
    ORCHID_1 = 44
    ORCHID_2 = 45
    ORCHID_3 = 46
    ORCHID_4 = 47
    ORCHID_5 = 48
    ORCHID_6 = 49
    ORCHID_7 = 50
    ORCHID_8 = 51
    ORCHID_9 = 52
    ORCHID_FREEZE = 53
    ORCHID_FLIP = 54
    ORCHID_SURGE = 55
    ORCHID_MIRROR = 56
    PRISM = 57
    STORM = 58


class Move(_Named):
    """An action. Moves sort in the order that legal ones are listed."""

    # The card played and the color that it puts in play. Both are None for DRAW and PASS.
    card: Card | None
    color: Color | None

    EMBER_0 = 1
    EMBER_1 = 2
    EMBER_2 = 3
    EMBER_3 = 4
    EMBER_4 = 5
    EMBER_5 = 6
    EMBER_6 = 7
    EMBER_7 = 8
    EMBER_8 = 9
    EMBER_9 = 10
    EMBER_FREEZE = 11
    EMBER_FLIP = 12
    EMBER_SURGE = 13
    EMBER_MIRROR = 14
    LAGOON_0 = 15
    LAGOON_1 = 16
    LAGOON_2 = 17
    LAGOON_3 = 18
    LAGOON_4 = 19
    LAGOON_5 = 20
    LAGOON_6 = 21
    LAGOON_7 = 22
    LAGOON_8 = 23
    LAGOON_9 = 24
    LAGOON_FREEZE = 25
    LAGOON_FLIP = 26
    LAGOON_SURGE = 27
    LAGOON_MIRROR = 28
    CITRUS_0 = 29
    CITRUS_1 = 30
    CITRUS_2 = 31
    CITRUS_3 = 32
    CITRUS_4 = 33
    CITRUS_5 = 34
    CITRUS_6 = 35
    CITRUS_7 = 36
    CITRUS_8 = 37
    CITRUS_9 = 38
    CITRUS_FREEZE = 39
    CITRUS_FLIP = 40
    CITRUS_SURGE = 41
    CITRUS_MIRROR = 42
    ORCHID_0 = 43
    ORCHID_1 = 44
    ORCHID_2 = 45
    ORCHID_3 = 46
    ORCHID_4 = 47
    ORCHID_5 = 48
    ORCHID_6 = 49
    ORCHID_7 = 50
    ORCHID_8 = 51
    ORCHID_9 = 52
    ORCHID_FREEZE = 53
    ORCHID_FLIP = 54
    ORCHID_SURGE = 55
    ORCHID_MIRROR = 56
    PRISM_EMBER = 57
    PRISM_LAGOON = 58
    PRISM_CITRUS = 59
    PRISM_ORCHID = 60
    STORM_EMBER = 61
    STORM_LAGOON = 62
    STORM_CITRUS = 63
    STORM_ORCHID = 64
    DRAW = 65
    PASS = 66

    def __str__(self) -> str:
        if self.card is not None and self.card.is_wild:
            return f"{self.card} {self.color}"
        return super().__str__()


def _describe_cards() -> None:
    """Sets plain attributes, which a bot reads several times faster than properties."""
    for move in Move.DRAW, Move.PASS:
        move.card = move.color = None
    for card in Card:
        card.is_wild = card >= Card.PRISM
        if card.is_wild:
            card.color, card.symbol, card.copies = None, Symbol[card.name], 4
            card.moves = tuple(Move[f"{card.name}_{color.name}"] for color in Color)
        else:
            color, symbol = divmod(card - 1, Symbol.MIRROR)
            card.color, card.symbol = Color(color + 1), Symbol(symbol + 1)
            card.copies = 1 if card.symbol in (Symbol.ZERO, Symbol.MIRROR) else 2
            card.moves = (Move[card.name],)
        card.number = card.symbol - Symbol.ZERO if card.symbol <= Symbol.NINE else None
        for move, named in zip(card.moves, Color, strict=False):
            move.card, move.color = card, card.color or named


_describe_cards()
