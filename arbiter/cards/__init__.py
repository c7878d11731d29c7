"""Clash catalogs and decks as CSV and JSON files. docs/decks.md says what is accepted."""

from arbiter.cards.export import catalog_csv, catalog_json
from arbiter.cards.reading import read_catalog, read_deck, read_line_up

__all__ = ["catalog_csv", "catalog_json", "read_catalog", "read_deck", "read_line_up"]
