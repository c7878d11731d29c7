"""What a house bot may field: its choice of cards, and the levels and trait ranks to spend on them."""

from typing import Final

from arbiter.core.errors import refused
from arbiter.core.refusal import Refusal
from arbiter.games.clash.decks.cards import MAX_LEVEL, MAX_RANK, CardDefinition, Traits
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.collection import Collection
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck, DeckCard
from arbiter.games.clash.decks.draft import DeckDraft
from arbiter.games.clash.decks.formats import Format
from arbiter.games.clash.decks.reasons import ClashReason
from arbiter.games.clash.view import ClashView

# Places in Traits, the most useful first: ATK and HP, then SPD and armor, then MOV and dodge.
_TRAIT_PAIRS: Final = ((1, 0), (4, 2), (3, 5))
_MOST: Final = DeckCard("", MAX_LEVEL, Traits(*[MAX_RANK] * 6))


def train(
    cards: list[CardDefinition], favorites: list[int], caps: Format, owned: Collection | None = None
) -> Deck:
    """Gives all that it can to each lane of `favorites` in turn, since the bonuses multiply."""
    tops = [_MOST if owned is None else owned[card.id] for card in cards]
    levels = [0] * len(cards)
    ranks = [[0] * 6 for _ in cards]
    levels_left, ranks_left = caps.max_total_level, caps.max_total_trait_ranks
    for lane in favorites:
        levels[lane] = min(tops[lane].level, levels_left)
        levels_left -= levels[lane]
    for first, second in _TRAIT_PAIRS:
        for lane in favorites:
            top = list(tops[lane].traits)
            spent = min(top[first] + top[second], ranks_left)
            ranks[lane][first] = min(top[first], spent - min(top[second], spent // 2))
            ranks[lane][second] = spent - ranks[lane][first]
            ranks_left -= spent
    return Deck([DeckCard(card.id, levels[lane], Traits(*ranks[lane])) for lane, card in enumerate(cards)])


def choice_of(view: ClashView) -> Catalog:
    """The cards that the seat may field. A catalog always has a legal deck, but a collection may not."""
    owned = view.collection
    if owned is None:
        return view.catalog
    choice = Catalog([card for card in view.catalog.cards if card.id in owned])
    draft = DeckDraft(choice, view.format)
    draft.fill(choice.cheapest_first)
    if len(draft.cards) < DECK_SIZE:
        raise refused(
            Refusal(ClashReason.CARD_NOT_OWNED, "the collection has no deck that this match allows")
        )
    return choice
