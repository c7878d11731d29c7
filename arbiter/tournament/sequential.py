"""The generalized sequential probability ratio test, on logistic Elo."""

import math
from collections import Counter
from collections.abc import Mapping
from enum import StrEnum
from typing import Final

from arbiter.tournament.plan import Sprt

# Past its first samples the test looks less often, which costs a few matches and saves the arithmetic.
_EARLY_SAMPLES: Final = 100
_LATER_STRIDE: Final = 10
_BISECTIONS: Final = 40


class Finding(StrEnum):
    UNDECIDED = "inconclusive"
    LOWER = "elo0"
    UPPER = "elo1"


def expected_score(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def log_likelihood_ratio(counts: Mapping[float, int], elo0: float, elo1: float) -> float:
    """The evidence for elo1 over elo0, given how often each score from 0 to 1 was seen."""
    return _misfit(counts, expected_score(elo0)) - _misfit(counts, expected_score(elo1))


def _misfit(counts: Mapping[float, int], mean: float) -> float:
    """How much log-likelihood the best distribution on [0, 1] with this mean loses to the observed one.

    That is the maximum of the concave sum(n log(1 + t (score - mean))) over the t that keep both
    ends of [0, 1] possible. It needs no variance, so it is finite when every score is the same.
    """
    gaps = [(score - mean, count) for score, count in sorted(counts.items())]
    low, high = -1 / (1 - mean), 1 / mean
    tilt = 0.0
    for _ in range(_BISECTIONS):
        tilt = (low + high) / 2
        if sum([count * gap / (1 + tilt * gap) for gap, count in gaps]) > 0:
            low = tilt
        else:
            high = tilt
    return sum([count * math.log1p(tilt * gap) for gap, count in gaps])


class SequentialTest:
    """A sample is the first entrant's mean score over one rotation, so it takes one of five values."""

    def __init__(self, sprt: Sprt) -> None:
        self.sprt = sprt
        # Wald's bounds.
        self.lower = math.log(sprt.beta / (1 - sprt.alpha))
        self.upper = math.log((1 - sprt.beta) / sprt.alpha)
        self.samples = 0
        self.finding = Finding.UNDECIDED
        self._counts: Counter[float] = Counter()

    @property
    def ratio(self) -> float:
        return log_likelihood_ratio(self._counts, self.sprt.elo0, self.sprt.elo1)

    def add(self, score: float, last: bool = False) -> None:
        self._counts[score] += 1
        self.samples += 1
        if last or self.samples <= _EARLY_SAMPLES or self.samples % _LATER_STRIDE == 0:
            ratio = self.ratio
            if not self.lower < ratio < self.upper:
                self.finding = Finding.UPPER if ratio > 0 else Finding.LOWER
