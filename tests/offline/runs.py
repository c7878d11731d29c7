"""Runs the real `arbiter tournament` command, and watches the processes that it starts."""

import json
import shlex
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ARBITER = [sys.executable, "-m", "arbiter"]
HOUSE = ["--bot", "random", "--bot", "strategist"]


def arbiter(*arguments, cwd=None):
    return subprocess.run(
        [*ARBITER, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=150
    )


def result_of(*arguments, cwd=None):
    run = arbiter("tournament", *arguments, "--format", "json", cwd=cwd)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def row_of(result, name):
    return next(row for row in result["standings"] if row["name"] == name)


def write_bot(path, act="", top=""):
    """A Color Clash bot that runs `act` and then plays its first legal move."""
    body = textwrap.indent(textwrap.dedent(act).strip(), " " * 8)
    path.write_text(
        f"import os, random, subprocess, sys, time\n{textwrap.dedent(top)}\n"
        f"class Bot:\n    def act(self, view):\n{body}\n        return view.legal_moves[0]\n"
    )
    return path.name


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def running(*arguments, cwd=None):
    command = [*ARBITER, "tournament", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=cwd, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def stdio_bot(conduct):
    """As `--bot` takes it. line_bot.py has the kinds of conduct."""
    return "stdio:" + shlex.join(
        [sys.executable, "-E", str(Path(__file__).parents[1] / "entrants/line_bot.py"), conduct]
    )
