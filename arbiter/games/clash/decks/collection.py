"""Collections: the cards that a player owns, each with the highest level and ranks that it may field."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Final, TypeAlias

from arbiter.core.refusal import Refusal, invalid_request
from arbiter.games.clash.decks.cards import Traits, field_fault, quote
from arbiter.games.clash.decks.deck import (
    MAX_CARDS_CHECKED,
    STORED_CARD,
    Deck,
    DeckCard,
    DeckFault,
    FaultKind,
    card_faults,
    dump_deck,
    invalid_deck,
    stored_card,
)
from arbiter.games.clash.decks.reasons import ClashReason

# Twice a catalog, since modes may have cards of their own.
MAX_COLLECTION_CARDS: Final = 1000

# By card id.
Collection: TypeAlias = Mapping[str, DeckCard]


def dump_collection(cards: Sequence[DeckCard]) -> str:
    """Checks the cards. They need be in no catalog, so a player can own a card before a mode offers it."""
    seen = set()
    for place, card in enumerate(cards):
        if fault := field_fault("id", card.card_id):
            raise invalid_request(f"cards[{place}]: card_id {fault}")
        if card.card_id in seen:
            raise invalid_request(f"the collection has {quote(card.card_id)} twice")
        if faults := card_faults([card]):
            raise invalid_request(f"card {quote(card.card_id)}: {faults[0].message.partition(': ')[2]}")
        seen.add(card.card_id)
    return dump_deck(Deck(cards))


def load_collection(text: str, only: Iterable[str] | None = None) -> Collection:
    """Reading `only` a deck's cards is quick, however many there are."""
    if only is None:
        found = list(map(STORED_CARD.fullmatch, text.split(" ")))
    else:
        starts = [f" {text}".find(f" {card_id}:") for card_id in only]
        found = [STORED_CARD.match(text, start) for start in starts if start >= 0]
    return {parts[1]: stored_card(parts) for parts in found if parts}


def unowned(deck: Deck, collection: Collection) -> list[DeckFault]:
    """A fault for each card that is beyond the collection."""
    faults = []
    for lane, card in enumerate(deck.cards[:MAX_CARDS_CHECKED]):
        if problem := _beyond(card, collection.get(card.card_id)):
            message = f"lane {lane}: {quote(card.card_id)} {problem}"
            faults.append(DeckFault(FaultKind.NOT_OWNED, message, lane))
    return faults


def _beyond(card: DeckCard, owned: DeckCard | None) -> str:
    if owned is None:
        return "is not in the collection"
    names = "level", *[f"{trait} rank" for trait in Traits._fields]
    numbers = zip(names, (card.level, *card.traits), (owned.level, *owned.traits), strict=True)
    over = [f"{name} {most} (not {asked})" for name, asked, most in numbers if asked > most]
    return f"is owned only up to {', '.join(over)}" if over else ""


def check_owned(deck: Deck, collection: str) -> None:
    if faults := unowned(deck, load_collection(collection, [card.card_id for card in deck.cards])):
        listed = invalid_deck("this match takes only owned cards", [fault.message for fault in faults])
        raise Refusal(ClashReason.CARD_NOT_OWNED, listed.message)
