"""What each card, affinity and link adds to a deck, by a logistic regression on random battles."""

import math
from functools import partial
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from arbiter.analysis.balance.jobs import RunJobs
from arbiter.analysis.balance.random_battles import Sample, fight_at_random
from arbiter.core.randomness import derive
from arbiter.games.clash import Affinity, ClashSettings
from arbiter.games.clash.combat.effects import LINK_EFFECTS, LinkEffect

Array: TypeAlias = NDArray[np.float64]

BATTLES_PER_JOB: Final = 1_000
_ELO: Final = 400 / math.log(10)
# The precision of a faint prior, which keeps a card that always wins, or is in every deck, finite.
_PRIOR: Final = 0.01
# Beyond this from the line of the tiers, a card hardly pulls it harder, so one outlier shifts no other card.
_OUTLIER: Final = 40 / _ELO
_MAX_NEWTON_STEPS: Final = 50


class Subject(NamedTuple):
    """Something that has a strength."""

    # "card", "affinity" or "link".
    kind: str
    # A card's id, an affinity, or a link such as "fire-2".
    id: str

    @classmethod
    def of_link(cls, link: LinkEffect) -> "Subject":
        return cls("link", f"{link.affinity}-{link.tier}")


class Estimate(NamedTuple):
    elo: float
    standard_error: float

    @property
    def margin(self) -> float:
        """Half of the 95% interval."""
        return 1.96 * self.standard_error


class Change(NamedTuple):
    difference: Estimate
    # A patch that does nothing gets this on any of its changes at most one time in twenty.
    beyond_noise: bool


class Strengths:
    """Fits a battle's log-odds as the sum of one deck's cards and links, less the other's."""

    def __init__(self, settings: ClashSettings, jobs: int, key: bytes, run: RunJobs) -> None:
        """Every card of the catalog must fit some legal deck."""
        fight = partial(fight_at_random, settings, BATTLES_PER_JOB)
        fought = run([partial(fight, derive(key, str(job))) for job in range(jobs)])
        cards = settings.catalog.cards
        design = _design(fought, len(cards) + len(LINK_EFFECTS))
        scores = np.concatenate([sample.scores for sample in fought])
        log_odds, inverse_hessian = _fit(design, scores)

        tiers = np.array([card.tier for card in cards], dtype=float)
        for_tier, slopes, per_tier = _less_the_tiers_line(log_odds[: len(cards)], tiers)
        # Each subject is a weighted sum of the cards' strengths for their tiers, and of the links'.
        columns = np.eye(len(log_odds))
        sums = {Subject("card", card.id): columns[place] for place, card in enumerate(cards)}
        for affinity in Affinity:
            if places := [place for place, card in enumerate(cards) if card.affinity is affinity]:
                sums[Subject("affinity", affinity.value)] = columns[places].mean(axis=0)
        seen = abs(design).sum(axis=0)
        for place, link in enumerate(LINK_EFFECTS, len(cards)):
            if seen[place]:
                sums[Subject.of_link(link)] = columns[place]
        weights, jacobian = np.array(list(sums.values())), columns.copy()
        jacobian[: len(cards), : len(cards)] = slopes

        self.elo_per_tier = _ELO * per_tier
        self._rows = {subject: row for row, subject in enumerate(sums)}
        self._elo = _ELO * weights @ np.concatenate([for_tier, log_odds[len(cards) :]])
        # The sandwich estimator, which holds although battles are not really sums of cards.
        self._bread = _ELO * weights @ jacobian @ inverse_hessian
        self._surprises = design.multiply((scores - special.expit(design @ log_odds))[:, None]).tocsr()
        self._variances = self._covariances(self, list(sums)) + _PRIOR * (self._bread**2).sum(axis=1)

    def estimates(self) -> dict[Subject, Estimate]:
        return {
            subject: Estimate(float(self._elo[row]), math.sqrt(self._variances[row]))
            for subject, row in self._rows.items()
        }

    def changes_from(self, old: "Strengths") -> dict[Subject, Change]:
        """For the subjects that both have. Battles that shared their luck make a difference less noisy."""
        shared = [subject for subject in self._rows if subject in old._rows]
        # Bonferroni's correction, since there are dozens of chances of a false alarm.
        threshold = float(special.ndtri(1 - 0.025 / max(1, len(shared))))
        changes = {}
        for subject, covariance in zip(shared, self._covariances(old, shared), strict=True):
            row, old_row = self._rows[subject], old._rows[subject]
            error = math.sqrt(max(0, self._variances[row] + old._variances[old_row] - 2 * covariance))
            elo = float(self._elo[row] - old._elo[old_row])
            changes[subject] = Change(Estimate(elo, error), abs(elo) > threshold * error)
        return changes

    def _covariances(self, other: "Strengths", subjects: list[Subject]) -> Array:
        """Between each subject's Elo here and in `other`. Only battles with the same number are related."""
        both = min(self._surprises.shape[0], other._surprises.shape[0])
        meat = (self._surprises[:both].T @ other._surprises[:both]).toarray()
        ours, theirs = (fit._bread[[fit._rows[subject] for subject in subjects]] for fit in (self, other))
        covariances: Array = ((ours @ meat) * theirs).sum(axis=1)
        return covariances


def _design(samples: list[Sample], columns: int) -> sparse.csr_array:
    """A row for each battle: how many of each card and link the first deck has, less the second."""
    parts = np.concatenate([sample.parts for sample in samples])
    starts = np.concatenate([[0], *[sample.parts_per_deck for sample in samples]]).cumsum()
    counts = sparse.csr_array((np.ones(len(parts)), parts, starts), (len(starts) - 1, columns))
    return counts[::2] - counts[1::2]


def _fit(design: sparse.csr_array, scores: Array) -> tuple[Array, Array]:
    """The log-odds of each column by Newton's method, and the inverse of the Hessian there."""
    log_odds = np.zeros(design.shape[1])
    for _ in range(_MAX_NEWTON_STEPS):
        expected = special.expit(design @ log_odds)
        hessian = (design.T @ design.multiply((expected * (1 - expected))[:, None])).toarray()
        inverse = np.linalg.inv(hessian + _PRIOR * np.eye(len(log_odds)))
        step = inverse @ (design.T @ (scores - expected) - _PRIOR * log_odds)
        # A long step can overshoot, when some card nearly always wins.
        log_odds += step / max(1, abs(step).max() / 2)
        if abs(step).max() < 1e-4:
            break
    return log_odds, inverse


def _less_the_tiers_line(log_odds: Array, tiers: Array) -> tuple[Array, Array, float]:
    """What a robust straight line on tier leaves over, the derivatives of that, and the line's slope."""
    line = np.column_stack([np.ones(len(tiers)), tiers - tiers.mean()])
    fit = optimize.least_squares(
        lambda terms: line @ terms - log_odds, [0, 0], lambda _: line, loss="soft_l1", f_scale=_OUTLIER
    )
    left = log_odds - line @ fit.x
    pull = line.T * (1 + (left / _OUTLIER) ** 2) ** -1.5
    return left, np.eye(len(tiers)) - line @ np.linalg.pinv(pull @ line) @ pull, float(fit.x[1])
