"""The odds between two line-ups, and the best lane order. The work comes in series that can be split up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from math import sqrt
from typing import Final

from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.row import CollapseTiming

DEFAULT_SEED: Final = "odds"
DEFAULT_BATTLES: Final = 1_000
DEFAULT_BATTLES_PER_ORDER: Final = 50
_Z_95: Final = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Odds:
    """How side A did."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    swings: int = 0

    def __add__(self, other: "Odds") -> "Odds":
        return Odds(
            self.wins + other.wins,
            self.draws + other.draws,
            self.losses + other.losses,
            self.swings + other.swings,
        )

    @property
    def battles(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, with a draw as half a win."""
        return (self.wins + self.draws / 2) / self.battles

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% Wilson interval. Draws only lessen the variance, so with them it errs wide."""
        score, spread = self.score, _Z_95**2 / self.battles
        middle = (score + spread / 2) / (1 + spread)
        half = sqrt(spread * score * (1 - score) + spread**2 / 4) / (1 + spread)
        return (0.0 if score == 0 else middle - half), (1.0 if score == 1 else middle + half)


@dataclass(frozen=True, slots=True)
class Series:
    """Battles between two line-ups, in which battle i has the text seed "SEED/i". No log is kept."""

    a: Sequence[Fighter]
    b: Sequence[Fighter]
    seed: str = DEFAULT_SEED
    battles: int = DEFAULT_BATTLES
    first: int = 0
    collapse: CollapseTiming = CollapseTiming.AT_ONCE

    def fight(self) -> Odds:
        battle = Battle(self.a, self.b, self.collapse)
        wins, draws, losses = battle.tally(self.seed, self.first, self.battles)
        return Odds(wins, draws, losses, battle.swings)

    def slices(self, size: int) -> Iterator["Series"]:
        """Shorter series whose odds add up to this one's."""
        for done in range(0, self.battles, size):
            yield replace(self, first=self.first + done, battles=min(size, self.battles - done))


def order_trials(given: Series, battles: int) -> list[Series]:
    """A series for each order of side A, the given one first, on seeds that its plain odds do not use."""
    return [
        replace(given, a=order, seed=f"{given.seed}/order", battles=battles)
        for order in permutations(given.a)
    ]


def best_order(trials: Sequence[Series], odds: Sequence[Odds]) -> Sequence[Fighter]:
    """The first of the orders that scored most."""
    scores = [result.score for result in odds]
    return trials[scores.index(max(scores))].a
