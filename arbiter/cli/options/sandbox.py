"""The options of the sandbox, for the commands that run strangers' bots."""

from collections.abc import Callable
from typing import Final, TypeVar

import click

from arbiter.entrants.sandbox.bubblewrap import Sandbox

F = TypeVar("F", bound=Callable[..., object])

_CAPS: Final = (
    ("--sandbox-memory", "MIB", 64, f"The most memory for a bot: {Sandbox.memory_mb:,} by default."),
    ("--sandbox-processes", "N", 1, f"The most processes and threads: {Sandbox.processes} by default."),
    ("--sandbox-scratch", "MIB", 1, f"The size of a bot's /tmp: {Sandbox.scratch_mb} by default."),
)
_MAX_CAP: Final = 1 << 20


def sandbox_options(default: bool | None) -> Callable[[F], F]:
    """The command passes the four values to `chosen_sandbox`."""

    def decorate(command: F) -> F:
        for flag, unit, least, text in reversed(_CAPS):
            click.option(flag, type=click.IntRange(least, _MAX_CAP), metavar=unit, help=text)(command)
        text = "Run each Python or stdio bot under bubblewrap, with no network and only its own files."
        return click.option("--sandbox/--no-sandbox", default=default, help=text)(command)

    return decorate


def chosen_sandbox(
    sandbox: bool, memory: int | None, processes: int | None, scratch: int | None
) -> Sandbox | None:
    if sandbox:
        return Sandbox(
            memory or Sandbox.memory_mb, processes or Sandbox.processes, scratch or Sandbox.scratch_mb
        )
    if memory or processes or scratch:
        raise click.UsageError("the sandbox's caps need --sandbox")
    return None
