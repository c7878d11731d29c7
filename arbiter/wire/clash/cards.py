"""Clash's cards, decks, formats and links to and from protobuf."""

from collections.abc import Iterable
from typing import Any, Final

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.combat.fighter import Face
from arbiter.games.clash.combat.links import Link, effect_of
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import NO_TRAITS, STAT_RANGES, Affinity, CardDefinition, Traits, quote
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DECK_SIZE, Deck, DeckCard, invalid_deck
from arbiter.games.clash.decks.formats import Format, load_format
from arbiter.v1 import clash_pb2

# One message can hold half a million empty cards, and reading them would hold up the server.
MAX_CARDS_READ: Final = 100

AFFINITY_NUMBERS: Final = {
    affinity: clash_pb2.Affinity.Value(f"AFFINITY_{affinity.name}") for affinity in Affinity
}
_AFFINITIES: Final = {number: affinity for affinity, number in AFFINITY_NUMBERS.items()}
_TIMING_NUMBERS: Final = {
    timing: clash_pb2.CollapseTiming.Value(f"COLLAPSE_TIMING_{timing.name}") for timing in CollapseTiming
}
_TIMINGS: Final = {number: timing for timing, number in _TIMING_NUMBERS.items()}


def write_definition(card: CardDefinition, out: clash_pb2.CardDefinition) -> None:
    out.id, out.name, out.affinity = card.id, card.name, AFFINITY_NUMBERS[card.affinity]
    for stat in STAT_RANGES:
        setattr(out, stat, getattr(card, stat))


def read_definition(message: clash_pb2.CardDefinition) -> CardDefinition:
    if message.affinity not in _AFFINITIES:
        raise Refusal(General.INVALID_REQUEST, f"card {quote(message.id)}: affinity is unset or unknown")
    stats = {stat: getattr(message, stat) for stat in STAT_RANGES}
    return CardDefinition(id=message.id, name=message.name, affinity=_AFFINITIES[message.affinity], **stats)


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
    for card in deck.cards:
        write_traits(card.traits, out.cards.add(card_id=card.card_id, level=card.level).traits)


def read_deck(message: clash_pb2.Deck) -> Deck:
    if len(message.cards) > MAX_CARDS_READ:
        raise invalid_deck(
            "the deck is not legal", [f"a deck has {DECK_SIZE} cards, not {len(message.cards)}"]
        )
    return Deck([DeckCard(card.card_id, card.level, read_traits(card.traits)) for card in message.cards])


def write_face(face: Face, out: clash_pb2.CardFace) -> None:
    out.card_id, out.name, out.affinity = face.card_id, face.name, AFFINITY_NUMBERS[face.affinity]
    out.tier, out.stage, out.level = face.tier, face.stage, face.level
    out.hp, out.atk, out.armor = face.hp, face.atk, face.armor
    out.mov, out.spd, out.range = face.mov, face.spd, face.range


def read_face(message: clash_pb2.CardFace) -> Face:
    numbers = [getattr(message, field) for field in Face._fields[3:]]
    return Face(message.card_id, message.name, _AFFINITIES[message.affinity], *numbers)


def write_link(link: Link, out: clash_pb2.Link) -> None:
    out.affinity, out.tier, out.effect = AFFINITY_NUMBERS[link.affinity], link.tier, effect_of(link)
    out.card_ids.extend(link.card_ids)


def read_link(message: clash_pb2.Link) -> Link:
    return Link(_AFFINITIES[message.affinity], message.tier, tuple(message.card_ids))
