"""Measures moves per CPU-second with one replica and with two, on a PostgreSQL cluster of its own.

    python loadtests/replicas.py

Each layout gets a fresh store with fsync on, and two runs of saturate.py at once. In `two`, each run has a
replica to itself. In `two-haproxy`, every call goes to the next replica, so half the matches are played on
one and driven by the other. It needs PostgreSQL and HAProxy, as tests/replicas does.
"""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final

import click
import psutil

ROOT: Final = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.postgres import Cluster, query  # noqa: E402
from tests.replicas.fleet import Fleet  # noqa: E402
from tests.servers import OPERATOR_KEY  # noqa: E402

REPLICAS: Final = {"sqlite": 1, "one": 1, "two": 2, "two-haproxy": 2}


def cpu_seconds(pids: Sequence[int]) -> float:
    """Of these processes and their children, whether running or ended."""
    total = 0.0
    for parent in map(psutil.Process, pids):
        for process in parent, *parent.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def measure(cluster: Cluster, layout: str, seconds: float, matches: int) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder}/arbiter.db" if layout == "sqlite" else cluster.create_database()
        fleet = stack.enter_context(Fleet(folder, url, REPLICAS[layout]))
        replicas = fleet.replicas
        groups = [replica.process.pid for replica in replicas], [cluster.process.pid]
        before = [cpu_seconds(group) for group in groups]
        generators = []
        for end in [fleet, fleet] if layout == "two-haproxy" else [replicas[0], replicas[-1]]:
            command = [sys.executable, str(ROOT / "loadtests" / "saturate.py"), "--json", "--streams", "1"]
            command += ["--target", end.address, "--key", OPERATOR_KEY]
            command += ["--seconds", str(seconds), "--matches", str(matches // 2)]
            generators.append(stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE)))
        outputs = [generator.communicate()[0] for generator in generators]
        if any(generator.returncode for generator in generators):
            raise click.ClickException(f"the load failed on the layout {layout}")
        arbiter, database = (cpu_seconds(group) - then for group, then in zip(groups, before, strict=True))
        summaries = [json.loads(output) for output in outputs]
        moves = sum(summary["actions"] for summary in summaries)
        counted = sum(replica.metric("arbiter_actions_total") for replica in replicas)
        if counted != moves:
            raise click.ClickException(f"the bots made {moves} moves, and the replicas counted {counted:.0f}")
        commits = sum(replica.metric("arbiter_commit_duration_seconds_count") for replica in replicas)
        figures = {
            "moves": moves,
            "moves a commit": moves / commits,
            "per second": moves / max(summary["seconds"] for summary in summaries),
            "per replica CPU-second": moves / arbiter,
        }
        if layout != "sqlite":
            [(stored, size)] = query(
                url,
                "SELECT count(*), pg_total_relation_size('inputs') + pg_total_relation_size('matches')"
                " FROM inputs",
            )
            if stored < moves:
                raise click.ClickException(f"the bots made {moves} moves, and the store has {stored}")
            figures["per PostgreSQL CPU-second"] = moves / database
            figures["per CPU-second of both"] = moves / (arbiter + database)
            figures["bytes a move"] = size / moves
    return figures


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--seconds", type=click.FloatRange(1, 3600), default=10, help="How long to load each layout.")
@click.option("--matches", type=click.IntRange(2, 100_000), default=1200, help="Matches in flight, in all.")
@click.option("--layout", "layouts", type=click.Choice(list(REPLICAS)), multiple=True, default=list(REPLICAS))
def main(seconds: float, matches: int, layouts: Sequence[str]) -> None:
    # So that the cluster and the servers are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Cluster(durable=True) as cluster:
        for layout in layouts:
            figures = measure(cluster, layout, seconds, matches)
            click.echo(f"{layout}: " + ", ".join(f"{value:,.0f} {name}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
