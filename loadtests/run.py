"""Runs the locust scenarios, and checks locust's count of actions against the server's.

With no SCENARIO it runs the mix. With no --target it starts a server of its own.
"""

import json
import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import click
from prometheus_client.parser import text_string_to_metric_families

SCENARIOS: Final = ("Frontend", "Bot", "Battler", "Spectator")
START_SECONDS: Final = 90
# How long the matches under way get to finish when the time is up.
STOP_SECONDS: Final = 120


@contextmanager
def _own_server(folder: Path) -> Iterator[tuple[str, str]]:
    """Gives the gRPC and metrics addresses."""
    command = [sys.executable, "-m", "arbiter", "serve", "--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
    command += ["--store", f"sqlite:///{folder}/arbiter.db", "--drain-time", "0s"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ARBITER_")}
    log, deadline = folder / "server.log", time.monotonic() + START_SECONDS
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, env=variables) as server:
        try:
            while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise click.ClickException(f"the server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            listening = json.loads(lines[0])
            yield listening["grpc"], listening["metrics"]
        finally:
            server.terminate()


def _actions_counted(metrics: str) -> int:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://{metrics}/metrics", timeout=30) as page:
            families = text_string_to_metric_families(page.read().decode())
    except OSError as error:
        raise click.ClickException(f"cannot read the metrics at {metrics}: {error}") from None
    samples = [sample for family in families for sample in family.samples]
    return int(sum(sample.value for sample in samples if sample.name == "arbiter_actions_total"))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("scenarios", nargs=-1, type=click.Choice(SCENARIOS), metavar=f"[{'|'.join(SCENARIOS)}]...")
@click.option("--seconds", type=click.IntRange(1, 86_400), default=30, help="How long to start matches.")
@click.option("--users", type=click.IntRange(1, 1000), default=40, help="Visitors at a time.")
@click.option(
    "--think-seconds", type=click.FloatRange(0, 5), default=0.2, help="A person's mean time to move."
)
@click.option("--target", metavar="HOST:PORT", help="Your own server. Put its operator key in ARBITER_KEY.")
@click.option("--metrics", metavar="HOST:PORT", help="Its metrics, if nobody else is playing on it.")
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), default="out/loadtest.html")
def main(
    scenarios: tuple[str, ...],
    seconds: int,
    users: int,
    think_seconds: float,
    target: str | None,
    metrics: str | None,
    report: Path,
) -> None:
    if metrics and not target:
        raise click.UsageError("--metrics needs --target")
    report.parent.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=report.parent) as folder,
        nullcontext((target, metrics)) if target else _own_server(Path(folder)) as (address, metrics),
    ):
        before = _actions_counted(metrics) if metrics else 0
        # In a process of its own, since importing locust patches the standard library for gevent.
        command: list[object] = [
            *(sys.executable, "-m", "locust", "--locustfile", Path(__file__).with_name("locustfile.py")),
            *("--headless", "--only-summary", "--host", address, "--think-seconds", think_seconds),
            *("--users", users, "--spawn-rate", min(users, 100), "--run-time", seconds),
            *("--stop-timeout", STOP_SECONDS, "--html", report, "--json-file", f"{folder}/stats", *scenarios),
        ]
        variables = os.environ if target else {**os.environ, "ARBITER_KEY": ""}
        if subprocess.run(list(map(str, command)), env=variables).returncode:
            raise click.ClickException(f"the load test failed; see above, and {report}")
        stats = json.loads(Path(folder, "stats.json").read_text())
        sent = sum(entry["num_requests"] for entry in stats if entry["method"] == "action")
        counted = _actions_counted(metrics) - before if metrics else sent
    if not sent:
        raise click.ClickException("no action was played")
    if counted != sent:
        raise click.ClickException(f"locust counted {sent} actions, but the server counted {counted}")
    click.echo(
        f"Locust counted {sent} actions{', and so did the server' if metrics else ''}. Report: {report}"
    )


if __name__ == "__main__":
    main()
