"""What happens at a Color Clash table, as each seat may see it and as the log writes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from arbiter.games.color_clash.cards import Card, Color


class _Public:
    __slots__ = ()

    def seen_by(self, seat: int) -> Self:
        return self


def _line(*words: object) -> str:
    return " ".join(map(str, words))


@dataclass(frozen=True, slots=True)
class HandStarted(_Public):
    hand_number: int
    starter: int

    def lines(self) -> list[str]:
        return [f"hand {self.hand_number} starter {self.starter}"]


@dataclass(frozen=True, slots=True)
class Dealt(_Public):
    """A deal as one viewer sees it: the seats dealt to, and its own cards in the order dealt."""

    seats: tuple[int, ...]
    cards: tuple[Card, ...]

    def lines(self) -> list[str]:
        return []


@dataclass(frozen=True, slots=True)
class WholeDeal:
    """Every seat's cards. Only the log shows this; a viewer gets `Dealt`."""

    seats: tuple[int, ...]
    hands: tuple[tuple[Card, ...], ...]

    def seen_by(self, seat: int) -> Dealt:
        return Dealt(self.seats, self.hands[self.seats.index(seat)] if seat in self.seats else ())

    def lines(self) -> list[str]:
        return [_line("deal", seat, *cards) for seat, cards in zip(self.seats, self.hands, strict=True)]


@dataclass(frozen=True, slots=True)
class Opened(_Public):
    card: Card

    def lines(self) -> list[str]:
        return [f"open {self.card}"]


@dataclass(frozen=True, slots=True)
class Played(_Public):
    """`color` is the color now in play: the card's own, or the one named for a wild card."""

    seat: int
    card: Card
    color: Color
    one_card_left: bool

    def lines(self) -> list[str]:
        line = f"play {self.seat} {self.card}"
        return [f"{line} {self.color}" if self.card.is_wild else line]


@dataclass(frozen=True, slots=True)
class Clashed(_Public):
    """The seat played a number on its twin, and goes again."""

    seat: int

    def lines(self) -> list[str]:
        return [f"clash {self.seat}"]


@dataclass(frozen=True, slots=True)
class Skipped(_Public):
    seat: int

    def lines(self) -> list[str]:
        return [f"skip {self.seat}"]


@dataclass(frozen=True, slots=True)
class Reversed(_Public):
    def lines(self) -> list[str]:
        return ["reverse"]


@dataclass(frozen=True, slots=True)
class PenaltyAimed(_Public):
    seat: int
    penalty: int

    def lines(self) -> list[str]:
        return [f"penalty {self.penalty} at {self.seat}"]


@dataclass(frozen=True, slots=True)
class Reshuffled(_Public):
    count: int

    def lines(self) -> list[str]:
        return [f"reshuffle {self.count}"]


@dataclass(frozen=True, slots=True)
class Drew:
    """An ordinary draw. `count` is 0 if there was nothing to draw, and only the seat sees `card`."""

    seat: int
    count: int
    card: Card | None

    def seen_by(self, seat: int) -> "Drew":
        return self if seat == self.seat or self.card is None else DREW_UNSEEN[self.seat]

    def lines(self) -> list[str]:
        return [f"draw {self.seat}" if self.card is None else f"draw {self.seat} {self.card}"]


@dataclass(frozen=True, slots=True)
class PenaltyTaken:
    """`count` falls short of the penalty if the piles ran out, and only the seat sees `cards`."""

    seat: int
    count: int
    cards: tuple[Card, ...]

    def seen_by(self, seat: int) -> "PenaltyTaken":
        return self if seat == self.seat else TAKEN_UNSEEN[self.seat][self.count]

    def lines(self) -> list[str]:
        return [_line("take", self.seat, *self.cards)]


@dataclass(frozen=True, slots=True)
class Passed(_Public):
    seat: int

    def lines(self) -> list[str]:
        return [f"pass {self.seat}"]


@dataclass(frozen=True, slots=True)
class Left(_Public):
    seat: int

    def lines(self) -> list[str]:
        return [f"leave {self.seat}"]


@dataclass(frozen=True, slots=True)
class HandWon(_Public):
    """`at_limit` is true if the seat won by holding the fewest cards at the action limit."""

    seat: int
    at_limit: bool

    def lines(self) -> list[str]:
        return [f"hand-won {self.seat} limit" if self.at_limit else f"hand-won {self.seat}"]


@dataclass(frozen=True, slots=True)
class MatchWon(_Public):
    seat: int

    def lines(self) -> list[str]:
        return [f"match-won {self.seat}"]


MAX_SEATS = 10
# Every Surge and every Storm in one stack.
MAX_PENALTY = 8 * 2 + 4 * 4

# The common events are made once and shared by all matches, since making one costs more than a move does.
# Each table is by seat, then by the code of a card or move, or by a number of cards.
_SEATS = range(MAX_SEATS)
_PENALTIES = range(MAX_PENALTY + 1)
_PLAYS = [(card, move.color) for card in Card for move in card.moves if move.color]


def _plays(seat: int, one_card_left: bool) -> list[Played]:
    """No move has the code 0, so that place just repeats the first."""
    return [Played(seat, card, color, one_card_left) for card, color in _PLAYS[:1] + _PLAYS]


PLAYED = [_plays(seat, False) for seat in _SEATS]
PLAYED_TO_ONE_CARD = [_plays(seat, True) for seat in _SEATS]
DREW = [[Drew(seat, 0, None)] + [Drew(seat, 1, card) for card in Card] for seat in _SEATS]
DREW_UNSEEN = [Drew(seat, 1, None) for seat in _SEATS]
AIMED = [[PenaltyAimed(seat, penalty) for penalty in _PENALTIES] for seat in _SEATS]
TAKEN_UNSEEN = [[PenaltyTaken(seat, count, ()) for count in _PENALTIES] for seat in _SEATS]
CLASHED = [Clashed(seat) for seat in _SEATS]
SKIPPED = [Skipped(seat) for seat in _SEATS]
PASSED = [Passed(seat) for seat in _SEATS]
WENT_OUT = [HandWon(seat, False) for seat in _SEATS]
MATCH_WON = [MatchWon(seat) for seat in _SEATS]
REVERSED = Reversed()
OPENED = {int(card): Opened(card) for card in Card}
FIRST_HAND_STARTED = HandStarted(1, 0)


def shared_events() -> Iterator[object]:
    """Every event above. Each lives as long as the process, so a cache may know it by its identity."""
    for table in PLAYED, PLAYED_TO_ONE_CARD, DREW, AIMED, TAKEN_UNSEEN:
        for row in table:
            yield from row
    yield from (*DREW_UNSEEN, *CLASHED, *SKIPPED, *PASSED, *WENT_OUT, *MATCH_WON, *OPENED.values())
    yield from (REVERSED, FIRST_HAND_STARTED)
