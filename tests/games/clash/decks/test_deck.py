import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH, Catalog, Deck, DeckCard, Format, Traits
from arbiter.games.clash.decks.deck import FaultKind, as_deck, check_deck, faults_of, usage_of
from arbiter.games.clash.decks.reasons import ClashReason
from tests.games.clash.battles import card

CATALOG = Catalog(map(card, [*"abcde", "x stage=3 tier=1", "y stage=3 tier=1", "z stage=3", "big tier=5"]))
CAPS = Format(max_stage3_cards=2, max_total_tier=6, max_total_level=20, max_total_trait_ranks=4)


def faults(*cards):
    return [(fault.kind, fault.lane) for fault in faults_of(Deck(cards), CATALOG, CAPS)]


def test_a_deck_may_use_each_cap_to_the_full():
    cards = ["x", "z", "big", DeckCard("a", 15, Traits(hp=1)), DeckCard("b", 5, Traits(mov=3))]
    assert faults(*cards) == []
    assert usage_of(Deck(cards), CATALOG) == CAPS


@pytest.mark.parametrize(
    ("cards", "kind", "lane"),
    [
        ([*"abcd"], FaultKind.WRONG_SIZE, None),
        ([*"abcdex"], FaultKind.WRONG_SIZE, None),
        ([*"ab?de"], FaultKind.UNKNOWN_CARD, 2),
        ([*"abcda"], FaultKind.REPEATED_CARD, 4),
        ([DeckCard("a", 101), *"bcde"], FaultKind.LEVEL_OUT_OF_RANGE, 0),
        ([DeckCard("a", -1), *"bcde"], FaultKind.LEVEL_OUT_OF_RANGE, 0),
        ([DeckCard("a", 0, Traits(spd=6)), *"bcde"], FaultKind.RANK_OUT_OF_RANGE, 0),
        ([DeckCard("a", 0, Traits(spd=-1)), *"bcde"], FaultKind.RANK_OUT_OF_RANGE, 0),
        ([*"abxyz"], FaultKind.OVER_STAGE3_CARDS, None),
        ([*"abxy", "big"], FaultKind.OVER_TOTAL_TIER, None),
        ([DeckCard("a", 11), DeckCard("b", 10), *"cde"], FaultKind.OVER_TOTAL_LEVEL, None),
        ([DeckCard("a", 0, Traits(hp=3, dodge=2)), *"bcde"], FaultKind.OVER_TOTAL_TRAIT_RANKS, None),
    ],
)
def test_each_broken_rule_is_one_fault(cards, kind, lane):
    assert faults(*cards) == [(kind, lane)]


def test_a_refusal_lists_every_fault():
    with pytest.raises(Refusal) as refused:
        check_deck(Deck(["nope", DeckCard("a", 21, Traits(hp=9, atk=6)), "a"]), CATALOG, CAPS)
    assert refused.value.reason is ClashReason.INVALID_DECK
    assert refused.value.message == (
        "the deck is not legal: a deck has 5 cards, not 3; lane 0: 'nope' is not in the catalog; "
        "lane 2: 'a' is already in lane 1; lane 1: trait ranks run from 0 to 5, not hp 9, atk 6; "
        "its levels add up to 21, over the cap of 20"
    )


def test_a_refusal_stays_short_however_bad_the_deck_is():
    with pytest.raises(Refusal, match=r"; and \d+ more$") as refused:
        check_deck(Deck([DeckCard("é\n" * 999, 10**5000, Traits(*[9] * 6))] * 999), CATALOG, CAPS)
    assert len(refused.value.message.encode()) <= 1400
    assert "\n" not in refused.value.message


@pytest.mark.parametrize(
    "action",
    [
        None,
        3,
        [*"abcde"],
        Deck([1, 2]),
        Deck([DeckCard(None)]),
        Deck([DeckCard("a", 1.0)]),
        Deck([DeckCard("a", True)]),
        Deck([DeckCard("a", 0, {"hp": 1})]),
        Deck([DeckCard("a", 0, Traits(hp="1"))]),
    ],
)
def test_anything_without_a_decks_shape_is_an_invalid_action(action):
    with pytest.raises(Refusal) as refused:
        as_deck(action)
    assert refused.value.reason is General.INVALID_ACTION


def test_a_stored_deck_keeps_its_form():
    deck = Deck([DeckCard("a-1", 100, Traits(1, 2, 3, 4, 5, 0)), *"bcde"])
    text = "a-1:100:123450 b:0:000000 c:0:000000 d:0:000000 e:0:000000"
    assert (CLASH.dump_action(deck), CLASH.load_action(text)) == (text, deck)


@pytest.mark.parametrize(
    "last", ["", "e", "e:0:000006", "e:01:000000", "e:0:000000 f:0:000000", "e:0:000000\n"]
)
def test_other_text_is_not_a_stored_deck(last):
    with pytest.raises(Refusal, match="not a stored deck"):
        CLASH.load_action(f"a:0:000000 b:0:000000 c:0:000000 d:0:000000 {last}")
