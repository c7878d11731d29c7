import random

import pytest

from arbiter.core.errors import ArbiterError
from arbiter.core.randomness import Rng
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, ClashView, Deck, DeckCard, Traits
from arbiter.games.clash.bots import BOTS
from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.games.clash.decks.collection import dump_collection, load_collection
from arbiter.games.clash.decks.formats import FORMATS, STANDARD

OWNED = [
    DeckCard("old-imp", 50),
    DeckCard("imp", 7, Traits(hp=2)),
    DeckCard("imp-king", 100, Traits(*[5] * 6)),
]
STORED = dump_collection(OWNED)


def test_a_collection_reads_back_whole_or_in_part():
    assert list(load_collection(STORED).values()) == OWNED
    assert load_collection(STORED, ["imp", "king", "old-imp"]) == {"imp": OWNED[1], "old-imp": OWNED[0]}
    assert load_collection(dump_collection([])) == {}


def test_a_card_may_be_fielded_at_or_below_what_is_owned():
    CLASH.check_owned(Deck(OWNED), STORED)
    CLASH.check_owned(Deck(["imp", DeckCard("imp-king", 99, Traits(dodge=1))]), STORED)


@pytest.mark.parametrize(
    ("card", "fault"),
    [
        (DeckCard("king"), "'king' is not in the collection"),
        (DeckCard("imp", 8), "'imp' is owned only up to level 7 (not 8)"),
        (DeckCard("imp", 0, Traits(3, 1)), "'imp' is owned only up to hp rank 2 (not 3), atk rank 0 (not 1)"),
    ],
)
def test_a_card_beyond_the_collection_is_named(card, fault):
    with pytest.raises(Refusal) as caught:
        CLASH.check_owned(Deck(["old-imp", card]), STORED)
    assert caught.value.message == f"this match takes only owned cards: lane 1: {fault}"


@pytest.mark.parametrize("name", BOTS)
def test_a_house_bot_keeps_to_any_collection_that_has_a_legal_deck(name):
    rng, catalog = random.Random(1), built_in_catalog()
    for number in range(2 if name == "search" else 40):
        cards = {*catalog.cheapest_first[:5], *rng.sample(catalog.cards, rng.randrange(20))}
        owned = {
            id: DeckCard(id, rng.randrange(12), Traits(*rng.choices(range(3), k=6)))
            for id in sorted(card.id for card in cards)
        }
        view = ClashView(rng.choice([*FORMATS.values()]), catalog, rng=Rng(bytes([number])), collection=owned)
        deck = BOTS[name].make().act(view)
        assert view.faults(deck) == [] and any(card.level for card in deck.cards)
        CLASH.check_owned(deck, dump_collection([*owned.values()]))


@pytest.mark.parametrize("name", BOTS)
def test_a_house_bot_says_so_if_its_collection_has_no_legal_deck(name):
    with pytest.raises(ArbiterError, match="the collection has no deck"):
        BOTS[name].make().act(ClashView(STANDARD, built_in_catalog(), collection={}))
