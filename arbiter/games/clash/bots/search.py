"""A deck builder that fights its candidates against a field of likely opponents."""

from typing import Final

from arbiter.core.randomness import Rng
from arbiter.games.clash.bots.strategist import linked_deck
from arbiter.games.clash.bots.training import choice_of
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck, DeckCard
from arbiter.games.clash.view import ClashView

# Effort is counted, never timed, so that a view always gives the same deck.
CANDIDATES: Final = 240
# Stops the search early in a catalog whose battles run long.
MAX_SWINGS: Final = 300_000
FIELD_SIZE: Final = 40


class _Opponents:
    """Each has a seed of its own, so that all candidates meet the same luck."""

    def __init__(self, view: ClashView) -> None:
        self.swings = 0
        self._view = view
        self._opponents = [linked_deck(view.catalog, view.format, view.rng) for _ in range(FIELD_SIZE)]
        self._seeds = [view.rng.below(1 << 30) for _ in range(FIELD_SIZE)]

    def points_dropped(self, deck: Deck, give_up_over: int) -> int:
        """Two for a loss and one for a draw. The count stops once it is over `give_up_over`."""
        dropped = 0
        for opponent, seed in zip(self._opponents, self._seeds, strict=True):
            odds = self._view.odds(deck, opponent, 1, seed)
            self.swings += odds.swings
            dropped += 2 * odds.losses + odds.draws
            if dropped > give_up_over:
                break
        return dropped


class SearchBot:
    """Tries linked decks, then climbs from the best by changing one thing at a time."""

    def __init__(self, candidates: int = CANDIDATES) -> None:
        self._candidates = candidates

    def act(self, view: ClashView) -> Deck:
        opponents, choice = _Opponents(view), choice_of(view)
        best = linked_deck(choice, view.format, view.rng, view.collection)
        least = opponents.points_dropped(best, 2 * FIELD_SIZE)
        for number in range(1, self._candidates):
            if least == 0 or opponents.swings > MAX_SWINGS:
                break
            if number < self._candidates // 6:
                deck = linked_deck(choice, view.format, view.rng, view.collection)
            else:
                deck = _vary(best, choice, view.rng)
                if deck == best or view.faults(deck):
                    continue
            dropped = opponents.points_dropped(deck, least)
            if dropped <= least:
                best, least = deck, dropped
        return best


def _vary(deck: Deck, catalog: Catalog, rng: Rng) -> Deck:
    """A deck one step away, which may not be legal."""
    cards = list(deck.cards)
    lane = rng.below(DECK_SIZE)
    other = (lane + 1 + rng.below(DECK_SIZE - 1)) % DECK_SIZE
    this, that = cards[lane], cards[other]
    step = rng.below(6)
    if step < 2:
        cards[lane], cards[other] = that, this
    elif step == 2:
        cards[lane] = DeckCard(this.card_id, that.level, that.traits)
        cards[other] = DeckCard(that.card_id, this.level, this.traits)
    else:
        # Mostly a card that can link with another of the deck's.
        affinity = catalog[that.card_id].affinity
        offers = [card for card in catalog.cards if step == 3 or card.affinity is affinity]
        cards[lane] = DeckCard(rng.choice(offers).id, this.level, this.traits)
    return Deck(cards)
