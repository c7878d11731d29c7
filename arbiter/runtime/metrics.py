"""The server's Prometheus metrics. Every label takes its values from a fixed set, never from a caller."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Final

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from arbiter.runtime.limits import Limits
from arbiter.store.heads import Loss
from arbiter.tournament.results import Cause

_SECONDS: Final = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """Each replica counts what it commits itself, so sums over replicas count nothing twice."""

    def __init__(self, games: Iterable[str], limits: Limits) -> None:
        # Or each counter and histogram would have a `_created` gauge beside it, which nothing reads.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"arbiter_{name}_total", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"arbiter_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"arbiter_{name}_seconds", meaning, labels, buckets=_SECONDS, registry=registry)

        self.info = gauge("info", "Always 1.", "version", "compiled", "catalog_digest")
        self.calls = counter("calls", "Calls that have ended.", "method", "code")
        self.call_seconds = histogram("call_duration", "How long unary calls took.", "method")
        self.open_streams = gauge("open_streams", "Streams that are open.", "method")
        self.refusals = counter("refusals", "Refused calls, and refused items of a Play batch.", "reason")
        self.actions = counter("actions", "Accepted actions, without repeats or fallbacks.", "game")
        self.timeouts = counter("timeouts", "Times that a seat's clock ran out.", "game")
        self.matches_started = counter("matches_started", "Matches that were dealt.", "game")
        self.matches_finished = counter("matches_finished", "Matches that ended in a win or a draw.", "game")
        self.matches_aborted = counter("matches_aborted", "Matches that ended with no result.", "game")
        self.results_sent = counter("results_sent", "Results that WatchResults has read for its callers.")
        self.rated_results = counter("rated_results", "Results that were counted into ratings.", "game")
        self.rating_delay = gauge("rating_delay_seconds", "How long the oldest uncounted result has waited.")
        self.matches_set_aside = counter("matches_set_aside", "Failed attempts to replay a stored match.")
        self.live_matches = gauge("live_matches", "Unfinished matches that this replica drives.", "game")
        self.commit_seconds = histogram("commit_duration", "How long group commits took.")
        self.commit_conflicts = counter("commit_conflicts", "Inputs that another replica's came ahead of.")
        self.store_errors = counter("store_errors", "Failed commits, catch-ups and lease renewals.")
        self.store_losses = counter("store_losses", "Matches of which the store lost all, or inputs.", "lost")
        for loss in Loss:
            self.store_losses.labels(loss.value)
        self.store_up = gauge("store_up", "1 while the store answers, and 0 while it does not.")
        self.lag_seconds = histogram("lag", "How late the event loop ran. Clocks do not count this time.")
        self.stalls = counter("stalls", "Stalls and outages after which the open clocks were restarted.")
        self.throttled = counter("throttled", "Times that a caller waited for its allowance.", "resource")
        for resource in "calls", "loop", "rows":
            self.throttled.labels(resource)
        self.worker_queue = gauge("worker_queue", "Jobs that wait for a worker process.")
        self.running_tournaments = gauge("running_tournaments", "Tournaments that this replica drives.")
        self.tournaments_set_aside = counter("tournaments_set_aside", "Failed attempts to run a tournament.")
        self.tournament_forfeits = counter("tournament_forfeits", "Forfeits in tournaments.", "cause")
        for cause in Cause.TIMEOUT, Cause.ILLEGAL_ACTION, Cause.RESIGNED, Cause.CRASH, Cause.WITHDRAWN:
            self.tournament_forfeits.labels(cause)
        limit = gauge("limit", "The server's limits.", "name")
        for name, value in asdict(limits).items():
            limit.labels(name).set(value)
        by_game = (
            self.actions,
            self.timeouts,
            self.matches_started,
            self.matches_finished,
            self.matches_aborted,
            self.rated_results,
        )
        for game in games:
            self.live_matches.labels(game)
            for metric in by_game:
                metric.labels(game)
