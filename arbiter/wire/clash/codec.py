"""Clash on the wire."""

from functools import lru_cache
from typing import Any

from arbiter.core.game import AnyGame
from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH, Catalog, ClashSettings, ClashView, CollapseTiming, Deck, Format
from arbiter.games.clash.combat import events
from arbiter.games.clash.decks.deck import as_deck
from arbiter.games.clash.decks.reasons import ClashReason
from arbiter.games.clash.position import NO_CATALOG
from arbiter.v1 import clash_pb2, match_pb2
from arbiter.wire import alike
from arbiter.wire.clash.cards import (
    read_catalog,
    read_collapse,
    read_collection,
    read_deck,
    read_format,
    write_collapse,
    write_deck,
    write_format,
)
from arbiter.wire.clash.events import write_event


# A catalog is most of a prompt, and the same in every match, so each end converts it once.
@lru_cache(maxsize=8)
def _catalog_message(catalog: Catalog) -> clash_pb2.ClashView:
    message = clash_pb2.ClashView()
    alike.write_each(catalog, message.catalog)
    return message


@lru_cache(maxsize=8)
def _catalog_of(view: bytes) -> Catalog:
    return read_catalog(clash_pb2.ClashView.FromString(view).catalog)


# Most callers ask for the same few formats, and new settings check that some deck is legal.
@lru_cache(maxsize=64)
def _settings(caps: Format, catalog: Catalog, collapse: CollapseTiming) -> ClashSettings:
    return ClashSettings(caps, catalog, collapse)


class ClashCodec:
    game: AnyGame = CLASH
    field = "clash"

    def write_settings(self, settings: ClashSettings, out: clash_pb2.ClashSettings, whole: bool) -> None:
        write_format(settings.format, out.format)
        write_collapse(settings.collapse, out)
        if whole:
            # The commitment covers the caps and not their name, so a record leaves the name out.
            out.format.name = ""
            out.catalog.extend(_catalog_message(settings.catalog).catalog)

    def read_settings(self, message: clash_pb2.ClashSettings, house: ClashSettings | None) -> ClashSettings:
        caps, collapse = read_format(message.format), read_collapse(message.collapse)
        if house is None:
            return ClashSettings(caps, read_catalog(message.catalog), collapse)
        if message.catalog:
            raise Refusal(General.INVALID_SETTINGS, "a match uses the server's cards, so leave catalog empty")
        return _settings(caps, house.catalog, collapse)

    def pack_view(self, view: ClashView) -> bytes:
        out = match_pb2.MatchView()
        if view.catalog:
            out.clash.CopyFrom(_catalog_message(view.catalog))
        write_format(view.format, out.clash.format)
        write_collapse(view.collapse, out.clash)
        for deck in view.decks:
            write_deck(deck, out.clash.decks.add())
        return out.SerializeToString()

    def read_view(self, message: match_pb2.MatchView) -> ClashView:
        view = message.clash
        catalog = _catalog_of(view.SerializeToString()) if view.catalog else NO_CATALOG
        # The caps, and not the name, which may be that of a format newer than this version.
        caps = Format(*[getattr(view.format, cap) for cap in Format._fields])
        return ClashView(
            caps,
            catalog,
            tuple(map(read_deck, view.decks)),
            collapse=read_collapse(view.collapse),
            collection=read_collection(view.collection.cards) if view.HasField("collection") else None,
        )

    def pack_event(self, event: events.ClashEvent) -> bytes:
        out = match_pb2.Event()
        write_event(event, out.clash)
        return out.SerializeToString()

    def read_event(self, message: match_pb2.Event) -> Any:
        return alike.read_kind(events, message.clash)

    def write_action(self, action: Deck, out: match_pb2.Action) -> None:
        try:
            write_deck(as_deck(action), out.deck)
        except ValueError:
            out.Clear()
            raise Refusal(
                ClashReason.INVALID_DECK, "the deck is not legal: an id, level or rank is far out of range"
            ) from None

    def read_action(self, message: match_pb2.Action) -> Deck:
        if message.WhichOneof("kind") != "deck":
            raise Refusal(General.INVALID_ACTION, "an action in Clash is a deck")
        return read_deck(message.deck)


CODEC = ClashCodec()
