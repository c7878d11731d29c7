"""What the commands that fight Clash battles have in common."""

from pathlib import Path

import click

from arbiter.games.clash import CollapseTiming

DECK_FILE = click.Path(dir_okay=False, path_type=Path)
collapse_option = click.option(
    "--collapse",
    type=click.Choice([timing.value for timing in CollapseTiming], False),
    default=CollapseTiming.AT_ONCE.value,
    callback=lambda context, parameter, value: CollapseTiming(value),
    help="When survivors close up: after each defeat, or when the round is over.",
)
