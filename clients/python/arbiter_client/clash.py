"""What a Clash bot sees and answers with: a ClashView in, and a Deck out. The events tell the battle."""

from arbiter.games.clash import (
    Affinity,
    CardDefinition,
    Catalog,
    ClashView,
    CollapseTiming,
    Deck,
    DeckCard,
    Format,
    Traits,
)
from arbiter.games.clash.combat.effects import AFFINITY_BONUSES
from arbiter.games.clash.combat.events import (
    Coin,
    Collapse,
    Defeat,
    Dodge,
    End,
    Fielded,
    Heal,
    Hit,
    Idle,
    LinkChanged,
    Round,
)
from arbiter.games.clash.combat.odds import Odds
from arbiter_client._clash_view import new_view

__all__ = [
    "AFFINITY_BONUSES",
    "Affinity",
    "CardDefinition",
    "Catalog",
    "ClashView",
    "Coin",
    "Collapse",
    "CollapseTiming",
    "Deck",
    "DeckCard",
    "Defeat",
    "Dodge",
    "End",
    "Fielded",
    "Format",
    "Heal",
    "Hit",
    "Idle",
    "LinkChanged",
    "Odds",
    "Round",
    "Traits",
    "new_view",
]
