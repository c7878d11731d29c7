"""The `arbiter` command."""

from importlib import import_module
from typing import Any

import click

from arbiter.core.refusal import Refusal
from arbiter.text.terminal import escaped

# The module that defines each subcommand as its `command`, and its line in the help.
COMMANDS = {
    "demo": ("arbiter.cli.demo.command", "Watch two bots play both games on a temporary server."),
    "serve": ("arbiter.cli.serve.command", "Run the arbiter until SIGTERM or Ctrl-C."),
    "tournament": ("arbiter.cli.tournament.command", "Play bots against each other and rate them."),
    "ladder": (
        "arbiter.cli.ladder",
        "Keep a standing ladder of the bots in FOLDER, and publish it as a static site.",
    ),
    "check": ("arbiter.cli.check", "Run one entry as a ladder would, and say what is wrong with it."),
    "bot": ("arbiter.cli.bot.command", "Play on a server with a bot, and print a line for each result."),
    "battle": ("arbiter.cli.battle", "Fight one Clash battle between two deck files."),
    "deck": ("arbiter.cli.deck", "Check a Clash deck, and see its faces, links, odds and best order."),
    "cards": ("arbiter.cli.cards", "List or export the Clash catalog."),
    "balance": ("arbiter.cli.balance", "Find which Clash cards are too strong, and which decks are best."),
    "modes": ("arbiter.cli.modes", "List, set and delete a server's modes."),
    "collection": ("arbiter.cli.collection", "Set and read the Clash cards that a player owns."),
    "replay": (
        "arbiter.cli.replay.command",
        "Replay a match's record, with every card shown.",
    ),
    "verify": ("arbiter.cli.verify", "Check a record offline: its signature, and every move."),
    "timeline": ("arbiter.cli.timeline", "Show when each input of a match on a server was stored."),
    "keys": (
        "arbiter.cli.keys",
        "Create operator keys, and manage players, their keys, and the key that signs records.",
    ),
    "ratings": ("arbiter.cli.ratings", "Read a server's leaderboards, and reset a player's rating."),
    "store": ("arbiter.cli.store", "Check a store for damage, back it up, or move it to PostgreSQL."),
}
# What the server and the bots' processes need, and Windows lacks.
UNIX_ONLY = {"fcntl", "resource", "termios", "uvloop"}


class _Commands(click.Group):
    """Imports a subcommand only when it is used, so that each starts quickly and needs no other's modules."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(COMMANDS[cmd_name][0]).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Every command's errors pass through here, and any of them may quote a stranger's file."""
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            error.message = _shown(error.message)  # type: ignore[misc]
            raise
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of the output has gone.
        except ModuleNotFoundError as error:
            if error.name not in UNIX_ONLY:
                raise
            raise click.ClickException(f"this needs Linux or macOS, for the module {error.name}") from None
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
    help="Show the version, and whether this is the compiled build.",
)
def arbiter() -> None:
    """A headless referee for Color Clash and Clash."""


def main() -> None:
    arbiter(prog_name="arbiter")
