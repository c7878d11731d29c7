import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from arbiter.cli.demo.command import CLASH_BATTLES, COLOR_CLASH_MATCHES
from tests.offline.runs import alive
from tests.servers import eventually


@contextmanager
def demo(folder):
    """The demo, once it has started the others; those processes; and what it has printed by then."""
    # A user's own settings must not reach the demo's server.
    variables = {"TMPDIR": str(folder), "ARBITER_OPERATOR_KEYS": "no-such-file"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "arbiter", "demo"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **pipes) as process:
        try:
            printed = process.stdout.readline() + process.stdout.readline()
            children = [psutil.Process(int(pid)) for pid in re.findall(r"process (\d+)", printed)]
            assert len(children) == 3, printed
            yield process, children, printed
        finally:
            process.kill()


def test_the_demo_plays_verifies_measures_and_leaves_nothing_behind(tmp_path):
    with demo(tmp_path) as (process, children, printed):
        printed += process.stdout.read()
        assert (process.wait(), process.stderr.read()) == (0, "")
    for game, count in ("Color Clash", COLOR_CLASH_MATCHES), ("Clash", CLASH_BATTLES):
        [line] = re.findall(rf"^  {game} +{count} played: (.*)", printed, re.MULTILINE)
        assert sum(map(int, re.findall(r"(\d+) [(d]", line))) == count
    assert "Round 1" in printed and " hits " in printed
    assert f"Replayed all {COLOR_CLASH_MATCHES + CLASH_BATTLES} records" in printed
    # The public key and two digests.
    assert len(set(re.findall(r"\b[0-9a-f]{64}\b", printed))) == 3
    [moves] = re.findall(r"([\d,]+) moves in", printed)
    assert int(moves.replace(",", "")) > 7 * COLOR_CLASH_MATCHES
    assert not any(map(alive, children)) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("victim", "words"), [(None, "Aborted!"), (1, "Error: the strategist process ended with status -9.")]
)
def test_ctrl_c_or_a_dead_process_stops_everything(tmp_path, victim, words):
    with demo(tmp_path) as (process, children, _):
        children[victim].kill() if victim else process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (1, words)
    assert not any(map(alive, children)) and not list(tmp_path.iterdir())


async def test_even_kill_9_leaves_no_orphan(tmp_path):
    with demo(tmp_path) as (process, children, _):
        process.kill()
    await eventually(lambda: not any(map(alive, children)))
