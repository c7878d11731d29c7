"""Reads the options that a ladder and a server's tournament take too."""

import json
import math
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from arbiter.cli.options.catalog import house_settings
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.tournament.plan import Sprt


def read_setup(name: str, settings: tuple[str, ...], catalog_path: Path | None) -> Setup:
    by_game, game = house_settings(catalog_path), GAMES[name]
    # ARBITER_CATALOG may be set for good, but whoever names a catalog here means to play with it.
    source = click.get_current_context().get_parameter_source("catalog_path")
    if by_game and name not in by_game and source is not ParameterSource.ENVIRONMENT:
        raise click.UsageError(f"--catalog needs --game {' or '.join(by_game)}")
    return Setup(game, game.load_settings(by_game.get(name, {}) | read_settings(settings)))


def read_sprt(bounds: tuple[float, float] | None, errors: tuple[float, float] | None) -> Sprt | None:
    if errors and not bounds:
        raise click.UsageError("--sprt-errors needs --sprt")
    return Sprt(*bounds, *(errors or ())) if bounds else None


def read_decision_ms(seconds: float) -> int:
    if not math.isfinite(seconds * 1000):
        raise click.UsageError("--decision-time must be a number of seconds")
    return round(seconds * 1000)


def read_settings(texts: tuple[str, ...]) -> dict[str, Any]:
    return dict(map(_setting, texts))


def _setting(text: str) -> tuple[str, Any]:
    key, sign, value = text.partition("=")
    if not sign:
        raise click.UsageError(f"--set takes KEY=VALUE, not {text!r}")
    try:
        return key.strip().replace("-", "_"), json.loads(value)
    except (ValueError, RecursionError):
        return key.strip().replace("-", "_"), value.strip()
