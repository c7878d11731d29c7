"""Catalogs, decks and collections from files. A fault is a Refusal that names the file, row and column."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Final, TypeVar, cast

from arbiter.cards.entry import TRAIT_FIELDS, CardEntry
from arbiter.cards.from_csv import csv_entries
from arbiter.cards.from_json import json_entries
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.decks.cards import (
    CARD_FIELDS,
    MAX_LEVEL,
    MAX_RANK,
    STAT_RANGES,
    CardDefinition,
    Traits,
    field_fault,
    number_fault,
    quote,
)
from arbiter.games.clash.decks.catalog import MAX_CATALOG_CARDS, Catalog
from arbiter.games.clash.decks.collection import MAX_COLLECTION_CARDS, Collection
from arbiter.games.clash.decks.deck import DECK_SIZE, MAX_CARDS_CHECKED, Deck, DeckCard
from arbiter.text.files import read_text, refuse

MAX_FILE_BYTES: Final = 2 << 20

T = TypeVar("T")


def read_catalog(path: str | Path) -> Catalog:
    cards, entries = _read(Path(path), _definition, MAX_CATALOG_CARDS, "a catalog")
    _check_ids_differ(entries)
    return Catalog(cards)


def read_line_up(path: str | Path, catalog: Catalog) -> list[Fighter]:
    """One to five cards in lane order, each defined in the file or named by its id in `catalog`."""
    fighters, entries = _read(Path(path), partial(_fighter, catalog), DECK_SIZE, "a line-up")
    _check_ids_differ(entries)
    _check_lanes_rise(entries)
    return fighters


def read_deck(path: str | Path, catalog: Catalog) -> Deck:
    """A deck for a match, which may not be legal. Any stats that it gives must be the catalog's."""
    cards, entries = _read(Path(path), partial(_deck_card, catalog), MAX_CARDS_CHECKED, "a deck file")
    _check_lanes_rise(entries)
    return Deck(cards)


def read_collection(path: str | Path) -> Collection:
    cards, entries = _read(Path(path), _trained_card, MAX_COLLECTION_CARDS, "a collection")
    _check_ids_differ(entries)
    return {card.card_id: card for card in cards}


def _read(
    path: Path, read_card: Callable[[CardEntry], T], most: int, what: str
) -> tuple[list[T], list[CardEntry]]:
    text, suffix = read_text(path, MAX_FILE_BYTES), path.suffix.lower()
    if not text.strip():
        raise refuse(path, "it is empty")
    is_json = suffix == ".json" or (suffix not in (".csv", ".tsv") and text.lstrip().startswith(("[", "{")))
    entries = list(islice((json_entries if is_json else csv_entries)(text, str(path)), most + 1))
    if not entries:
        raise refuse(path, "it holds no cards")
    # Each is read before they are counted, so that a stray row is named, and not the last card.
    cards = [read_card(entry) for entry in entries]
    if len(entries) > most:
        raise refuse(entries[-1].place, f"{what} has at most {most} cards")
    return cards, entries


def _value(entry: CardEntry, name: str) -> Any:
    """One of a definition's fields, checked."""
    if name not in entry.values:
        if name == "name":
            return ""
        raise entry.refuse(name, "it is missing or empty")
    if name in STAT_RANGES:
        value = entry.number(name)
    else:
        value = entry.values[name] if name == "name" else entry.word(name)
    if name == "affinity" and isinstance(value, str):
        value = value.removeprefix("affinity_")
    if fault := field_fault(name, value):
        raise entry.refuse(name, fault)
    return value


def _definition(entry: CardEntry) -> CardDefinition:
    return CardDefinition(**{name: _value(entry, name) for name in CARD_FIELDS})


def _fighter(catalog: Catalog, entry: CardEntry) -> Fighter:
    return Fighter(_card(entry, catalog), *_training(entry))


def _deck_card(catalog: Catalog, entry: CardEntry) -> DeckCard:
    if card := catalog.get(_value(entry, "id")):
        _check_agrees(entry, card, "a match takes a card's stats from the catalog")
    return _trained_card(entry)


def _trained_card(entry: CardEntry) -> DeckCard:
    return DeckCard(_value(entry, "id"), *_training(entry))


def _card(entry: CardEntry, catalog: Catalog) -> CardDefinition:
    missing = [name for name in ("affinity", *STAT_RANGES) if name not in entry.values]
    if missing:
        card_id = _value(entry, "id")
        if card := catalog.get(card_id):
            _check_agrees(entry, card, f"a card of your own needs {missing[0]} too")
            return card
        if entry.values.keys().isdisjoint(STAT_RANGES):
            raise entry.refuse("id", f"{quote(card_id)} is not in the catalog, and has no stats here")
    return _definition(entry)


def _check_agrees(entry: CardEntry, card: CardDefinition, why: str) -> None:
    for name in ("affinity", *STAT_RANGES):
        if name in entry.values and _value(entry, name) != getattr(card, name):
            raise entry.refuse(name, f"the catalog's {card.id} has {getattr(card, name)}, and {why}")


def _training(entry: CardEntry) -> tuple[int, Traits]:
    ranks = [_whole(entry, name, MAX_RANK) for name in TRAIT_FIELDS]
    return _whole(entry, "level", MAX_LEVEL), Traits(*ranks)


def _whole(entry: CardEntry, name: str, most: int) -> int:
    value = entry.number(name)
    if fault := number_fault(value, 0, most):
        raise entry.refuse(name, fault)
    return cast(int, value)


def _check_ids_differ(entries: list[CardEntry]) -> None:
    first: dict[str, CardEntry] = {}
    for entry in entries:
        card_id = _value(entry, "id")
        if first.setdefault(card_id, entry) is not entry:
            earlier = first[card_id].place.rpartition(", ")[2]
            raise entry.refuse("id", f"{quote(card_id)} is also the id of {earlier}")


def _check_lanes_rise(entries: list[CardEntry]) -> None:
    """The file's order is the lane order, so a lane column that says otherwise is ambiguous."""
    last = -1
    for entry in entries:
        if "lane" in entry.values:
            lane = _whole(entry, "lane", MAX_CARDS_CHECKED)
            if lane <= last:
                raise entry.refuse("lane", "cards stand in the file's order, so sort them by lane")
            last = lane
