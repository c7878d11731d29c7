"""A Clash bot: it fights many decks against likely opponents, and fields the one that does best."""

from arbiter_client import house_bot
from arbiter_client.clash import ClashView, Deck


class Sparring:
    def act(self, view: ClashView) -> Deck:
        # The strategist draws on `view.rng`, so each call builds another deck.
        strategist = house_bot("clash", "strategist")
        opponents: list[Deck] = [strategist.act(view) for _ in range(20)]

        def score(deck: Deck) -> float:
            return sum(view.odds(deck, opponent, battles=2).score for opponent in opponents)

        best = max(opponents, key=score)
        lane_orders = [Deck(best.cards[lane:] + best.cards[:lane]) for lane in range(5)]
        return max(lane_orders, key=score)
