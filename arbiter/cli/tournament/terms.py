"""Reads the options that a ladder and a server's tournament take too."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from arbiter.cli.options.catalog import house_settings
from arbiter.core.refusal import Refusal
from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.tournament.plan import Sprt


@contextmanager
def about(option: str) -> Iterator[None]:
    """Notes on an error the option that it is about, so that a file's own key can be named."""
    try:
        yield
    except (click.UsageError, Refusal) as error:
        error.add_note(option)
        raise


def misuse(option: str, message: str) -> click.UsageError:
    error = click.UsageError(message)
    error.add_note(option)
    return error


def read_setup(name: str, settings: tuple[str, ...], catalog_path: Path | None) -> Setup:
    by_game, game = house_settings(catalog_path), GAMES[name]
    # ARBITER_CATALOG may be set for good, but whoever names a catalog here means to play with it.
    source = click.get_current_context().get_parameter_source("catalog_path")
    if by_game and name not in by_game and source is not ParameterSource.ENVIRONMENT:
        raise misuse("catalog", f"--catalog needs --game {' or '.join(by_game)}")
    with about("settings"):
        return Setup(game, game.load_settings(by_game.get(name, {}) | read_settings(settings)))


def read_sprt(bounds: tuple[float, float] | None, errors: tuple[float, float] | None) -> Sprt | None:
    if errors and not bounds:
        raise misuse("sprt_errors", "--sprt-errors needs --sprt")
    return Sprt(*bounds, *(errors or ())) if bounds else None


def read_decision_ms(seconds: float) -> int:
    if not math.isfinite(seconds * 1000):
        raise misuse("decision_time", "--decision-time must be a number of seconds")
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
