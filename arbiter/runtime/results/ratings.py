"""The task that counts rated results as they come."""

import asyncio
from contextlib import suppress
from typing import Final

from arbiter.runtime.metrics import Metrics
from arbiter.runtime.signals import Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from arbiter.store.ratings import RatingStore

# The key of the signal that this replica has stored a rated match's end. Other replicas find it by polling.
RATED_RESULTS: Final = "rated"
# Few, since on SQLite moves wait for the transaction.
COUNTED_AT_ONCE: Final = 25
# So that a busy server's results share a transaction.
REST_SECONDS: Final = 0.05


async def count_results(store: RatingStore, signals: Signals, metrics: Metrics) -> None:
    """Every replica runs this. The store lets only one of them count each result."""
    wakeup = Wakeup()
    with signals.listening(Topic.RESULTS, RATED_RESULTS, wakeup):
        while True:
            pause = signals.poll_seconds
            with suppress(StoreError):
                while (delay_ms := await store.delay_ms()) is not None:
                    metrics.rating_delay.set(delay_ms / 1000)
                    for game in await store.count(COUNTED_AT_ONCE):
                        metrics.rated_results.labels(game).inc()
                metrics.rating_delay.set(0)
                pause = signals.quiet_poll_seconds
            await wakeup.wait_up_to(pause)
            await asyncio.sleep(REST_SECONDS)
