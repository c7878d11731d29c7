"""What a result does to its players' ratings.

It is Weng and Lin's update for the Plackett-Luce model ("A Bayesian Approximation Method for Online Ranking",
2011), cut off after first place: a match says who won, and nothing of the order of the rest.
"""

from collections.abc import Sequence
from math import exp, sqrt
from statistics import fmean
from typing import Final, NamedTuple

from arbiter.match.outcome import Result

# The standard deviations of a player's form in one match, and of its skill's drift between two.
BETA: Final = 25 / 6
TAU: Final = 25 / 300
# More than the store's rounding can move a score.
_MARGIN: Final = 1e-8


class Rating(NamedTuple):
    """The defaults are a new player's."""

    mu: float = 25.0
    sigma: float = 25 / 3
    matches: int = 0

    @property
    def score(self) -> float:
        """A skill that the player almost surely has."""
        return self.mu - 3 * self.sigma


def rate(result: Result, before: Sequence[Rating]) -> list[Rating]:
    """Each seat's mu moves by its share of the win, less its chance of it. A seat that left has no share."""
    stayed = set(range(len(before))) - {gone.seat for gone in result.departures}
    first = stayed if result.winner is None else {result.winner}
    variances = [old.sigma**2 + TAU**2 for old in before]
    # That of two seats, however many there are, so that a gap in mu means the same odds at any table.
    scale = sqrt(2 * (fmean(variances) + BETA**2))
    best = max(old.mu for old in before)
    strengths = [exp((old.mu - best) / scale) for old in before]
    after = []
    for seat, (old, variance) in enumerate(zip(before, variances, strict=True)):
        share, chance = (seat in first) / max(1, len(first)), strengths[seat] / sum(strengths)
        mu = old.mu + variance / scale * (share - chance)
        learned = (sqrt(variance) / scale) ** 3 * chance * (1 - chance)
        sigma = min(old.sigma, sqrt(variance * (1 - min(learned, 0.5))))
        # Less doubt would raise the score. A loss must not, and only a win may lift it past a new player's.
        if not share or (seat != result.winner and old.score < _MARGIN):
            ceiling = 0 if share else old.score
            sigma = max(sigma, (mu - ceiling + _MARGIN) / 3)
        after.append(Rating(mu, sigma, old.matches + 1))
    return after
