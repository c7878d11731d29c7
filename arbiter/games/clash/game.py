"""Clash, as the arbiter's game interface has it."""

from collections.abc import Mapping
from typing import Any

from arbiter.core.game import Event
from arbiter.games.clash.decks.collection import check_owned
from arbiter.games.clash.decks.deck import Deck, deck_equal_to, dump_deck, load_deck
from arbiter.games.clash.position import ClashPosition
from arbiter.games.clash.settings import ClashSettings, dump_settings, load_settings


class Clash:
    name = "clash"
    seat_counts = range(2, 3)

    def start(self, settings: ClashSettings, seats: int, seed: bytes, events: list[Event]) -> ClashPosition:
        return ClashPosition(settings, seed, events)

    def load_settings(self, plain: Mapping[str, Any]) -> ClashSettings:
        return load_settings(plain)

    def dump_settings(self, settings: ClashSettings) -> dict[str, Any]:
        return dump_settings(settings)

    def action_from(self, answer: object) -> Deck:
        return deck_equal_to(answer)

    def load_action(self, text: str) -> Deck:
        return load_deck(text)

    def dump_action(self, action: Deck) -> str:
        return dump_deck(action)

    def check_owned(self, action: Deck, collection: str) -> None:
        check_owned(action, collection)


CLASH = Clash()
