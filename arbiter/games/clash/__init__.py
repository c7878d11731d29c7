"""Clash: each side fields five cards, and the battle plays itself. docs/clash.md has the rules."""

from arbiter.games.clash.cards import Affinity, CardDefinition, Traits
from arbiter.games.clash.catalog import Catalog
from arbiter.games.clash.deck import Deck, DeckCard
from arbiter.games.clash.formats import Format
from arbiter.games.clash.game import CLASH
from arbiter.games.clash.position import ClashView
from arbiter.games.clash.row import CollapseTiming
from arbiter.games.clash.settings import ClashSettings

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
