"""A seat's cards. A hand never changes, so a view can share it, and it takes no search to find a card."""

from collections.abc import Iterable
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from arbiter.games.color_clash.card_sets import (
    EMPTY,
    CardSet,
    contains,
    first_of,
    only,
    size_of,
    without_first,
)
from arbiter.games.color_clash.cards import Card
from arbiter.games.color_clash.codes import CARDS


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Hand:
    """Four sets of cards: those held at least once, twice, three times and four times."""

    def __init__(
        self, size: i64, distinct: CardSet, twice: CardSet, thrice: CardSet, four_times: CardSet
    ) -> None:
        self.size: Final = size
        self.distinct: Final = distinct
        self._twice: Final = twice
        self._thrice: Final = thrice
        self._four_times: Final = four_times

    def __reduce__(self) -> tuple[object, ...]:
        return Hand, (self.size, self.distinct, self._twice, self._thrice, self._four_times)

    def plus(self, card: i64) -> "Hand":
        added = only(card)
        return Hand(
            self.size + 1,
            self.distinct | added,
            self._twice | (self.distinct & added),
            self._thrice | (self._twice & added),
            self._four_times | (self._thrice & added),
        )

    def minus(self, card: i64) -> "Hand":
        """The hand must hold the card."""
        others = ~only(card)
        return Hand(
            self.size - 1,
            (self.distinct & others) | self._twice,
            (self._twice & others) | self._thrice,
            (self._thrice & others) | self._four_times,
            self._four_times & others,
        )

    def holds(self, card: i64) -> bool:
        return contains(self.distinct, card)

    def count(self, cards: CardSet) -> i64:
        """How many cards it holds of a set."""
        return (
            size_of(self.distinct & cards)
            + size_of(self._twice & cards)
            + size_of(self._thrice & cards)
            + size_of(self._four_times & cards)
        )

    def copies(self, card: i64) -> i64:
        return self.count(only(card))

    def cards(self) -> list[Card]:
        """In deck order."""
        cards: list[Card] = []
        left = self.distinct
        while left:
            card = first_of(left)
            left = without_first(left)
            for _ in range(self.copies(card)):
                cards.append(CARDS[card])
        return cards


NO_CARDS: Final = Hand(0, EMPTY, EMPTY, EMPTY, EMPTY)


def hand_of(cards: Iterable[int]) -> Hand:
    hand = NO_CARDS
    for card in cards:
        hand = hand.plus(card)
    return hand
