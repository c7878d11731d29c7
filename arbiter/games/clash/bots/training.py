"""Spending a format's levels and trait ranks on five chosen cards."""

from typing import Final

from arbiter.games.clash.decks.cards import MAX_LEVEL, MAX_RANK, CardDefinition, Traits
from arbiter.games.clash.decks.deck import Deck, DeckCard
from arbiter.games.clash.decks.formats import Format

# Places in Traits, the most useful first: ATK and HP, then SPD and armor, then MOV and dodge.
_TRAIT_PAIRS: Final = ((1, 0), (4, 2), (3, 5))


def train(cards: list[CardDefinition], favorites: list[int], caps: Format) -> Deck:
    """Gives all that it can to each lane of `favorites` in turn, since the bonuses multiply."""
    levels = [0] * len(cards)
    ranks = [[0] * 6 for _ in cards]
    levels_left, ranks_left = caps.max_total_level, caps.max_total_trait_ranks
    for lane in favorites:
        levels[lane] = min(MAX_LEVEL, levels_left)
        levels_left -= levels[lane]
    for first, second in _TRAIT_PAIRS:
        for lane in favorites:
            spent = min(2 * MAX_RANK, ranks_left)
            ranks[lane][first], ranks[lane][second] = spent - spent // 2, spent // 2
            ranks_left -= spent
    return Deck([DeckCard(card.id, levels[lane], Traits(*ranks[lane])) for lane, card in enumerate(cards)])
