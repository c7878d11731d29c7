"""The type of `--decision-time`."""

from typing import Any

import click


class Seconds(click.ParamType[float]):
    """A plain number, or a duration as `arbiter serve` takes it."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return float(value)
        except ValueError:
            # That module loads TLS, which a plain run should not wait for.
            from arbiter.cli.options.values import DurationType

            return DurationType().convert(value, param, ctx)
