"""What a result does to its players' ratings, and the task that counts results as they come."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from openskill.models import PlackettLuce

from arbiter.match.outcome import Result
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.signals import Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from arbiter.store.ratings import Rating, RatingStore

# The key of the signal that this replica has stored a rated match's end. Other replicas find it by polling.
RATED_RESULTS: Final = "rated"
# Few, since on SQLite moves wait for the transaction.
COUNTED_AT_ONCE: Final = 25
# So that a busy server's results share a transaction.
REST_SECONDS: Final = 0.05

_MODEL: Final = PlackettLuce()


def rate(result: Result, before: Sequence[Rating]) -> list[Rating]:
    """The winner comes first, the others who stayed tie, and those who left come last."""
    leavers = {gone.seat for gone in result.departures}
    places = [0 if seat == result.winner else 2 if seat in leavers else 1 for seat in range(len(before))]
    after = _after_places(before, places)
    if len(leavers) > 1:
        # A tie for last could raise the weakest of them, so each is rated as if it alone came last.
        for leaver in leavers:
            after[leaver] = _after_places(before, [*places[:leaver], 3, *places[leaver + 1 :]])[leaver]
    return after


def _after_places(before: Sequence[Rating], places: Sequence[float]) -> list[Rating]:
    teams = _MODEL.rate([[_MODEL.rating(old.mu, old.sigma)] for old in before], ranks=list(places))
    return [Rating(new.mu, new.sigma, old.matches + 1) for [new], old in zip(teams, before, strict=True)]


async def count_results(store: RatingStore, signals: Signals, metrics: Metrics) -> None:
    """Every replica runs this. The store lets only one of them count each result."""
    wakeup = Wakeup()
    with signals.listening(Topic.RESULTS, RATED_RESULTS, wakeup):
        while True:
            pause = signals.poll_seconds
            with suppress(StoreError):
                while (delay_ms := await store.delay_ms()) is not None:
                    metrics.rating_delay.set(delay_ms / 1000)
                    for game in await store.count(COUNTED_AT_ONCE, rate):
                        metrics.rated_results.labels(game).inc()
                metrics.rating_delay.set(0)
                pause = signals.quiet_poll_seconds
            await wakeup.wait_up_to(pause)
            await asyncio.sleep(REST_SECONDS)
