"""Decks: what a seat fields in a match, what can be wrong with one, and its stored form."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Final, NamedTuple

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.decks.cards import MAX_LEVEL, MAX_RANK, NO_TRAITS, Traits, number_fault, quote
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.formats import Format
from arbiter.games.clash.decks.reasons import ClashReason

DECK_SIZE: Final = 5
# Bounds the list of faults, however long a deck is sent.
MAX_CARDS_CHECKED: Final = 10
# Less than what the server can send of a refusal's message.
MAX_MESSAGE_BYTES: Final = 1350

STORED_CARD: Final = re.compile(r"([a-z0-9_-]{1,64}):(0|[1-9][0-9]{0,2}):([0-5]{6})")


class DeckCard(NamedTuple):
    card_id: str
    level: int = 0
    traits: Traits = NO_TRAITS


@dataclass(frozen=True, slots=True, init=False)
class Deck:
    """Five catalog cards, from lane 0 to lane 4. A bare id stands for that card with no level or traits."""

    cards: tuple[DeckCard, ...]

    def __init__(self, cards: Iterable[DeckCard | str]) -> None:
        whole = tuple([DeckCard(card) if isinstance(card, str) else card for card in cards])
        object.__setattr__(self, "cards", whole)


class FaultKind(Enum):
    WRONG_SIZE = auto()
    UNKNOWN_CARD = auto()
    REPEATED_CARD = auto()
    LEVEL_OUT_OF_RANGE = auto()
    RANK_OUT_OF_RANGE = auto()
    OVER_STAGE3_CARDS = auto()
    OVER_TOTAL_TIER = auto()
    OVER_TOTAL_LEVEL = auto()
    OVER_TOTAL_TRAIT_RANKS = auto()
    NOT_OWNED = auto()


class DeckFault(NamedTuple):
    kind: FaultKind
    message: str
    # None if the fault is the whole deck's.
    lane: int | None = None


class Usage(NamedTuple):
    """What a deck counts against each cap, in the order of a Format's."""

    stage3_cards: int
    total_tier: int
    total_level: int
    total_trait_ranks: int


_OVER_CAP: Final = (
    (FaultKind.OVER_STAGE3_CARDS, "its cards at stage 3 number"),
    (FaultKind.OVER_TOTAL_TIER, "its tiers add up to"),
    (FaultKind.OVER_TOTAL_LEVEL, "its levels add up to"),
    (FaultKind.OVER_TOTAL_TRAIT_RANKS, "its trait ranks add up to"),
)


def as_deck(action: object) -> Deck:
    """`action`, if it has a deck's shape, whether or not the deck is legal."""
    if type(action) is not Deck:
        raise Refusal(General.INVALID_ACTION, f"a Clash action is a Deck, not {type(action).__name__}")
    for card in action.cards:
        if not (
            type(card) is DeckCard
            and isinstance(card.card_id, str)
            and type(card.traits) is Traits
            and all(type(number) is int for number in (card.level, *card.traits))
        ):
            raise Refusal(
                General.INVALID_ACTION,
                "a Deck holds DeckCards, each with an id, an int level and Traits of ints",
            )
    return action


def deck_equal_to(answer: object) -> Deck:
    """As `as_deck`, but a part may be any value that equals what belongs there, such as a NumPy integer."""
    if isinstance(answer, Deck):
        with suppress(Exception):
            cards = [
                DeckCard(str(id), int(level), Traits(*map(int, ranks))) for id, level, ranks in answer.cards
            ]
            if tuple(cards) == answer.cards:
                return Deck(cards)
    return as_deck(answer)


def usage_of(deck: Deck, catalog: Catalog) -> Usage:
    """An unknown card, and a number that is out of range, count nothing: each is a fault already."""
    stage3_cards = tiers = levels = ranks = 0
    for card_id, level, traits in deck.cards[:MAX_CARDS_CHECKED]:
        if card := catalog.get(card_id):
            stage3_cards += card.stage == 3
            tiers += card.tier
        levels += level if 0 <= level <= MAX_LEVEL else 0
        ranks += sum([rank for rank in traits if 0 <= rank <= MAX_RANK])
    return Usage(stage3_cards, tiers, levels, ranks)


