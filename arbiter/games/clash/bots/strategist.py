"""A deck builder that goes by rules of thumb: strong cards, linked, with the short reach in the middle."""

from functools import lru_cache
from math import isqrt
from typing import Final

from arbiter.core.randomness import Rng
from arbiter.games.clash.bots.training import choice_of, train
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.decks.cards import Affinity, CardDefinition
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.collection import Collection
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck
from arbiter.games.clash.decks.draft import DeckDraft
from arbiter.games.clash.decks.formats import Format
from arbiter.games.clash.view import ClashView

# Keeps a decision quick, however large the catalog.
_SHORTLIST_PER_TIER: Final = 3
# What a tier is taken to cost, in percent of the average card's worth. Each price gives one draft.
_TIER_PRICES: Final = (0, 10, 20)


class Appraisal:
    """What each card of a catalog is worth, and the best cards of each affinity that can link."""

    def __init__(self, catalog: Catalog) -> None:
        self.worth = {card.id: _worth(Fighter(card)) for card in catalog.cards}
        self.average = sum(self.worth.values()) // len(catalog)
        self.best_first = sorted(catalog.cards, key=lambda card: -self.worth[card.id])
        shortlists: dict[Affinity, list[CardDefinition]] = {}
        for card in self.best_first:
            shortlist = shortlists.setdefault(card.affinity, [])
            if sum([other.tier == card.tier for other in shortlist]) < _SHORTLIST_PER_TIER:
                shortlist.append(card)
        shortlists.pop(Affinity.NONE, None)
        self.shortlists = [shortlist for shortlist in shortlists.values() if len(shortlist) > 1]


def _worth(card: Fighter) -> int:
    """The root of the damage that it deals times the damage that it takes, with a little for reach."""
    return isqrt(card.atk * (card.hp + card.armor) * (100 + card.dodge + 6 * card.range) * 100)


_appraise: Final = lru_cache(maxsize=8)(Appraisal)


class StrategistBot:
    """Fields one link of five, or links of three and two. It varies, so that no one deck counters it."""

    def act(self, view: ClashView) -> Deck:
        return linked_deck(choice_of(view), view.format, view.rng, view.collection)


def linked_deck(catalog: Catalog, caps: Format, rng: Rng, owned: Collection | None = None) -> Deck:
    appraisal = _appraise(catalog)
    shortlists = appraisal.shortlists.copy()
    rng.shuffle(shortlists)
    shortlists = shortlists[:2]
    sizes = [rng.choice((3, DECK_SIZE)), DECK_SIZE]
    taste = {
        card.id: appraisal.worth[card.id] * (95 + rng.below(11)) for cards in shortlists for card in cards
    }
    best: list[CardDefinition] = []
    for price in _TIER_PRICES:
        draft = DeckDraft(catalog, caps)
        for shortlist, size in zip(shortlists, sizes, strict=False):
            draft.fill(_bargains(shortlist, taste, price * appraisal.average), size)
        draft.fill(appraisal.best_first)
        if _total(draft.cards, appraisal) > _total(best, appraisal):
            best = draft.cards
    cards = _arrange(best)
    if rng.below(2):
        cards.reverse()
    favorites = sorted(range(DECK_SIZE), key=lambda lane: -appraisal.worth[cards[lane].id])
    return train(cards, favorites, caps, owned)


def _bargains(cards: list[CardDefinition], taste: dict[str, int], price: int) -> list[CardDefinition]:
    return sorted(cards, key=lambda card: price * card.tier - taste[card.id])


def _total(cards: list[CardDefinition], appraisal: Appraisal) -> int:
    return sum([appraisal.worth[card.id] for card in cards])


def _arrange(cards: list[CardDefinition]) -> list[CardDefinition]:
    """Keeps each affinity together. The enemy closes up on the center, so outer lanes need the reach."""
    affinities = [card.affinity for card in cards]
    lanes = sorted(cards, key=lambda card: affinities.index(card.affinity))
    arranged = lanes.copy()
    by_reach = sorted(cards, key=lambda card: card.range)
    for lane in (2, 1, 3, 0, 4):
        arranged[lane] = next(card for card in by_reach if card.affinity is lanes[lane].affinity)
        by_reach = [card for card in by_reach if card is not arranged[lane]]
    return arranged
