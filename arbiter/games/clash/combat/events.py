"""What happens in a battle. Every event is public, and is one line of the canonical log."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple, Self

from arbiter.games.clash.combat.fighter import Face
from arbiter.games.clash.combat.links import Link
from arbiter.games.clash.decks.cards import NO_TRAITS, Traits

# A side is its seat's number.
SIDE_NAMES: Final = "AB"


class Place(NamedTuple):
    """A card, and the lane that it is in at that moment."""

    side: int
    card_id: str
    lane: int

    def __str__(self) -> str:
        return f"{SIDE_NAMES[self.side]}:{self.card_id}"


class LinkChange(StrEnum):
    ACTIVATED = "activated"
    UPGRADED = "upgraded"
    DOWNGRADED = "downgraded"
    BROKEN = "broken"


class EndCause(StrEnum):
    ELIMINATION = "elimination"
    LIMIT = "limit"
    FORFEIT = "forfeit"


class ClashEvent:
    __slots__ = ()

    def seen_by(self, seat: int) -> Self:
        return self

    def lines(self) -> list[str]:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Fielded(ClashEvent):
    card: Place
    face: Face
    traits: Traits = field(default=NO_TRAITS, compare=False)

    def lines(self) -> list[str]:
        face = self.face
        return [
            f"card {self.card} lane {self.card.lane} {face.affinity} hp {face.hp} atk {face.atk} "
            f"arm {face.armor} mov {face.mov} spd {face.spd} rng {face.range}"
        ]


@dataclass(frozen=True, slots=True)
class Coin(ClashEvent):
    favors: int

    def lines(self) -> list[str]:
        return [f"coin {SIDE_NAMES[self.favors]}"]


@dataclass(frozen=True, slots=True)
class LinkChanged(ClashEvent):
    side: int
    change: LinkChange
    link: Link

    def lines(self) -> list[str]:
        return [f"link {SIDE_NAMES[self.side]} {self.link.affinity} {self.change} {self.link.tier}"]


@dataclass(frozen=True, slots=True)
class Round(ClashEvent):
    number: int
    # The living cards, in the order that they act. It is not compared, so `event == Round(1)` holds.
    initiative: tuple[Place, ...] = field(default=(), compare=False)

    def lines(self) -> list[str]:
        return [f"round {self.number}"]


@dataclass(frozen=True, slots=True)
class Heal(ClashEvent):
    card: Place
    amount: int
    hp: int

    def lines(self) -> list[str]:
        return [f"heal {self.card} {self.amount} hp {self.hp}"]


@dataclass(frozen=True, slots=True)
class Idle(ClashEvent):
    card: Place

    def lines(self) -> list[str]:
        return [f"idle {self.card}"]


@dataclass(frozen=True, slots=True)
class Dodge(ClashEvent):
    attacker: Place
    defender: Place

    def lines(self) -> list[str]:
        return [f"dodge {self.attacker} {self.defender}"]


@dataclass(frozen=True, slots=True)
class Hit(ClashEvent):
    """A swing's whole arithmetic. `armor` and `hp` are what the defender has left."""

    attacker: Place
    defender: Place
    atk: int
    affinity_bonus: int
    hit: int
    pierce: int
    soak: int
    burst: int
    absorbed: int
    damage: int
    armor: int
    hp: int

    def lines(self) -> list[str]:
        return [
            f"hit {self.attacker} {self.defender} atk {self.atk} affinity {self.affinity_bonus} "
            f"pierce {self.pierce} soak {self.soak} burst {self.burst} absorbed {self.absorbed} "
            f"damage {self.damage} arm {self.armor} hp {self.hp}"
        ]


@dataclass(frozen=True, slots=True)
class Defeat(ClashEvent):
    card: Place

    def lines(self) -> list[str]:
        return [f"defeat {self.card}"]


@dataclass(frozen=True, slots=True)
class Collapse(ClashEvent):
    side: int
    cards: tuple[Place, ...]
    # All of the side's links from now on.
    links: tuple[Link, ...]

    def lines(self) -> list[str]:
        lanes = " ".join([f"{card.card_id}@{card.lane}" for card in self.cards])
        return [f"collapse {SIDE_NAMES[self.side]} {lanes}"]


@dataclass(frozen=True, slots=True)
class End(ClashEvent):
    # None for a draw.
    winner: int | None
    cause: EndCause

    def lines(self) -> list[str]:
        return [f"end {'draw' if self.winner is None else SIDE_NAMES[self.winner]} {self.cause}"]
