"""scripts/check_wheel.py makes the same comparison between a compiled and an interpreted install."""

import os
import subprocess
import sys
from pathlib import Path

from arbiter.games import GAMES


def digests(hash_seed):
    command = [sys.executable, Path(__file__).with_name("digests.py")]
    environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
    return subprocess.check_output(command, env=environment, text=True, timeout=120).splitlines()


def test_two_processes_with_different_hash_seeds_give_the_same_digests():
    first = digests("1")
    assert first == digests("2")
    assert {line.split()[0] for line in first} == set(GAMES)
    assert len({line.split()[-1] for line in first}) == len(first)
