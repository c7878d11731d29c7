"""The command on a system, such as Windows, that lacks what the server needs."""

import subprocess
import sys

import click

from arbiter.cli import COMMANDS, UNIX_ONLY, arbiter

PROGRAM = f"""
import asyncio, shlex, sys
from click.testing import CliRunner
sys.modules.update(dict.fromkeys({sorted(UNIX_ONLY)}))
from arbiter.cli import arbiter
for line in sys.argv[1:]:
    print(CliRunner().invoke(arbiter, shlex.split(line), catch_exceptions=False).output.splitlines()[0])
"""


def test_the_help_and_the_client_commands_need_no_unix_only_module():
    clients = [
        "",
        "bot",
        "battle",
        "deck",
        "cards",
        "replay",
        "verify",
        "timeline",
        "keys",
        "tournament watch",
    ]
    lines = [f"{name} --help" for name in clients] + ["--version", "serve --help"]
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, *lines], text=True).splitlines()
    assert [line.split()[0] for line in printed] == ["Usage:"] * len(clients) + ["arbiter", "Error:"]
    assert "needs Linux or macOS" in printed[-1]


def test_the_help_lists_each_command_by_the_first_sentence_of_its_own():
    for name, (_, summary) in COMMANDS.items():
        assert arbiter.get_command(click.Context(arbiter), name).get_short_help_str(200) == summary
