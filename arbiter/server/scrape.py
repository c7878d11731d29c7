"""Reads a running server's metrics, for the demo, the load tests and the benchmarks."""

from collections import defaultdict
from contextlib import closing
from http.client import HTTPConnection
from typing import Final

from prometheus_client.parser import text_string_to_metric_families

TIMEOUT_SECONDS: Final = 30


def read_metrics(address: str) -> defaultdict[str, float]:
    """Each metric at HOST:PORT, summed over its labels. One that is missing reads as 0. Raises OSError."""
    # Unlike urllib, this never goes through `http_proxy`.
    with closing(HTTPConnection(address, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(f"it answered {response.status} {response.reason}")
        page = response.read().decode()
    sums: defaultdict[str, float] = defaultdict(float)
    for family in text_string_to_metric_families(page):
        for sample in family.samples:
            sums[sample.name] += sample.value
    return sums
