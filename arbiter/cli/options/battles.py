"""What the commands that fight Clash battles have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from arbiter.games.clash import CollapseTiming
from arbiter.games.clash.decks.formats import FORMATS, Format, load_format
from arbiter.reports.clash.deck_tools import CAP_NAMES

F = TypeVar("F", bound=Callable[..., object])

DECK_FILE = click.Path(dir_okay=False, path_type=Path)
collapse_option = click.option(
    "--collapse",
    type=click.Choice([timing.value for timing in CollapseTiming], False),
    default=CollapseTiming.AT_ONCE.value,
    callback=lambda context, parameter, value: CollapseTiming(value),
    help="When survivors close up: after each defeat, or when the round is over.",
)


def format_options(command: F) -> F:
    """The command passes their values to `chosen_format`."""
    for cap, name in reversed(list(zip(Format._fields, CAP_NAMES, strict=True))):
        flag = "--" + cap.replace("_", "-")
        click.option(flag, type=int, help=f"Override the format's cap on {name}.")(command)
    choices, text = click.Choice(list(FORMATS)), "The format whose caps apply."
    return click.option("--match-format", type=choices, default="standard", help=text)(command)


def chosen_format(match_format: str, **caps: int | None) -> Format:
    return load_format({"name": match_format} | {cap: n for cap, n in caps.items() if n is not None})
