"""Follows face-down cards through one hand, and fills them in so as to agree with every card that was seen.

A slot is one card in one place: in a pile that is being shuffled, or drawn from it. Either its card is known,
or it holds the card of one of the slots that went into its shuffle. To see a card is to claim a chain of
slots that ends at a known copy of that card, and no slot can be claimed twice.
"""

from collections import deque
from typing import Final, TypeAlias, final

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.card_sets import NUMBERS, contains
from arbiter.games.color_clash.codes import NONE

Slot: TypeAlias = int
# A card, and the slots of which one holds it.
Sighting: TypeAlias = tuple[int, list[Slot]]
# What it costs to take a chain of slots from the sightings that have them, and the chain.
_Chain: TypeAlias = tuple[int, list[Slot]]

_UNCLAIMED: Final = -1
_IMPOSSIBLE: Final = 1 << 30
_MAX_CLAIMS_PER_SIGHTING: Final = 20


@final
class Slots:
    """Tell it a hand's shuffles, draws and sightings in order, `settle` it once, and `fill` it at will."""

    def __init__(self) -> None:
        # By slot: its card or NONE, the slots that it may have come from, and the sighting that claims it.
        self._cards: list[int] = []
        self._origins: list[list[Slot]] = []
        self._claims: list[int] = []
        # By slot, how often one sighting has taken it from another.
        self._disputes: list[int] = []
        # For each shuffle, the slots that went in and those drawn from it, top first.
        self._shuffles: list[tuple[list[Slot], list[Slot]]] = []
        self._sightings: list[Sighting] = []
        self._chains: list[list[Slot]] = []
        # For each shuffle, those of its slots that no sighting claims.
        self._unclaimed: list[tuple[list[Slot], list[Slot]]] = []
        self._under_pile_odds: list[tuple[float, int]] = []

    def known(self, card: int) -> Slot:
        return self._add(card, [])

    def shuffle(self, slots: list[Slot]) -> None:
        """Later draws come from these. Every card of the shuffle before must have been drawn."""
        self._shuffles.append((slots, []))

    def draw(self) -> Slot:
        shuffled, drawn = self._shuffles[-1]
        drawn.append(self._add(NONE, shuffled))
        return drawn[-1]

    def see(self, card: int, among: list[Slot]) -> None:
        """The card turned out to be in one of these slots."""
        self._sightings.append((card, among))

    def settle(self) -> bool:
        """Gives each new sighting a chain of its own. False if it finds no way to.

        After a reshuffle, a card may have come by either of two chains, and only later sightings tell which.
        So a sighting that finds no free chain takes the least disputed one, and the losers look again.
        """
        chains = self._chains
        waiting = deque(range(len(chains), len(self._sightings)))
        chains += [[] for _ in waiting]
        for _ in range(_MAX_CLAIMS_PER_SIGHTING * len(chains)):
            if not waiting:
                break
            sighting = waiting.popleft()
            card, among = self._sightings[sighting]
            cost, chains[sighting] = self._cheapest_chain(card, among, {})
            if cost >= _IMPOSSIBLE:
                return False
            for slot in chains[sighting]:
                loser = self._claims[slot]
                if loser != _UNCLAIMED:
                    self._disputes[slot] += 1
                    for lost in chains[loser]:
                        self._claims[lost] = _UNCLAIMED
                        if self._origins[lost]:
                            self._cards[lost] = NONE
                    waiting.appendleft(loser)
                self._claims[slot] = sighting
        if waiting:
            return False
        for chain in chains:
            for slot in chain:
                self._cards[slot] = self._cards[chain[-1]]
        self._unclaimed = [(self.unclaimed(given), self.unclaimed(drawn)) for given, drawn in self._shuffles]
        self._weigh_cards_under_pile()
        return True

    def supposing(self, guesses: list[Sighting]) -> "Slots | None":
        """A settled copy that also takes `guesses` as seen, or None if they cannot all be true."""
        twin = Slots()
        twin._origins, twin._shuffles = self._origins, self._shuffles
        twin._cards, twin._claims = self._cards.copy(), self._claims.copy()
        twin._disputes, twin._chains = self._disputes.copy(), self._chains.copy()
        twin._sightings = self._sightings + guesses
        return twin if twin.settle() else None

    def guessed(self, count: int, among: list[Slot]) -> list[Slot]:
        """Those of `among` that hold the last `count` sightings."""
        return [slot for slot in among if self._claims[slot] >= len(self._sightings) - count]

    def unclaimed(self, slots: list[Slot]) -> list[Slot]:
        return [slot for slot in slots if self._claims[slot] == _UNCLAIMED]

    def fill(self, rng: Rng) -> list[int]:
        """A card for every slot: each shuffle deals at random what no sighting has claimed."""
        cards = self._cards.copy()
        for number, (given, drawn) in enumerate(self._unclaimed):
            pile = [cards[slot] for slot in given]
            under = self._take_cards_under_pile(pile, rng) if number == 0 else []
            rng.shuffle(pile)
            pile += under
            for place, slot in enumerate(drawn):
                cards[slot] = pile[place]
        return cards

    def _add(self, card: int, origins: list[Slot]) -> Slot:
        self._cards.append(card)
        self._origins.append(origins)
        self._claims.append(_UNCLAIMED)
        self._disputes.append(0)
        return len(self._cards) - 1

    def _cheapest_chain(self, card: int, among: list[Slot], found: dict[int, _Chain]) -> _Chain:
        """`found` keeps the answer for each shuffle, which many slots share."""
        least, cheapest = _IMPOSSIBLE, among[:0]
        for slot in among:
            origins = self._origins[slot]
            if not origins and self._cards[slot] != card:
                continue
            cost = self._disputes[slot] + (self._claims[slot] != _UNCLAIMED)
            if cost >= least:
                continue
            if origins and id(origins) not in found:
                found[id(origins)] = self._cheapest_chain(card, origins, found)
            further, chain = found[id(origins)] if origins else (0, origins)
            if cost + further < least:
                least, cheapest = cost + further, [slot, *chain]
                if least == 0:
                    break
        return least, cheapest

    def _weigh_cards_under_pile(self) -> None:
        """The opening put cards under the pile, unshown, until it turned up a number.

        So the weight of a count is the chance that a plain shuffle has no number among that many last cards.
        """
        pile = [self._cards[slot] for slot in self._unclaimed[0][0]]
        others = len([card for card in pile if not contains(NUMBERS, card)])
        weight, count = 1.0, 0
        self._under_pile_odds = [(weight, count)]
        for slot in reversed(self._shuffles[0][1]):
            card = self._cards[slot]
            if contains(NUMBERS, card) or (card == NONE and count == others):
                break
            if card == NONE:
                weight *= (others - count) / (len(pile) - count)
                count += 1
            self._under_pile_odds.append((self._under_pile_odds[-1][0] + weight, count))

    def _take_cards_under_pile(self, pile: list[int], rng: Rng) -> list[int]:
        point = self._under_pile_odds[-1][0] * rng.below(1 << 30) / (1 << 30)
        count = next(count for running_total, count in self._under_pile_odds if point < running_total)
        under: list[int] = []
        while len(under) < count:
            place = rng.below(len(pile))
            if not contains(NUMBERS, pile[place]):
                under.append(pile.pop(place))
        return under
