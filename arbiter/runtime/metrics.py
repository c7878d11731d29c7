"""The server's Prometheus metrics. Every label takes its values from a fixed set, never from a caller."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from typing import Final, TypeVar

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from arbiter.match.inputs import LeaveCause
from arbiter.runtime.limits import Limits
from arbiter.store.database.heads import Loss
from arbiter.tournament.results import Cause

_SECONDS: Final = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

Metric = TypeVar("Metric", Counter, Gauge)


def _series(metric: Metric, values: Iterable[str]) -> dict[str, Metric]:
    """Starts each at 0, so that its first rise shows. Keeping them also saves a slow `labels` call."""
    return {value: metric.labels(value) for value in values}


class Metrics:
    """Each replica counts what it commits itself, so sums over replicas count nothing twice."""

    def __init__(self, games: Collection[str], limits: Limits) -> None:
        # Or each counter and histogram would have a `_created` gauge beside it, which nothing reads.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"arbiter_{name}_total", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"arbiter_{name}", meaning, labels, registry=registry)

        def histogram(
            name: str, meaning: str, *labels: str, buckets: Sequence[float] = _SECONDS
        ) -> Histogram:
            return Histogram(f"arbiter_{name}_seconds", meaning, labels, buckets=buckets, registry=registry)

        def by_game(name: str, meaning: str) -> dict[str, Counter]:
            return _series(counter(name, meaning, "game"), games)

        self.info = gauge("info", "Always 1.", "version", "compiled", "catalog_digest")
        self.calls = counter("calls", "Calls that have ended.", "method", "code")
        self.call_seconds = histogram("call_duration", "How long unary calls took.", "method")
        self.open_streams = gauge("open_streams", "Streams that are open.", "method")
        self.refusals = counter("refusals", "Refused calls, and refused items of a Play batch.", "reason")
        self.actions = by_game("actions", "Accepted actions, without repeats or fallbacks.")
        self.house_actions = by_game("house_actions", "Those of the actions that house bots made.")
        self.timeouts = by_game("timeouts", "Times that a seat's clock ran out.")
        self.matches_started = by_game("matches_started", "Matches that were dealt.")
        self.matches_finished = by_game("matches_finished", "Matches that ended in a win or a draw.")
        self.matches_aborted = by_game("matches_aborted", "Matches that ended with no result.")
        departures = counter("departures", "Seats that left a match before its end.", "cause")
        self.departures = _series(departures, [cause.value for cause in LeaveCause])
        self.connected_seats = gauge("connected_seats", "Seats that have a stream open to this replica.")
        self.quick_match_seconds = histogram(
            "quick_match_wait",
            "How long players waited for a seat.",
            buckets=(0.1, 1, 5, 15, 30, 60, 180, 600),
        )
        self.quick_match_stuck = gauge(
            "quick_match_stuck_seconds", "The longest wait in a queue that has enough players for a match."
        )
        self.results_sent = counter("results_sent", "Results that WatchResults has read for its callers.")
        self.rated_results = counter("rated_results", "Results that were counted into ratings.", "game")
        # The store may have results of a game that only a newer replica knows, so this takes any label.
        _series(self.rated_results, games)
        self.rating_delay = gauge("rating_delay_seconds", "How long the oldest uncounted result has waited.")
        self.matches_set_aside = counter("matches_set_aside", "Failed attempts to replay a stored match.")
        live = gauge("live_matches", "Unfinished matches that this replica drives.", "game")
        self.live_matches = _series(live, games)
        self.commit_seconds = histogram("commit_duration", "How long group commits took.")
        self.commit_conflicts = counter("commit_conflicts", "Inputs that another replica's came ahead of.")
        self.store_errors = counter("store_errors", "Failed commits, catch-ups and lease renewals.")
        losses = counter("store_losses", "Matches of which the store lost all, or inputs.", "lost")
        self.store_losses = _series(losses, [loss.value for loss in Loss])
        self.store_up = gauge("store_up", "1 while the store answers, and 0 while it does not.")
        self.lag_seconds = histogram("lag", "How late the event loop ran. Clocks do not count this time.")
        self.stalls = counter("stalls", "Stalls and outages after which the open clocks were restarted.")
        throttled = counter("throttled", "Times that a caller waited for its allowance.", "resource")
        self.throttled = _series(throttled, ["calls", "loop", "rows"])
        self.call_wait_seconds = histogram("call_wait", "How long calls waited to be accepted.")
        self.extra_seconds = gauge("extra_seconds", "The most time that waits gave a decision of late.")
        self.waiting_calls = gauge("waiting_calls", "Calls that wait for their caller's allowance.")
        self.arriving_bytes = gauge(
            "arriving_bytes", "Memory held for requests that are arriving or waiting."
        )
        dropped = counter("dropped", "Calls and connections that were dropped at a limit.", "limit")
        self.dropped = _series(dropped, ["arriving_megabytes", "caller_arriving_megabytes", "connections"])
        self.worker_queue = gauge("worker_queue", "Jobs that wait for a worker process.")
        self.running_tournaments = gauge("running_tournaments", "Tournaments that this replica drives.")
        self.tournaments_set_aside = counter("tournaments_set_aside", "Failed attempts to run a tournament.")
        self.tournament_forfeits = counter("tournament_forfeits", "Forfeits in tournaments.", "cause")
        causes = Cause.TIMEOUT, Cause.ILLEGAL_ACTION, Cause.RESIGNED, Cause.CRASH, Cause.WITHDRAWN
        _series(self.tournament_forfeits, causes)
        limit = gauge("limit", "The server's limits.", "name")
        for name, value in asdict(limits).items():
            limit.labels(name).set(value)
