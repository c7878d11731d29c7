"""The baseline: any legal deck."""

from arbiter.games.clash.bots.training import choice_of, train
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck
from arbiter.games.clash.decks.draft import DeckDraft
from arbiter.games.clash.view import ClashView


class RandomBot:
    """Takes random cards in a random order, and gives its levels and ranks to random ones of them."""

    def act(self, view: ClashView) -> Deck:
        choice = choice_of(view)
        offers = list(choice.cards)
        view.rng.shuffle(offers)
        draft = DeckDraft(choice, view.format)
        draft.fill(offers)
        view.rng.shuffle(draft.cards)
        favorites = list(range(DECK_SIZE))
        view.rng.shuffle(favorites)
        return train(draft.cards, favorites, view.format, view.collection)
