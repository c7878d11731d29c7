"""Clash catalogs, decks and collections as CSV and JSON files. docs/decks.md says what is accepted."""

from arbiter.cards.export import catalog_csv, catalog_json, collection_csv
from arbiter.cards.reading import read_catalog, read_collection, read_deck, read_line_up

__all__ = [
    "catalog_csv",
    "catalog_json",
    "collection_csv",
    "read_catalog",
    "read_collection",
    "read_deck",
    "read_line_up",
]
