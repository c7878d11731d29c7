"""The --catalog option, for every command that uses Clash's cards."""

from pathlib import Path
from typing import Any

import click

from arbiter.cards import read_catalog
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, Catalog, ClashSettings
from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.games.clash.decks.formats import STANDARD

catalog_option = click.option(
    "--catalog",
    "catalog_path",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="ARBITER_CATALOG",
    show_envvar=True,
    help="Clash cards of your own, as CSV or JSON, in place of the built-in ones.",
)


def chosen_catalog(catalog_path: Path | None) -> Catalog:
    return built_in_catalog() if catalog_path is None else read_catalog(catalog_path)


def house_settings(catalog_path: Path | None) -> dict[str, dict[str, Any]]:
    """The plain settings that the option changes, by game name. A game that is left out has its defaults."""
    if catalog_path is None:
        return {}
    catalog = read_catalog(catalog_path)
    try:
        settings = ClashSettings(STANDARD, catalog)
    except Refusal as refusal:
        raise Refusal(refusal.reason, f"{catalog_path}: in the standard format, {refusal}") from None
    return {CLASH.name: {"catalog": CLASH.dump_settings(settings)["catalog"]}}
