"""Battles between random legal decks, which are the evidence for each card's strength."""

from array import array
from typing import Final, NamedTuple

from arbiter.core.randomness import Rng
from arbiter.games.clash import CardDefinition, ClashSettings, Deck
from arbiter.games.clash.bots.training import train
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.effects import LINK_EFFECTS
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.combat.links import links_of
from arbiter.games.clash.decks.deck import DECK_SIZE
from arbiter.games.clash.decks.draft import DeckDraft

# How many neighbors are drawn from one affinity, twice over. Left to chance, long links would be too rare.
_RUNS: Final = ((0, 0), (0, 0), (0, 0), (2, 2), (3, 0), (3, 2), (4, 0), (5, 0))
# Random cards offered for one place, before the whole catalog is gone through.
_OFFERS: Final = 12


class RandomDecks:
    """Draws a deck in a time that does not grow with the catalog."""

    def __init__(self, settings: ClashSettings) -> None:
        self._catalog = settings.catalog
        self._caps = settings.format
        self._cards = list(settings.catalog)
        by_affinity: dict[str, list[CardDefinition]] = {}
        for card in self._cards:
            by_affinity.setdefault(card.affinity, []).append(card)
        self._affinities = list(by_affinity.values())

    def draw(self, rng: Rng) -> Deck:
        draft = DeckDraft(self._catalog, self._caps)
        blocks: list[list[CardDefinition]] = []
        for size in rng.choice(_RUNS):
            blocks.append(_take(draft, rng.choice(self._affinities), size, rng))
        while len(draft.cards) < DECK_SIZE:
            if not _take(draft, self._cards, 1, rng):
                start = rng.below(len(self._cards))
                draft.fill(self._cards[start:] + self._cards[:start], len(draft.cards) + 1)
            blocks.append(draft.cards[-1:])
        rng.shuffle(blocks)
        favorites = list(range(DECK_SIZE))
        rng.shuffle(favorites)
        return train([card for block in blocks for card in block], favorites, self._caps)


def _take(draft: DeckDraft, cards: list[CardDefinition], count: int, rng: Rng) -> list[CardDefinition]:
    """Adds up to `count` of `cards` to the draft, and gives them in a random order."""
    taken: list[CardDefinition] = []
    for _ in range(_OFFERS * count):
        card = rng.choice(cards)
        if draft.offer(card):
            taken.append(card)
            if len(taken) == count:
                break
    rng.shuffle(taken)
    return taken


class Sample(NamedTuple):
    """Each battle has two decks in turn. A deck is its cards and links, which are numbered in that order."""

    # Arrays, since a study may hold a million battles.
    parts: "array[int]"
    parts_per_deck: "array[int]"
    # The first deck's, by battle.
    scores: "array[float]"


def fight_at_random(settings: ClashSettings, battles: int, key: bytes) -> Sample:
    """Each battle has its own draws, so that a patch changes only the battles that it must."""
    numbers = {card.id: number for number, card in enumerate(settings.catalog)}
    link_numbers = {(link.affinity, link.tier): len(numbers) + n for n, link in enumerate(LINK_EFFECTS)}
    source, rng = RandomDecks(settings), Rng(key)
    sample = Sample(array("h"), array("b"), array("d"))
    for battle in range(battles):
        rng.start(battle)
        a, b = field_deck(source.draw(rng), settings.catalog), field_deck(source.draw(rng), settings.catalog)
        for side in (a, b):
            links = [link_numbers[link.affinity, link.tier] for link in links_of(side)]
            sample.parts.extend([numbers[fighter.id] for fighter in side] + links)
            sample.parts_per_deck.append(DECK_SIZE + len(links))
        winner = Battle(a, b, settings.collapse).fight(key + b"%d" % battle)
        sample.scores.append(0.5 if winner is None else 1.0 - winner)
    return sample
