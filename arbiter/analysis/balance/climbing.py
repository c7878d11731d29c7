"""Hill climbing: the search for one deck that beats a mix of others."""

from bisect import bisect
from itertools import accumulate
from typing import Final

from arbiter.core.randomness import Rng
from arbiter.games.clash import ClashSettings, Deck, DeckCard, Traits
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.combat.odds import Odds
from arbiter.games.clash.decks.cards import MAX_LEVEL, MAX_RANK
from arbiter.games.clash.decks.deck import DECK_SIZE

# Work is counted in swings and never timed, so that a seed repeats. These cost about as much as so many.
_SWINGS_TO_SET_UP: Final = 20
_SWINGS_TO_VARY: Final = 20
_TRAITS: Final = len(Traits._fields)


def opponents_from(mix: dict[Deck, float], battles: int, key: bytes) -> list[Deck]:
    """Each deck as often as its weight says, to within one battle, in a random order."""
    rng, decks, ends = Rng(key), list(mix), list(accumulate(mix.values()))
    offset = rng.below(1 << 20) / (1 << 20)
    opponents = [decks[bisect(ends, ends[-1] * (number + offset) / battles)] for number in range(battles)]
    rng.shuffle(opponents)
    return opponents


class Gauntlet:
    """A battle against each opponent. Every deck that runs it meets the same luck."""

    def __init__(self, settings: ClashSettings, opponents: list[Deck], key: bytes) -> None:
        self.swings = 0
        self._settings = settings
        line_ups = {deck: field_deck(deck, settings.catalog) for deck in dict.fromkeys(opponents)}
        self._opponents = [line_ups[deck] for deck in opponents]
        self._seeds = [key + b"%d" % number for number in range(len(opponents))]

    def run(self, deck: Deck, pace: list[int] | None = None) -> list[int]:
        """Each battle's points: 2 for a win, and 1 for a draw. It stops short once far behind `pace`."""
        line_up = field_deck(deck, self._settings.catalog)
        points: list[int] = []
        behind = 0
        for number, opponent in enumerate(self._opponents):
            battle = Battle(line_up, opponent, self._settings.collapse)
            winner = battle.fight(self._seeds[number])
            self.swings += battle.swings + _SWINGS_TO_SET_UP
            won = 1 if winner is None else 2 - 2 * winner
            behind += 0 if pace is None else pace[number] - won
            # Noise grows with the root of the battles fought.
            if behind > 0 and behind * behind > 8 + number // 2:
                break
            points.append(won)
        return points

    def odds(self, deck: Deck) -> Odds:
        points = self.run(deck)
        return Odds(points.count(2), points.count(1), points.count(0))


def leads(settings: ClashSettings, decks: list[Deck], opponents: list[Deck], key: bytes) -> list[list[float]]:
    """For each deck, its lead over each opponent in two battles, from -1 to 1."""
    gauntlet, count = Gauntlet(settings, opponents * 2, key), len(opponents)
    runs = [gauntlet.run(deck) for deck in decks]
    return [[(points[n] + points[count + n]) / 2 - 1 for n in range(count)] for points in runs]


def climb(settings: ClashSettings, start: Deck, opponents: list[Deck], swings: int, key: bytes) -> Deck:
    """Changes a thing or two at a time, and keeps each change that does no worse against `opponents`."""
    gauntlet, rng = Gauntlet(settings, opponents, key), Rng(key + b"/steps")
    best, pace = start, gauntlet.run(start)
    while gauntlet.swings < swings:
        gauntlet.swings += _SWINGS_TO_VARY
        cards = list(best.cards)
        _vary(cards, settings, rng)
        while rng.below(4) == 0:
            _vary(cards, settings, rng)
        if tuple(cards) != best.cards and _is_legal(cards, settings):
            deck = Deck(cards)
            points = gauntlet.run(deck, pace)
            if len(points) == len(pace) and sum(points) >= sum(pace):
                best, pace = deck, points
    return best


def _vary(cards: list[DeckCard], settings: ClashSettings, rng: Rng) -> None:
    """Makes one change. Levels and ranks only move, so their totals stay within the caps."""
    lane, other = rng.below(DECK_SIZE), rng.below(DECK_SIZE)
    this, that = cards[lane], cards[other]
    step = rng.below(12)
    if step == 0:
        cards[lane], cards[other] = that, this
    elif step == 1:
        cards.insert(other, cards.pop(lane))
    elif step == 2:
        cards[lane] = DeckCard(this.card_id, that.level, that.traits)
        cards[other] = DeckCard(that.card_id, this.level, this.traits)
    elif step == 3:
        levels = [card.level for card in cards]
        _move(levels, MAX_LEVEL, rng)
        cards[:] = [DeckCard(card.card_id, levels[n], card.traits) for n, card in enumerate(cards)]
    elif step == 4:
        ranks = [rank for card in cards for rank in card.traits]
        _move(ranks, MAX_RANK, rng)
        for n, card in enumerate(cards):
            cards[n] = DeckCard(card.card_id, card.level, Traits(*ranks[n * _TRAITS : (n + 1) * _TRAITS]))
    else:
        # Half the time a card that can link with another of the deck's, if a few tries find one.
        offer = rng.choice(settings.catalog.cards)
        for _ in range(12 * (step % 2)):
            if offer.affinity is settings.catalog[that.card_id].affinity:
                break
            offer = rng.choice(settings.catalog.cards)
        cards[lane] = DeckCard(offer.id, this.level, this.traits)


def _move(amounts: list[int], most: int, rng: Rng) -> None:
    """Moves some of one amount to another."""
    if sources := [place for place, amount in enumerate(amounts) if amount]:
        source, target = rng.choice(sources), rng.below(len(amounts))
        moved = min(1 + rng.below(amounts[source]), most - amounts[target])
        amounts[source] -= moved
        amounts[target] += moved


def _is_legal(cards: list[DeckCard], settings: ClashSettings) -> bool:
    """Only the faults that `_vary` can make."""
    chosen = [settings.catalog[card.card_id] for card in cards]
    return (
        len({card.id for card in chosen}) == DECK_SIZE
        and sum([card.tier for card in chosen]) <= settings.format.max_total_tier
        and sum([card.stage == 3 for card in chosen]) <= settings.format.max_stage3_cards
    )
