"""The cards and moves as plain integers, with tables by number. The engine and the house bots run on these.

A code is its enum member's number, and 0 stands for none.
"""

from typing import Any, Final

from mypy_extensions import i64

from arbiter.games.color_clash.cards import Card, Color, Move, Symbol

NONE: Final = 0

NINE: Final[i64] = int(Symbol.NINE)
FREEZE: Final[i64] = int(Symbol.FREEZE)
FLIP: Final[i64] = int(Symbol.FLIP)
SURGE: Final[i64] = int(Symbol.SURGE)
MIRROR: Final[i64] = int(Symbol.MIRROR)
PRISM: Final[i64] = int(Symbol.PRISM)
STORM: Final[i64] = int(Symbol.STORM)

DRAW: Final[i64] = int(Move.DRAW)
PASS: Final[i64] = int(Move.PASS)

DECK: Final[list[int]] = [int(card) for card in Card for _ in range(card.copies)]

# By card. Compiled code reads bytes faster than a list.
COLOR_OF: Final = bytes([NONE] + [int(card.color or NONE) for card in Card])
SYMBOL_OF: Final = bytes([NONE] + [int(card.symbol) for card in Card])
FIRST_MOVE_OF: Final = bytes([NONE] + [int(card.moves[0]) for card in Card])

# By move.
CARD_PLAYED: Final = bytes([NONE] + [int(move.card or NONE) for move in Move])
COLOR_PLAYED: Final = bytes([NONE] + [int(move.color or NONE) for move in Move])

# From a code back to its member, far faster than calling the enum.
_NOTHING: Final[list[Any]] = [None]
CARDS: Final[list[Card]] = _NOTHING + list(Card)
COLORS: Final[list[Color]] = _NOTHING + list(Color)
MOVES: Final[list[Move]] = _NOTHING + list(Move)
