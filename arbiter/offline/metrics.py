"""A running tournament's Prometheus metrics. Where a server counts the same thing, the name is the same."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from arbiter.tournament.results import Cause
from arbiter.tournament.schedule import Schedule


class _Progress(Collector):
    """Reads the schedule when it is scraped, so matches cost nothing more. The limit on bots bounds `bot`."""

    def __init__(self, schedule: Schedule, game: str) -> None:
        self._schedule = schedule
        self._game = game

    def collect(self) -> Iterator[Metric]:
        schedule = self._schedule
        wins: Counter[int] = Counter()
        faults: Counter[tuple[int, Cause]] = Counter()
        for pairing in schedule.pairings:
            # The runner's thread may add to these meanwhile, and copying one is a single step.
            wins.update(dict(pairing.wins))
            faults.update(dict(pairing.fault_counts))
        for name, meaning, value in (
            ("actions", "Accepted actions.", sum(pairing.actions for pairing in schedule.pairings)),
            ("matches_finished", "Matches that ended in a win or a draw.", schedule.played),
        ):
            by_game = CounterMetricFamily(f"arbiter_{name}", meaning, labels=["game"])
            by_game.add_metric([self._game], value)
            yield by_game
        yield GaugeMetricFamily(
            "arbiter_tournament_expected_matches", "Matches in all, unless it stops early.", schedule.expected
        )
        won = CounterMetricFamily("arbiter_tournament_wins", "Matches won.", labels=["bot"])
        lost = CounterMetricFamily(
            "arbiter_tournament_forfeits", "Matches forfeited.", labels=["bot", "cause"]
        )
        for number, entrant in enumerate(schedule.plan.entrants):
            won.add_metric([entrant.name], wins[number])
            for cause in Cause:
                lost.add_metric([entrant.name, cause], faults[number, cause])
        yield from (won, lost)


@contextmanager
def serve_metrics(host: str, port: int, schedule: Schedule, game: str) -> Iterator[int]:
    """Gives the port that it listens on."""
    registry = CollectorRegistry()
    registry.register(_Progress(schedule, game))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise OSError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
