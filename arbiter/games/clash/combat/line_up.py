"""Line-ups: the fighters of one side, from a match's deck or from cards of any making."""

from collections.abc import Sequence
from typing import NamedTuple

from arbiter.core.refusal import Refusal
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.decks.cards import NO_TRAITS, CardDefinition, Traits, quote
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck, DeckCard, card_faults, invalid_deck
from arbiter.games.clash.decks.reasons import ClashReason


class LineUpCard(NamedTuple):
    # A definition, or the id of a catalog card.
    card: CardDefinition | str
    level: int = 0
    traits: Traits = NO_TRAITS

    @property
    def card_id(self) -> str:
        return self.card if isinstance(self.card, str) else self.card.id


def field_deck(deck: Deck, catalog: Catalog) -> list[Fighter]:
    """The fighters of a deck that is known to be legal."""
    return [Fighter(catalog[card_id], level, traits) for card_id, level, traits in deck.cards]


def check_line_up_size(size: int, name: str) -> None:
    if not 1 <= size <= DECK_SIZE:
        raise Refusal(ClashReason.INVALID_DECK, f"{name}: a line-up has 1 to {DECK_SIZE} cards, not {size}")


def field_line_up(cards: Sequence[LineUpCard], catalog: Catalog, name: str) -> list[Fighter]:
    """The fighters for a battle on its own, to which no format applies. A refusal starts with `name`."""
    check_line_up_size(len(cards), name)
    faults = []
    ids = [card.card_id for card in cards]
    for place, card_id in enumerate(ids):
        if ids.index(card_id) < place:
            faults.append(f"card {place}: {quote(card_id)} is also card {ids.index(card_id)}")
    return field_cards(cards, catalog, name, faults)


def field_cards(
    cards: Sequence[LineUpCard], catalog: Catalog, name: str, known_faults: Sequence[str] = ()
) -> list[Fighter]:
    """A fighter for each of any number of cards."""
    faults = list(known_faults)
    for place, (card, _, _) in enumerate(cards):
        if isinstance(card, str) and catalog.get(card) is None:
            faults.append(f"card {place}: {quote(card)} is not in the catalog")
    numbers = [DeckCard(card.card_id, card.level, card.traits) for card in cards]
    faults += [fault.message for fault in card_faults(numbers, "card")]
    if faults:
        raise invalid_deck(name, faults)
    return [
        Fighter(catalog[card] if isinstance(card, str) else card, level, traits)
        for card, level, traits in cards
    ]
