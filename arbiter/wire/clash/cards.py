"""Clash's cards, decks and formats to and from protobuf."""

from collections.abc import Iterable
from typing import Any, Final

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import NO_TRAITS, CardDefinition, Traits, quote
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.collection import Collection, load_collection
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck, DeckCard, invalid_deck
from arbiter.games.clash.decks.formats import Format, load_format
from arbiter.v1 import clash_pb2
from arbiter.wire import alike

# One message can hold half a million empty cards, and reading them would hold up the server.
MAX_CARDS_READ: Final = 100

_TIMING_NUMBERS: Final = alike.numbers_of(CollapseTiming, clash_pb2.CollapseTiming.DESCRIPTOR)
_TIMINGS: Final = {number: timing for timing, number in _TIMING_NUMBERS.items()}


def read_definition(message: clash_pb2.CardDefinition) -> CardDefinition:
    try:
        return alike.read(CardDefinition, message)
    except alike.Unknown as fault:
        raise Refusal(General.INVALID_REQUEST, f"card {quote(message.id)}: {fault}") from None


def read_catalog(messages: Iterable[clash_pb2.CardDefinition]) -> Catalog:
    return Catalog(map(read_definition, messages))


def write_format(caps: Format, out: clash_pb2.ClashFormat) -> None:
    out.name = caps.name
    out.max_stage3_cards, out.max_total_tier, out.max_total_level, out.max_total_trait_ranks = caps


def read_format(message: clash_pb2.ClashFormat) -> Format:
    plain: dict[str, Any] = {field.name: value for field, value in message.ListFields()}
    return load_format(plain)


def write_collapse(timing: CollapseTiming, out: clash_pb2.ClashSettings | clash_pb2.ClashView) -> None:
    out.collapse = _TIMING_NUMBERS[timing]


def read_collapse(
    number: clash_pb2.CollapseTiming.ValueType, default: CollapseTiming = CollapseTiming.AT_ONCE
) -> CollapseTiming:
    if number and number not in _TIMINGS:
        raise Refusal(General.INVALID_SETTINGS, f"no timing of collapses has the number {number}")
    return _TIMINGS.get(number, default)


def write_traits(traits: Traits, out: clash_pb2.Traits) -> None:
    if traits != NO_TRAITS:
        out.hp, out.atk, out.armor, out.mov, out.spd, out.dodge = traits


def read_traits(message: clash_pb2.Traits) -> Traits:
    return Traits(message.hp, message.atk, message.armor, message.mov, message.spd, message.dodge)


def write_deck(deck: Deck, out: clash_pb2.Deck) -> None:
    out.SetInParent()
    write_deck_cards(deck.cards, out.cards)


def write_deck_cards(cards: Iterable[DeckCard], out: Any) -> None:
    for card in cards:
        write_traits(card.traits, out.add(card_id=card.card_id, level=card.level).traits)


def read_deck_cards(messages: Iterable[clash_pb2.DeckCard]) -> list[DeckCard]:
    return [DeckCard(card.card_id, card.level, read_traits(card.traits)) for card in messages]


def write_collection(text: str, out: Any) -> None:
    """From its stored form, into a message with `cards`."""
    out.SetInParent()
    write_deck_cards(load_collection(text).values(), out.cards)


def read_collection(messages: Iterable[clash_pb2.DeckCard]) -> Collection:
    return {card.card_id: card for card in read_deck_cards(messages)}


def read_deck(message: clash_pb2.Deck) -> Deck:
    if len(message.cards) > MAX_CARDS_READ:
        raise invalid_deck(
            "the deck is not legal", [f"a deck has {DECK_SIZE} cards, not {len(message.cards)}"]
        )
    return Deck(read_deck_cards(message.cards))
