"""The `arbiter` command."""

from importlib import import_module
from typing import Any

import click

from arbiter.core.refusal import Refusal
from arbiter.text.terminal import escaped

# The module that defines each subcommand as its `command`, in the order of the help.
COMMANDS = {
    "demo": "arbiter.cli.demo.command",
    "serve": "arbiter.cli.serve.command",
    "tournament": "arbiter.cli.tournament.command",
    "ladder": "arbiter.cli.ladder",
    "bot": "arbiter.cli.bot.command",
    "battle": "arbiter.cli.battle",
    "deck": "arbiter.cli.deck",
    "cards": "arbiter.cli.cards",
    "replay": "arbiter.cli.replay.command",
    "verify": "arbiter.cli.verify",
    "timeline": "arbiter.cli.timeline",
    "keys": "arbiter.cli.keys",
    "store": "arbiter.cli.store",
}


class _Commands(click.Group):
    """Imports a subcommand only when it is used, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(COMMANDS[cmd_name]).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Every command's errors pass through here, and any of them may quote a stranger's file."""
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            error.message = _shown(error.message)  # type: ignore[misc]
            raise
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of the output has gone.
        except (Refusal, OSError) as error:
            raise click.ClickException(_shown(str(error))) from None


def _shown(message: str) -> str:
    """A line that quotes a huge value loses its middle."""
    lines = message.split("\n")
    return escaped("\n".join(line if len(line) < 1000 else f"{line[:500]}...{line[-400:]}" for line in lines))


def _show_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        # Slow to import, and only this option needs it.
        from arbiter.core import build

        click.echo(f"arbiter {build.version()} ({'compiled' if build.is_compiled() else 'interpreted'})")
        ctx.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version, and whether the engines are compiled.",
)
def arbiter() -> None:
    """A headless referee for Color Clash and Clash."""


def main() -> None:
    arbiter(prog_name="arbiter")
