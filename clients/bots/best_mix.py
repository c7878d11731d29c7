"""A Clash bot that draws its deck from a mix: the 150 heaviest of `arbiter balance --effort 12`."""

import json
import random
from pathlib import Path

from arbiter_client.clash import ClashView, Deck, DeckCard, Traits

DECKS = json.loads(Path(__file__).with_name("best_mix.json").read_text())["decks"]


class BestMix:
    def act(self, view: ClashView) -> Deck:
        [deck] = random.Random(view.rng.below(10**9)).choices(DECKS, [deck["weight"] for deck in DECKS])
        return Deck([DeckCard(card["id"], card["level"], Traits(**card["traits"])) for card in deck["cards"]])
