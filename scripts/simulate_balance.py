"""Measures the figures on balance in docs/decks.md. Run it with the compiled build."""

import json
import time
from collections.abc import Callable, Sequence
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from arbiter.analysis.balance.climbing import Gauntlet, climb, opponents_from
from arbiter.analysis.balance.strength import Strengths
from arbiter.core.randomness import seed_from_text
from arbiter.games.clash import CLASH, Deck, DeckCard, Traits

T = TypeVar("T")

SETTINGS = CLASH.load_settings({})
MIX = Path(__file__).parents[1] / "clients/bots/best_mix.json"


def run(jobs: Sequence[Callable[[], T]]) -> list[T]:
    return [job() for job in jobs]


def coverage() -> float:
    """How often the intervals of 60 runs of 6,000 battles hold what a run of 400,000 finds."""
    truth = Strengths(SETTINGS, 400, seed_from_text("truth"), run).estimates()
    held = [
        abs(found.elo - truth[subject].elo) <= found.margin
        for number in range(60)
        for subject, found in Strengths(SETTINGS, 6, seed_from_text(str(number)), run).estimates().items()
    ]
    return sum(held) / len(held)


def best_answer(seconds: float) -> float:
    """The score against the example's mix of the best deck that hill climbing finds in that time."""
    mix = {
        Deck(DeckCard(card["id"], card["level"], Traits(**card["traits"])) for card in cards): weight
        for cards, weight in map(itemgetter("cards", "weight"), json.loads(MIX.read_text())["decks"])
    }
    picking, scoring = (
        Gauntlet(SETTINGS, opponents_from(mix, 4000, key), key) for key in (b"pick", b"score")
    )
    found, deadline = {}, time.process_time() + seconds
    for key in map(seed_from_text, map(str, count())):
        if time.process_time() > deadline:
            break
        deck = climb(SETTINGS, opponents_from(mix, 1, key)[0], opponents_from(mix, 400, key), 4_000_000, key)
        found[deck] = picking.odds(deck).score
    return scoring.odds(max(found, key=found.__getitem__)).score


if __name__ == "__main__":
    print(f"The 95% intervals held the true strength {coverage():.1%} of the time.")
    print(f"A minute of hill climbing finds a deck that scores {best_answer(60):.1%} against the mix.")
