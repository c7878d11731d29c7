"""A seat's cards. A hand never changes, so a view can share it, and it takes no search to find a card."""

from collections.abc import Iterable
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from arbiter.games.color_clash.cards import Card
from arbiter.games.color_clash.codes import CARDS, first_of


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Hand:
    """Four sets of cards: those held at least once, twice, three times and four times."""

    def __init__(self, size: i64, once: i64, twice: i64, thrice: i64, four_times: i64) -> None:
        self.size: Final = size
        self.once: Final = once
        self._twice: Final = twice
        self._thrice: Final = thrice
        self._four_times: Final = four_times

    def __reduce__(self) -> tuple[object, ...]:
        return Hand, (self.size, self.once, self._twice, self._thrice, self._four_times)

    def plus(self, card: i64) -> "Hand":
        added: i64 = 1 << card
        return Hand(
            self.size + 1,
            self.once | added,
            self._twice | self.once & added,
            self._thrice | self._twice & added,
            self._four_times | self._thrice & added,
        )

    def minus(self, card: i64) -> "Hand":
        """The hand must hold the card."""
        others: i64 = ~(1 << card)
        return Hand(
            self.size - 1,
            self.once & others | self._twice,
            self._twice & others | self._thrice,
            self._thrice & others | self._four_times,
            self._four_times & others,
        )

    def holds(self, card: i64) -> bool:
        return self.once >> card & 1 == 1

    def count(self, cards: i64) -> i64:
        """How many cards it holds of a set."""
        return (
            _size_of(self.once & cards)
            + _size_of(self._twice & cards)
            + _size_of(self._thrice & cards)
            + _size_of(self._four_times & cards)
        )

    def copies(self, card: i64) -> i64:
        return (
            (self.once >> card & 1)
            + (self._twice >> card & 1)
            + (self._thrice >> card & 1)
            + (self._four_times >> card & 1)
        )

    def cards(self) -> list[Card]:
        """In deck order."""
        cards: list[Card] = []
        left = self.once
        while left:
            card = first_of(left)
            left &= left - 1
            for _ in range(self.copies(card)):
                cards.append(CARDS[card])
        return cards


NO_CARDS: Final = Hand(0, 0, 0, 0, 0)


def hand_of(cards: Iterable[int]) -> Hand:
    hand = NO_CARDS
    for card in cards:
        hand = hand.plus(card)
    return hand


def _size_of(cards: i64) -> i64:
    size: i64 = 0
    while cards:
        cards &= cards - 1
        size += 1
    return size
