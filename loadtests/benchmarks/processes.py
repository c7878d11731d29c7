"""Runs the measured programs, and reads their CPU time and memory from the operating system."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import click
import environments
import psutil
from environments import OUT, ROOT

from arbiter.server.scrape import read_metrics

PROBES: Final = ROOT / "loadtests" / "benchmarks" / "probes"
SATURATE: Final = ROOT / "loadtests" / "saturate.py"
MAX_START_SECONDS: Final = 120
MAX_RUN_SECONDS: Final = 1800

Command = Sequence[object]


@dataclass(frozen=True)
class Run:
    """A program's JSON output, and what the work cost."""

    output: Mapping[str, Any]
    cpu_seconds: float
    wall_seconds: float

    @property
    def actions_per_cpu_second(self) -> float:
        return float(self.output["actions"] / self.cpu_seconds)


def run(*command: object) -> Run:
    """Runs a program to its end. The CPU time is its own and its children's."""
    cpu_before, began = _ended_children_cpu(), time.perf_counter()
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, env=_variables(), timeout=MAX_RUN_SECONDS)
    if done.returncode:
        raise click.ClickException(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return Run(json.loads(done.stdout), _ended_children_cpu() - cpu_before, time.perf_counter() - began)


class Server:
    """A process that has logged a JSON line with `"event": "listening"`."""

    def __init__(self, pid: int, listening: Mapping[str, Any], start_seconds: float) -> None:
        self.listening = listening
        self.start_seconds = start_seconds
        self._process = psutil.Process(pid)

    def cpu_seconds(self) -> float:
        times = [process.cpu_times() for process in self._family()]
        return sum(own.user + own.system + own.children_user + own.children_system for own in times)

    def resident_bytes(self) -> int:
        return sum(process.memory_info().rss for process in self._family())

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def keep_to_one_core(self) -> None:
        for thread in self._process.threads():
            os.sched_setaffinity(thread.id, [min(os.sched_getaffinity(0))])

    def serve(self, *client: object) -> Run:
        """Runs a client to its end. The CPU time is the server's."""
        cpu_before, counted_before = self.cpu_seconds(), self._counted_actions()
        done = run(*client)
        cpu_seconds, counted = self.cpu_seconds() - cpu_before, self._counted_actions() - counted_before
        if "metrics" in self.listening and counted != done.output["actions"]:
            raise click.ClickException(f"{done.output['actions']} actions were sent, but {counted} counted")
        return Run(done.output, cpu_seconds, done.wall_seconds)

    def saturate(self, *options: object) -> Run:
        return self.serve(python(), SATURATE, "--target", self.listening["grpc"], "--json", *options)

    def _counted_actions(self) -> float:
        if "metrics" not in self.listening:
            return 0
        return read_metrics(self.listening["metrics"])["arbiter_actions_total"]

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]


@contextmanager
def serving(*command: object) -> Iterator[Server]:
    with scratch() as folder, (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=_variables())
        try:
            while not (listening := _listening(folder / "log")):
                if process.poll() is not None or time.perf_counter() - began > MAX_START_SECONDS:
                    raise click.ClickException(f"{command[0]} did not start:\n{(folder / 'log').read_text()}")
                time.sleep(0.01)
            yield Server(process.pid, listening, time.perf_counter() - began)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def arbiter(folder: Path | None = None, flags: Command = ()) -> Iterator[Server]:
    """`arbiter serve` with its defaults and metrics, on the store in `folder` or else a new one."""
    with (
        scratch() as fresh,
        serving(
            *(environments.ours() / "arbiter", "serve", "--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"),
            *("--store", f"sqlite:///{folder or fresh}/arbiter.db", "--drain-time", "0s", *flags),
        ) as server,
    ):
        yield server


@contextmanager
def scratch() -> Iterator[Path]:
    # Not the system's temporary folder, which may be in memory, where an fsync is free.
    OUT.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=OUT) as folder:
        yield Path(folder)


def python() -> Path:
    return environments.ours() / "python"


def _listening(log: Path) -> dict[str, Any]:
    lines = [line for line in log.read_text().splitlines() if '"listening"' in line and line.endswith("}")]
    return json.loads(lines[0]) if lines else {}


def _variables() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARBITER_")}
    # gRPC would send even loopback through `http_proxy`.
    ours = {"NODE_ENV": "production", "PYTHONPATH": str(SATURATE.parent), "no_grpc_proxy": "127.0.0.1"}
    return inherited | ours


def _ended_children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
