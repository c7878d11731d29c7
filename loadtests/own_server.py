"""A server that a load test starts for itself, on 127.0.0.1, and the reading of a server's metrics."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final, NamedTuple

import click

from arbiter.server.scrape import read_metrics

START_SECONDS: Final = 180


class Server(NamedTuple):
    pid: int
    grpc: str
    metrics: str
    web: str


@contextmanager
def own_server(folder: Path, *flags: str, program: str = "-marbiter") -> Iterator[Server]:
    """Its store is `arbiter.db` in `folder`, and its log is `server.log`."""
    command = [sys.executable, program, "serve", "--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
    command += ["--store", f"sqlite:///{folder}/arbiter.db", "--drain-time", "0s", *flags]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ARBITER_")}
    log, deadline = folder / "server.log", time.monotonic() + START_SECONDS
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, env=variables) as server:
        try:
            while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise click.ClickException(f"the server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            listening = json.loads(lines[0])
            yield Server(server.pid, listening["grpc"], listening["metrics"], listening.get("web", ""))
        finally:
            server.terminate()


def read_metric(address: str, name: str) -> int:
    """The sum of the metric's samples."""
    try:
        return int(read_metrics(address)[name])
    except OSError as error:
        raise click.ClickException(f"cannot read the metrics at {address}: {error}") from None
