"""The rules that differ when `collapse` is `round-end`."""

from functools import partial

import pytest

from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH
from arbiter.games.clash.combat.events import Hit
from tests.games.clash import battles

fight = partial(battles.fight, collapse="round-end")


def test_survivors_keep_their_lanes_until_every_card_has_had_its_turn():
    log = fight("x mov=99", "a range=0, dies hp=1, b range=0").round(1).log
    assert log[1:] == ["defeat B:dies", "idle B:a", "idle B:b", "collapse B a@1 b@2"]


def test_a_side_collapses_once_in_a_round_and_a_goes_before_b():
    battle = fight("a mov=99, b mov=99, dies hp=1 mov=0", "gone hp=1, dead hp=1, z").round(1)
    assert battle.lines("defeat") == ["defeat B:dead", "defeat B:gone", "defeat A:dies"]
    assert battle.log[-2:] == battle.lines("collapse") == ["collapse A a@1 b@2", "collapse B z@2"]


def test_a_survivor_keeps_its_link_tier_for_the_rest_of_the_round():
    battle = fight("x mov=99", "lives water, dies water hp=1")
    assert [hit.pierce for hit in battle.all(Hit) if hit.attacker.side == 1][:2] == [1, 0]


def test_the_last_defeat_ends_the_battle_at_once():
    assert fight("x mov=99", "dies hp=1").log[-2:] == ["defeat B:dies", "end A elimination"]


def test_the_setting_is_stored_only_when_it_is_not_the_default():
    stored = [
        CLASH.dump_settings(CLASH.load_settings({"collapse": each})) for each in ("at-once", "round-end")
    ]
    assert [plain.get("collapse") for plain in stored] == [None, "round-end"]
    assert CLASH.load_settings(stored[1]).collapse == "round-end"


@pytest.mark.parametrize("wrong", ["later", 1, [], None])
def test_another_timing_is_refused(wrong):
    with pytest.raises(Refusal, match="collapse is at-once or round-end"):
        CLASH.load_settings({"collapse": wrong})
