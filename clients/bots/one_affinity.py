"""A Clash bot: it fields the five cheapest cards of one affinity, for a full link, and levels them evenly."""

from arbiter_client.clash import Affinity, ClashView, Deck, DeckCard


class OneAffinity:
    def act(self, view: ClashView) -> Deck:
        chosen = view.rng.choice([Affinity.FIRE, Affinity.WATER, Affinity.EARTH])
        cards = sorted(view.catalog, key=lambda card: (card.affinity != chosen, card.tier, card.stage))
        return Deck(DeckCard(card.id, level=view.format.max_total_level // 5) for card in cards[:5])
