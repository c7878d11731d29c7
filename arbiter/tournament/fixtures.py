"""Who sits where in each match of a pairing, and on which deal."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from arbiter.core.randomness import derive


def match_key(pairing: int, index: int) -> str:
    """A match's name for people, counted from 1. No spreadsheet takes it for a date."""
    return f"t{pairing + 1}m{index + 1}"


def parse_key(key: str) -> tuple[int, int] | None:
    """The pairing and index that `match_key` was given, or None."""
    found = re.fullmatch(r"t([1-9][0-9]{0,8})m([1-9][0-9]{0,8})", key)
    return (int(found[1]) - 1, int(found[2]) - 1) if found else None


class Fixture(NamedTuple):
    """One match to be played."""

    pairing: int
    # Its index in the pairing.
    match: int
    # By seat.
    entrants: tuple[int, ...]
    # Matches of one pairing with the same deal get the same seed.
    deal: int
    # Whether those of other pairings do too.
    shared: bool = False

    @property
    def key(self) -> str:
        return match_key(self.pairing, self.match)

    def seed(self, secret: bytes) -> bytes:
        return derive(secret, f"deal/{0 if self.shared else self.pairing}/{self.deal}")

    def secret(self, secret: bytes) -> bytes:
        """The match's own secret, which its record reveals, from the tournament's."""
        return derive(secret, f"match/{self.pairing}/{self.match}")


@dataclass(frozen=True)
class Fixtures:
    """A pairing's matches come in rotations, in which each entrant takes each seat once."""

    pairing: int
    entrants: tuple[int, ...]
    # Whether the matches of a rotation share one deal.
    duplicate: bool
    # Whether every pairing has these deals.
    shared: bool = False

    @cached_property
    def orders(self) -> list[tuple[int, ...]]:
        """The entrants by seat, match after match. Neighbors change from one rotation to the next."""
        circles = [(self.entrants[0], *rest) for rest in permutations(self.entrants[1:])]
        return [circle[turn:] + circle[:turn] for circle in circles for turn in range(len(circle))]

    def at(self, index: int) -> Fixture:
        deal = index // len(self.entrants) if self.duplicate else index
        return Fixture(self.pairing, index, self.orders[index % len(self.orders)], deal, self.shared)
