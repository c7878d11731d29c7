"""Bradley-Terry ratings on the Elo scale, with cluster-robust 95% intervals.

An entrant wins a match with a chance in proportion to exp(strength), which for two seats is the
Bradley-Terry model and for more is Luce's. docs/statistics.md explains each step.
"""

import math
from collections.abc import Sequence
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arbiter.tournament.report import Estimate

ELO_PER_UNIT: Final = 400 / math.log(10)
_Z95: Final = 1.959964
# An entrant that the results tie to nobody is given this many imaginary matches, half of them won.
PRIOR_MATCHES: Final = 1.0
# The measured spread is blended with the model's, as if this many more samples had shown the latter.
_MODEL_SAMPLES: Final = 6
_MAX_NEWTON_STEPS: Final = 200

Floats: TypeAlias = NDArray[np.float64]


class Sample(NamedTuple):
    """Matches among the same entrants that may depend on each other, as those on one deal do."""

    entrants: tuple[int, ...]
    # Each entrant's wins, with a draw shared equally.
    scores: tuple[float, ...]
    # How many independent samples came out this way.
    times: float


class DealScores(NamedTuple):
    """One pairing's scores on deals that other pairings play too: those at one index share a deal."""

    entrants: tuple[int, ...]
    scores: Sequence[tuple[float, ...]]


def _chances(seated: Floats) -> Floats:
    """Each seat's chance of winning, from a row of strengths."""
    odds = np.exp(seated - seated.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True), dtype=float)


class _Evidence:
    """Samples from pairings of one size, as arrays with a row for each."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.entrants = np.array([sample.entrants for sample in samples])
        self.scores = np.array([sample.scores for sample in samples], dtype=float)
        self.times = np.array([sample.times for sample in samples], dtype=float)
        self.matches = self.scores.sum(axis=1)

    def slopes(self, strengths: Floats) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood's gradient, its information, and the sum of the gradients' outer products."""
        field, seats = len(strengths), self.entrants.shape[1]
        chances = _chances(strengths[self.entrants])
        surprises = self.scores - self.matches[:, None] * chances
        cells = (self.entrants[:, :, None] * field + self.entrants[:, None, :]).ravel()

        def total(blocks: Floats, weights: Floats) -> Floats:
            sums = np.bincount(cells, (blocks * weights[:, None, None]).ravel(), field * field)
            return np.asarray(sums, dtype=float).reshape(field, field)

        gradient = np.bincount(self.entrants.ravel(), (surprises * self.times[:, None]).ravel(), field)
        return (
            np.asarray(gradient, dtype=float),
            total(chances[:, :, None] * (np.eye(seats) - chances[:, None, :]), self.times * self.matches),
            total(surprises[:, :, None] * surprises[:, None, :], self.times),
        )


def _imaginary(field: int, samples: Sequence[Sample]) -> list[Sample]:
    """Level matches between the entrants whose gap the results alone would leave infinite or unknown.

    A gap is finite when each of the two has scored against the other, directly or through others (Ford's
    condition). Imaginary matches anywhere else would only shrink it.
    """
    reaches = np.eye(field)
    for sample in samples:
        for entrant, score in zip(sample.entrants, sample.scores, strict=True):
            if score:
                reaches[entrant, sample.entrants] = 1
    # Each squaring doubles the length of the chains that are followed.
    for _ in range(field.bit_length()):
        reaches = np.sign(reaches @ reaches)
    share = PRIOR_MATCHES / 2 / (field - 1)
    return [Sample((a, b), (1, 0), share) for a, b in np.argwhere(reaches * reaches.T == 0).tolist()]


def _surprises_by_deal(shared: Sequence[DealScores], strengths: Floats) -> Floats:
    """A row for each deal, with how much more each entrant scored on it than the ratings expect."""
    surprises = np.zeros((max(len(series.scores) for series in shared), len(strengths)))
    for entrants, rows in shared:
        scores = np.array(rows).reshape(-1, len(entrants))
        expected = scores.sum(axis=1, keepdims=True) * _chances(strengths[list(entrants)])
        surprises[: len(rows), entrants] += scores - expected
    return surprises


class Ratings:
    """They are finite for any results, and for none.

    0 is the average of the entrants that have both scored and dropped points. How far off any other
    is cannot be known, and counting it would widen everyone's interval.
    """

    def __init__(self, field: int, samples: Sequence[Sample], shared: Sequence[DealScores] = ()) -> None:
        """If the pairings played the same deals, `shared` has the same results again, deal by deal."""
        evidence = [_Evidence(part) for part in (_imaginary(field, samples), samples) if part]
        self._strengths: Floats = np.zeros(field)
        for _ in range(_MAX_NEWTON_STEPS):
            slopes = [part.slopes(self._strengths) for part in evidence]
            gradient, information, scatter = (np.sum(terms, axis=0) for terms in zip(*slopes, strict=True))
            # Only differences are known, so this is the inverse among ratings that average 0.
            level = information.trace() / field**2
            inverse = np.linalg.inv(information + level) - 1 / (level * field**2)
            step = inverse @ gradient
            if np.abs(step).max() < 1e-9:
                break
            self._strengths += step / max(1.0, 2 * np.abs(step).max())
        self._samples = [0.0] * field
        scored, dropped = set(), set()
        for sample in samples:
            for entrant, score in zip(sample.entrants, sample.scores, strict=True):
                self._samples[entrant] += sample.times
                if score > 0:
                    scored.add(entrant)
                if score < sum(sample.scores):
                    dropped.add(entrant)
        if shared:
            # All the matches on one deal, in whatever pairing, are then one sample.
            surprises = _surprises_by_deal(shared, self._strengths)
            scatter = surprises.T @ surprises
            self._samples = [min(count, len(surprises)) for count in self._samples]
        anchors = sorted(scored & dropped) if len(scored & dropped) > 1 else list(range(field))
        centering = np.eye(field)
        centering[:, anchors] -= 1 / len(anchors)
        self._strengths = centering @ self._strengths
        self._modelled = centering @ inverse @ centering.T
        self._measured = centering @ inverse @ scatter @ inverse @ centering.T

    def rating(self, entrant: int) -> Estimate:
        return self._estimate({entrant: 1.0})

    def lead(self, entrant: int, other: int) -> Estimate:
        """How far `entrant` is above `other`. Its margin cannot be read off their own two."""
        return Estimate(0.0, 0.0, 0.0) if entrant == other else self._estimate({entrant: 1.0, other: -1.0})

    def _estimate(self, weights: dict[int, float]) -> Estimate:
        who, contrast = list(weights), np.array(list(weights.values()))
        measured = contrast @ self._measured[np.ix_(who, who)] @ contrast
        modelled = contrast @ self._modelled[np.ix_(who, who)] @ contrast
        samples = min(self._samples[entrant] for entrant in who)
        variance = (samples * measured + _MODEL_SAMPLES * modelled) / (max(samples - 1, 0) + _MODEL_SAMPLES)
        elo = float(contrast @ self._strengths[who]) * ELO_PER_UNIT
        margin = _Z95 * math.sqrt(variance) * ELO_PER_UNIT
        return Estimate(elo, elo - margin, elo + margin)
