"""Clash: each side fields five cards, and the battle plays itself. docs/clash.md has the rules."""

from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import Affinity, CardDefinition, Traits
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import Deck, DeckCard
from arbiter.games.clash.decks.formats import Format
from arbiter.games.clash.game import CLASH
from arbiter.games.clash.settings import ClashSettings
from arbiter.games.clash.view import ClashView

__all__ = [
    "CLASH",
    "Affinity",
    "CardDefinition",
    "Catalog",
    "ClashSettings",
    "ClashView",
    "CollapseTiming",
    "Deck",
    "DeckCard",
    "Format",
    "Traits",
]
