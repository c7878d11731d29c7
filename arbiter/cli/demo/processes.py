"""The demo's server and bots, each a real `arbiter` command in a process of its own."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Final

import click

from arbiter.server.scrape import read_metrics

POLL_SECONDS: Final = 0.05
STOP_SECONDS: Final = 5.0


class Process:
    """What it prints goes to a file in `folder`, so it never waits for a reader."""

    def __init__(self, name: str, folder: Path, *arguments: str, **variables: str) -> None:
        self.name = name
        self._output = folder / f"{name}.log"
        # The user's own settings are for the user's own server.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("ARBITER_")}
        with self._output.open("wb") as output:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "arbiter.cli.demo.child", *arguments],
                env=inherited | variables,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # Ctrl-C then reaches the demo alone, which stops the others in order.
                start_new_session=True,
            )
        self.pid = self._popen.pid

    def lines(self) -> list[str]:
        """The lines that it has finished printing."""
        return self._output.read_text(errors="replace").split("\n")[:-1]

    def check(self) -> None:
        if (status := self._popen.poll()) is not None:
            last = "".join(self.lines()[-1:]) if status > 0 else ""
            raise click.ClickException(f"the {self.name} process ended with status {status}. {last}".strip())

    def stop(self) -> None:
        assert self._popen.stdin is not None
        self._popen.stdin.close()
        self._popen.terminate()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(STOP_SECONDS)
        finally:
            self._popen.kill()
            self._popen.wait()


class ServerProcess(Process):
    def __init__(self, folder: Path) -> None:
        ports = ["--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
        store = f"sqlite:///{folder / 'arbiter.db'}"
        super().__init__("server", folder, "serve", *ports, "--store", store, "--drain-time", "0s")
        self.address = self._metrics_address = ""

    async def listening(self) -> None:
        while not self.address:
            await asyncio.sleep(POLL_SECONDS)
            for entry in [json.loads(line) for line in self.lines() if line.startswith("{")]:
                if entry["event"] == "listening":
                    self.address, self._metrics_address = entry["grpc"], entry["metrics"]

    @property
    def metrics_url(self) -> str:
        return f"http://{self._metrics_address}/metrics"

    async def metrics(self) -> dict[str, float]:
        return await asyncio.to_thread(read_metrics, self._metrics_address)
