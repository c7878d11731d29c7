"""A deck builder that fights its candidates against a field of likely opponents."""

from typing import Final

from arbiter.bots.clash.strategist import linked_deck
from arbiter.core.randomness import Rng, seed_from_text
from arbiter.games.clash.battle import Battle
from arbiter.games.clash.catalog import Catalog
from arbiter.games.clash.deck import DECK_SIZE, Deck, DeckCard, faults_of
from arbiter.games.clash.line_up import field_deck
from arbiter.games.clash.position import ClashView

# Effort is counted, never timed, so that a view always gives the same deck.
CANDIDATES: Final = 240
# Stops the search early in a catalog whose battles run long.
MAX_SWINGS: Final = 300_000
FIELD_SIZE: Final = 40


class _Field:
    """The opponents, each with a seed of its own, so that all candidates meet the same luck."""

    def __init__(self, view: ClashView) -> None:
        self.swings = 0
        self._catalog = view.catalog
        self._collapse = view.collapse
        self._opponents = [
            field_deck(linked_deck(view.catalog, view.format, view.rng), view.catalog)
            for _ in range(FIELD_SIZE)
        ]
        self._seeds = [seed_from_text(str(view.rng.below(1 << 30))) for _ in range(FIELD_SIZE)]

    def points_dropped(self, deck: Deck, give_up_over: int) -> int:
        """Two for a loss and one for a draw. The count stops once it is over `give_up_over`."""
        fighters = field_deck(deck, self._catalog)
        dropped = 0
        for number in range(FIELD_SIZE):
            battle = Battle(fighters, self._opponents[number], self._collapse)
            winner = battle.fight(self._seeds[number])
            self.swings += battle.swings
            dropped += 1 if winner is None else 2 * winner
            if dropped > give_up_over:
                break
        return dropped


class SearchBot:
    """Tries linked decks, then climbs from the best by changing one thing at a time."""

    def __init__(self, candidates: int = CANDIDATES) -> None:
        self._candidates = candidates

    def act(self, view: ClashView) -> Deck:
        field = _Field(view)
        best = linked_deck(view.catalog, view.format, view.rng)
        least = field.points_dropped(best, 2 * FIELD_SIZE)
        for number in range(1, self._candidates):
            if least == 0 or field.swings > MAX_SWINGS:
                break
            if number < self._candidates // 6:
                deck = linked_deck(view.catalog, view.format, view.rng)
            else:
                deck = _vary(best, view.catalog, view.rng)
                if deck == best or faults_of(deck, view.catalog, view.format):
                    continue
            dropped = field.points_dropped(deck, least)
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
