"""Runs the locust scenarios, and checks locust's count of actions against the server's.

With no SCENARIO it runs the mix. With no --target it starts a server of its own.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import click
from own_server import own_server, read_metric
from target import check_target, trusted_network_option

SCENARIOS: Final = ("Frontend", "Bot", "Battler", "Spectator", "Browser")
ACTIONS: Final = "arbiter_actions_total"
# How long the matches under way get to finish when the time is up.
STOP_SECONDS: Final = 120


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("scenarios", nargs=-1, type=click.Choice(SCENARIOS), metavar=f"[{'|'.join(SCENARIOS)}]...")
@click.option("--seconds", type=click.IntRange(1, 86_400), default=30, help="How long to start matches.")
@click.option("--users", type=click.IntRange(1, 1000), default=40, help="Visitors at a time.")
@click.option(
    "--think-seconds", type=click.FloatRange(0, 5), default=0.2, help="A person's mean time to move."
)
@click.option("--target", metavar="HOST:PORT", help="Your own server. Put its operator key in ARBITER_KEY.")
@click.option("--web", metavar="HOST:PORT", help="Its web port. Without it, the mix has no Browser.")
@trusted_network_option
@click.option("--metrics", metavar="HOST:PORT", help="Its metrics, if nobody else is playing on it.")
@click.option("--report", type=click.Path(dir_okay=False, path_type=Path), default="out/loadtest.html")
def main(
    scenarios: tuple[str, ...],
    seconds: int,
    users: int,
    think_seconds: float,
    target: str | None,
    web: str | None,
    trusted_network: bool,
    metrics: str | None,
    report: Path,
) -> None:
    if (metrics or web) and not target:
        raise click.UsageError("--metrics and --web need --target")
    if target and not web:
        if "Browser" in scenarios:
            raise click.UsageError("Browser needs --web")
        scenarios = scenarios or SCENARIOS[:-1]
    for given in filter(None, (target, web)):
        check_target(given, trusted_network)
    report.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=report.parent) as folder, ExitStack() as stack:
        address = target
        if not target:
            _, address, metrics, web = stack.enter_context(own_server(Path(folder), "--web", "127.0.0.1:0"))
        before = read_metric(metrics, ACTIONS) if metrics else 0
        # In a process of its own, since importing locust patches the standard library for gevent.
        command: list[object] = [
            *(sys.executable, "-m", "locust", "--locustfile", Path(__file__).with_name("locustfile.py")),
            *("--headless", "--only-summary", "--host", address, "--think-seconds", think_seconds),
            *("--users", users, "--spawn-rate", min(users, 100), "--run-time", seconds),
            *("--stop-timeout", STOP_SECONDS, "--html", report, "--json-file", f"{folder}/stats", *scenarios),
            *(["--web", web] if web else []),
            *(["--trusted-network"] if trusted_network else []),
        ]
        variables = os.environ if target else {**os.environ, "ARBITER_KEY": ""}
        if subprocess.run(list(map(str, command)), env=variables).returncode:
            raise click.ClickException(f"the load test failed; see above, and {report}")
        stats = json.loads(Path(folder, "stats.json").read_text())
        sent = sum(entry["num_requests"] for entry in stats if entry["method"] == "action")
        counted = read_metric(metrics, ACTIONS) - before if metrics else sent
    if not sent:
        raise click.ClickException("no action was played")
    if counted != sent:
        raise click.ClickException(f"locust counted {sent} actions, but the server counted {counted}")
    click.echo(
        f"Locust counted {sent} actions{', and so did the server' if metrics else ''}. Report: {report}"
    )


if __name__ == "__main__":
    main()
