"""Runs a command that calls a server, in this process."""

from click.testing import CliRunner

from arbiter.cli import arbiter


def run(*arguments, **variables):
    return CliRunner().invoke(arbiter, list(map(str, arguments)), env=variables, catch_exceptions=False)
