"""How much work a study does, and how it is shared out. A job has its own key, so any worker may run it."""

import math
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

MIN_EFFORT: Final = 0.01
MAX_EFFORT: Final = 25
# The climbs of one round, and so the most cores that the search can use.
CLIMBS: Final = 16
CHALLENGE_ROUNDS: Final = 4
_MAX_SAMPLING_JOBS: Final = 1_000


class RunJobs(Protocol):
    def __call__(self, jobs: Sequence[Callable[[], T]], /) -> list[T]:
        """What each job returns, in order. A job can be pickled."""


class Budget(NamedTuple):
    # Jobs of random battles.
    sampling_jobs: int
    rounds: int
    # What one climb judges a deck by, and what it may spend in all.
    battles: int
    swings: int

    @property
    def jobs(self) -> int:
        """A round has its climbs, and as many jobs that fight the new decks against the old."""
        return self.sampling_jobs + CLIMBS * (1 + 2 * self.rounds + CHALLENGE_ROUNDS)


def budget_for(cards: int, effort: float) -> Budget:
    # Under a tenth of the usual battles, the intervals would cover less than they say.
    sampling_jobs = min(math.ceil(cards * max(effort, 0.1)), _MAX_SAMPLING_JOBS)
    # Half of any further work goes into more rounds, and half into each round.
    scale = math.sqrt(effort * math.sqrt(max(1, cards / 60)))
    return Budget(sampling_jobs, round(32 * scale), round(100 * scale), round(250_000 * scale))
