"""Events with several hidden cards in them. Only the log shows these; a viewer gets what `seen_by` makes."""

from typing import Final, final

from mypy_extensions import mypyc_attr

from arbiter.games.color_clash.cards import Card
from arbiter.games.color_clash.codes import CARDS
from arbiter.games.color_clash.events import TAKEN_UNSEEN, Dealt, PenaltyTaken, line_of


@final
@mypyc_attr(acyclic=True)
class WholeDeal:
    """Each seat that was dealt to, and its cards in the order dealt."""

    def __init__(self, seats: list[int], hands: list[list[int]]) -> None:
        self._seats: Final = seats
        self._hands: Final = hands

    def __reduce__(self) -> tuple[object, ...]:
        return WholeDeal, (self._seats, self._hands)

    def seen_by(self, seat: int) -> Dealt:
        cards = _named(self._hands[self._seats.index(seat)]) if seat in self._seats else ()
        return Dealt(tuple(self._seats), cards)

    def lines(self) -> list[str]:
        return [line_of("deal", seat, *_named(self._hands[i])) for i, seat in enumerate(self._seats)]


@final
@mypyc_attr(acyclic=True)
class WholePenalty:
    """The cards that a seat drew for a penalty."""

    def __init__(self, seat: int, cards: list[int]) -> None:
        self._seat: Final = seat
        self._cards: Final = cards

    def __reduce__(self) -> tuple[object, ...]:
        return WholePenalty, (self._seat, self._cards)

    def seen_by(self, seat: int) -> PenaltyTaken:
        count = len(self._cards)
        if seat == self._seat:
            return PenaltyTaken(seat, count, _named(self._cards))
        return TAKEN_UNSEEN[self._seat][count]

    def lines(self) -> list[str]:
        return self.seen_by(self._seat).lines()


def _named(cards: list[int]) -> tuple[Card, ...]:
    return tuple([CARDS[card] for card in cards])