def card_faults(cards: Sequence[DeckCard], place: str = "lane") -> list[DeckFault]:
    """Levels and ranks that are out of range."""
    faults = []
    for lane, (_, level, traits) in enumerate(cards):
        if fault := number_fault(level, 0, MAX_LEVEL):
            faults.append(DeckFault(FaultKind.LEVEL_OUT_OF_RANGE, f"{place} {lane}: level {fault}", lane))
        if min(traits) < 0 or max(traits) > MAX_RANK:
            ranks = traits._asdict().items()
            wrong = ", ".join(f"{trait} {quote(rank)}" for trait, rank in ranks if not 0 <= rank <= MAX_RANK)
            message = f"{place} {lane}: trait ranks run from 0 to {MAX_RANK}, not {wrong}"
            faults.append(DeckFault(FaultKind.RANK_OUT_OF_RANGE, message, lane))
    return faults


def faults_of(deck: Deck, catalog: Catalog, caps: Format) -> list[DeckFault]:
    """Every reason why a match would refuse `deck`."""
    faults = []
    if len(deck.cards) != DECK_SIZE:
        faults.append(DeckFault(FaultKind.WRONG_SIZE, f"a deck has {DECK_SIZE} cards, not {len(deck.cards)}"))
    cards = deck.cards[:MAX_CARDS_CHECKED]
    ids = [card.card_id for card in cards]
    for lane, card_id in enumerate(ids):
        if catalog.get(card_id) is None:
            message = f"lane {lane}: {quote(card_id)} is not in the catalog"
            faults.append(DeckFault(FaultKind.UNKNOWN_CARD, message, lane))
        elif ids.index(card_id) < lane:
            message = f"lane {lane}: {quote(card_id)} is already in lane {ids.index(card_id)}"
            faults.append(DeckFault(FaultKind.REPEATED_CARD, message, lane))
    faults += card_faults(cards)
    for used, cap, (kind, phrase) in zip(usage_of(deck, catalog), caps, _OVER_CAP, strict=True):
        if used > cap:
            faults.append(DeckFault(kind, f"{phrase} {used}, over the cap of {cap}"))
    return faults


def check_deck(deck: Deck, catalog: Catalog, caps: Format) -> None:
    if faults := faults_of(deck, catalog, caps):
        raise invalid_deck("the deck is not legal", [fault.message for fault in faults])


def invalid_deck(heading: str, faults: Sequence[str]) -> Refusal:
    """Lists as many faults as fit. Only a deck with dozens of them has more."""
    message = f"{heading}: {faults[0]}"
    for listed, fault in enumerate(faults[1:], 1):
        if len(f"{message}; {fault}".encode()) > MAX_MESSAGE_BYTES:
            message += f"; and {len(faults) - listed} more"
            break
        message += f"; {fault}"
    return Refusal(ClashReason.INVALID_DECK, message)


def dump_deck(deck: Deck) -> str:
    """Each card as ID:LEVEL:RANKS, with a digit for each trait."""
    return " ".join([f"{card.card_id}:{card.level}:{''.join(map(str, card.traits))}" for card in deck.cards])


def stored_card(parts: re.Match[str]) -> DeckCard:
    return DeckCard(parts[1], int(parts[2]), Traits(*map(int, parts[3])))


def load_deck(text: str) -> Deck:
    words = text.split(" ", DECK_SIZE - 1)
    cards = [stored_card(parts) for parts in map(STORED_CARD.fullmatch, words) if parts]
    if len(cards) != len(words):
        raise Refusal(General.INVALID_ACTION, f"{quote(text)} is not a stored deck")
    return Deck(cards)
