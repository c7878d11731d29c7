import json
import pickle
from collections import Counter

import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH, Affinity, Format
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog
from tests.games.clash.battles import card


def plain_cards(*texts):
    return [dump_card(card(text)) for text in texts]


def test_no_settings_mean_the_standard_format_and_the_built_in_cards():
    settings = CLASH.load_settings({})
    assert (settings.format, settings.format.name) == (Format(2, 12, 25, 5), "standard")
    assert settings.catalog == built_in_catalog()


def test_a_format_is_a_name_or_caps_on_top_of_one():
    assert CLASH.load_settings({"format": "open"}).format == Format(2, 25, 500, 150)
    own = CLASH.load_settings({"format": {"name": "open", "max_total_level": 0}}).format
    assert (own, own.name) == (Format(2, 25, 0, 150), "")


def test_stored_settings_hold_every_cap_and_card():
    settings = CLASH.load_settings({"format": {"max_total_tier": 3}, "catalog": plain_cards(*"abcde")})
    plain = json.loads(json.dumps(CLASH.dump_settings(settings)))
    assert (len(plain["format"]), plain["catalog"]) == (4, plain_cards(*"abcde"))
    for copy in CLASH.load_settings(plain), pickle.loads(pickle.dumps(settings)):
        assert (copy, hash(copy)) == (settings, hash(settings))


@pytest.mark.parametrize(
    ("plain", "fault"),
    [
        ({"hands_to_win": 1}, "settings are format, catalog and collapse, not 'hands_to_win'"),
        ({"format": "wild"}, "standard and open, not 'wild'"),
        ({"format": 3}, "a name or a table of caps"),
        ({"format": {"max_tier": 3}}, "not 'max_tier'"),
        ({"format": {"max_total_tier": 26}}, "max_total_tier must be a whole number from 0 to 25"),
        ({"format": {"max_total_tier": True}}, "not True"),
        ({"catalog": "cards.csv"}, "a list of cards"),
        ({"catalog": [1]}, "a table of fields"),
        ({"catalog": [{"id": "a", "level": 1}]}, "hp is missing.*'level' is not a field"),
        ({"catalog": plain_cards(*"abcda")}, "has 'a' twice"),
        ({"catalog": plain_cards(*map(str, range(501)))}, "at most 500 cards"),
        ({"catalog": plain_cards(*"abcd")}, "no deck is legal"),
        ({"catalog": plain_cards("a", "b", "c stage=3", "d stage=3", "e stage=3")}, "no deck is legal"),
        ({"catalog": plain_cards("a", "b", "c tier=5", "d tier=5", "e tier=3")}, "no deck is legal"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(plain, fault):
    with pytest.raises(Refusal, match=fault) as refused:
        CLASH.load_settings(plain)
    assert refused.value.reason is General.INVALID_SETTINGS


def test_the_built_in_catalog_spans_the_game_on_the_guides_scale():
    cards = built_in_catalog().cards
    assert Counter(each.affinity for each in cards) == dict.fromkeys(Affinity, 11) | {Affinity.NONE: 5}
    assert {each.tier for each in cards} == set(range(6))
    assert {each.range for each in cards} == set(range(4))
    assert all(8 <= Fighter(each).atk < 30 and 20 <= each.hp < 100 for each in cards)


def test_each_stage_of_a_family_outdoes_the_one_before():
    cards = built_in_catalog().cards
    families = [cards[place - 2 : place + 1] for place, each in enumerate(cards) if each.stage == 3]
    assert len(families) == 16
    for family in families:
        assert [(each.stage, each.affinity) for each in family] == [
            (n, family[0].affinity) for n in (1, 2, 3)
        ]
        for stat in [each.tier for each in family], [each.hp for each in family]:
            assert stat == sorted(set(stat))
