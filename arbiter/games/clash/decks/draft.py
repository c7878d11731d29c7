"""Picking cards one at a time, without ever making a legal deck impossible."""

from collections.abc import Iterable

from arbiter.games.clash.decks.cards import CardDefinition
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DECK_SIZE
from arbiter.games.clash.decks.formats import Format


class DeckDraft:
    def __init__(self, catalog: Catalog, caps: Format) -> None:
        self.cards: list[CardDefinition] = []
        self._cheapest_first = catalog.cheapest_first
        self._ids: set[str] = set()
        self._tier_left = caps.max_total_tier
        self._stage3_left = caps.max_stage3_cards

    def offer(self, card: CardDefinition) -> bool:
        """Takes `card` if some legal deck holds it and those taken so far."""
        if len(self.cards) == DECK_SIZE or card.id in self._ids:
            return False
        tier_left = self._tier_left - card.tier
        stage3_left = self._stage3_left - int(card.stage == 3)
        if stage3_left < 0 or not self._can_finish(card.id, tier_left, stage3_left):
            return False
        self.cards.append(card)
        self._ids.add(card.id)
        self._tier_left = tier_left
        self._stage3_left = stage3_left
        return True

    def fill(self, cards: Iterable[CardDefinition], size: int = DECK_SIZE) -> None:
        """Offers `cards` in turn until it has `size`. The whole catalog fills any deck that can be filled."""
        for card in cards:
            if len(self.cards) >= size:
                return
            self.offer(card)

    def _can_finish(self, taken_id: str, tier_left: int, stage3_left: int) -> bool:
        # Taking the cheapest card that the stage cap allows, each time, gives the least total tier.
        needed = DECK_SIZE - len(self.cards) - 1
        for card in self._cheapest_first:
            if needed == 0 or tier_left < 0:
                break
            if card.id == taken_id or card.id in self._ids:
                continue
            if card.stage == 3:
                if stage3_left == 0:
                    continue
                stage3_left -= 1
            tier_left -= card.tier
            needed -= 1
        return needed == 0 and tier_left >= 0
