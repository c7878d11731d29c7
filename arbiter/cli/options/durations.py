"""Lengths of time, as options take them."""

import re
from typing import Any, Final

import click

_UNIT_SECONDS: Final = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_MAX_DAYS: Final = 36_500


class DurationType(click.ParamType[float]):
    """Gives seconds."""

    name = "DURATION"

    def __init__(self, least: float = 0.0) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?(ms|s|m|h|d)", str(value).strip())
        if found is None:
            self.fail(
                f"{value!r} is not a number with a unit, such as 500ms, 30s, 15m, 12h or 7d", param, ctx
            )
        seconds = float(found[1]) * _UNIT_SECONDS[found[2]]
        if not self._least <= seconds <= _MAX_DAYS * 86400:
            self.fail(f"{value} is not between {self._least:g}s and {_MAX_DAYS}d", param, ctx)
        return seconds


class Seconds(DurationType):
    """A duration, or a plain number of seconds."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return float(value)
        except ValueError:
            return super().convert(value, param, ctx)
