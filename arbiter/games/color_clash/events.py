"""What happens in Color Clash, as each seat may see it and as the log writes it."""

from dataclasses import dataclass
from typing import Final

from arbiter.core.game import PublicEvent
from arbiter.games.color_clash.cards import Card, Color

MAX_SEATS: Final = 10
# Every Surge and every Storm in one stack.
MAX_PENALTY: Final = 8 * 2 + 4 * 4


def line_of(*words: object) -> str:
    return " ".join(map(str, words))


@dataclass(frozen=True, slots=True)
class HandStarted(PublicEvent):
    hand_number: int
    starter: int

    def lines(self) -> list[str]:
        return [f"hand {self.hand_number} starter {self.starter}"]


@dataclass(frozen=True, slots=True)
class Dealt(PublicEvent):
    """A deal as one viewer sees it: the seats dealt to, and its own cards in the order dealt."""

    seats: tuple[int, ...]
    cards: tuple[Card, ...]

    def lines(self) -> list[str]:
        return []


@dataclass(frozen=True, slots=True)
class Opened(PublicEvent):
    card: Card

    def lines(self) -> list[str]:
        return [f"open {self.card}"]


@dataclass(frozen=True, slots=True)
class Played(PublicEvent):
    """`color` is the color now in play: the card's own, or the one named for a wild card."""

    seat: int
    card: Card
    color: Color
    one_card_left: bool

    def lines(self) -> list[str]:
        line = f"play {self.seat} {self.card}"
        return [f"{line} {self.color}" if self.card.is_wild else line]


@dataclass(frozen=True, slots=True)
class Clashed(PublicEvent):
    """The seat played a number on its twin, and goes again."""

    seat: int

    def lines(self) -> list[str]:
        return [f"clash {self.seat}"]


@dataclass(frozen=True, slots=True)
class Skipped(PublicEvent):
    seat: int

    def lines(self) -> list[str]:
        return [f"skip {self.seat}"]


@dataclass(frozen=True, slots=True)
class Reversed(PublicEvent):
    def lines(self) -> list[str]:
        return ["reverse"]


@dataclass(frozen=True, slots=True)
class PenaltyAimed(PublicEvent):
    seat: int
    penalty: int

    def lines(self) -> list[str]:
        return [f"penalty {self.penalty} at {self.seat}"]


@dataclass(frozen=True, slots=True)
class Reshuffled(PublicEvent):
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
        return [line_of("take", self.seat, *self.cards)]


@dataclass(frozen=True, slots=True)
class Passed(PublicEvent):
    seat: int

    def lines(self) -> list[str]:
        return [f"pass {self.seat}"]


@dataclass(frozen=True, slots=True)
class Left(PublicEvent):
    seat: int

    def lines(self) -> list[str]:
        return [f"leave {self.seat}"]


@dataclass(frozen=True, slots=True)
class HandWon(PublicEvent):
    """`at_limit` is true if the seat won by holding the fewest cards at the action limit."""

    seat: int
    at_limit: bool

    def lines(self) -> list[str]:
        return [f"hand-won {self.seat} limit" if self.at_limit else f"hand-won {self.seat}"]


@dataclass(frozen=True, slots=True)
class MatchWon(PublicEvent):
    seat: int

    def lines(self) -> list[str]:
        return [f"match-won {self.seat}"]


# What the other seats see of a draw, by seat, and of a penalty taken, by seat and count.
DREW_UNSEEN: Final = [Drew(seat, 1, None) for seat in range(MAX_SEATS)]
TAKEN_UNSEEN: Final = [
    [PenaltyTaken(seat, count, ()) for count in range(MAX_PENALTY + 1)] for seat in range(MAX_SEATS)
]
