from itertools import pairwise
from pathlib import Path

import pytest

from arbiter.games.clash.combat.events import Coin, Collapse, Fielded, Hit, Round
from tests.games.clash.battles import fight, linked

# Defeats one card of 1 HP, the one in or nearest to lane 2, at the start of each round.
REAPER = "reaper mov=99"


def first_hit(a, b):
    return next(hit for hit in fight(a, b).all(Hit) if hit.attacker.side == 0)


@pytest.mark.parametrize(
    ("count", "lanes"), [(1, [2]), (2, [1, 2]), (3, [1, 2, 3]), (4, [0, 1, 2, 3]), (5, [0, 1, 2, 3, 4])]
)
def test_a_line_up_starts_in_the_middle_lanes(count, lanes):
    fielded = fight(linked("none", count), "x hp=1").all(Fielded)
    assert [event.card.lane for event in fielded[:count]] == lanes


def test_higher_mov_acts_first():
    assert fight("a mov=1 raw_spd=99", "z mov=2").round(1).actors() == ["B:z", "A:a"]


def test_higher_spd_breaks_a_tie_in_mov():
    assert fight("a raw_spd=1", "z raw_spd=2").round(1).actors() == ["B:z", "A:a"]


def test_then_the_lane_nearer_the_center_and_then_the_lower_id_acts_first():
    assert fight("a, d, e, c, b", "x mov=0").round(1).actors() == ["A:e", "A:c", "A:d", "A:a", "A:b", "B:x"]


def test_ids_compare_by_bytes():
    assert fight("c2", "c10").round(1).actors() == ["B:c10", "A:c2"]


def test_the_coin_breaks_the_last_tie():
    battles = [fight("twin hp=1", "twin hp=1", seed=str(seed)) for seed in range(8)]
    coins = [battle.all(Coin)[0].favors for battle in battles]
    assert [battle.events[-1].winner for battle in battles] == coins
    assert set(coins) == {0, 1}


def test_the_order_holds_for_the_round_and_follows_the_new_lanes_in_the_next():
    battle = fight(REAPER, "a, dies hp=1, z")
    assert battle.lines("collapse") == ["collapse B a@1 z@2"]
    assert battle.round(1).actors() == ["A:reaper", "B:a", "B:z"]
    assert battle.round(2).actors() == ["A:reaper", "B:z", "B:a"]


def test_a_card_defeated_before_its_turn_does_not_act():
    assert "B:dies" not in fight(REAPER, "lives, dies hp=1").actors()


def test_a_card_strikes_the_facing_card_however_tempting_another_is():
    assert first_hit("a", "weak hp=1 atk=99, facing, other").defender.card_id == "facing"


def test_with_nobody_facing_it_a_card_strikes_the_nearest():
    assert first_hit("a mov=99, b, c, d, e", "near, mid, far hp=1").defender.card_id == "near"


def test_a_card_idles_when_the_nearest_enemy_is_out_of_range():
    battle = fight("a range=1, b range=1, c range=0, d range=0, e range=2", "x")
    assert battle.round(1).lines("idle") == ["idle A:d", "idle A:a"]


def test_the_guides_worked_example():
    battle = fight("a fire raw_atk=1500 raw_spd=60", "b air armor=8 hp=30")
    assert battle.all(Hit)[0].hit == 25
    assert battle.lines("hit")[0] == (
        "hit A:a B:b atk 24 affinity 1 pierce 0 soak 0 burst 0 absorbed 8 damage 17 arm 0 hp 13"
    )


AFFINITIES = ["fire", "nature", "air", "water", "earth"]
BONUSES = {
    "fire": [0, +2, +1, -1, -2],
    "nature": [-2, 0, +2, +1, -1],
    "air": [-1, -2, 0, +2, +1],
    "water": [+1, -1, -2, 0, +2],
    "earth": [+2, +1, -1, -2, 0],
}


@pytest.mark.parametrize("attacker", AFFINITIES)
@pytest.mark.parametrize("defender", AFFINITIES)
def test_the_affinity_table(attacker, defender):
    bonus = BONUSES[attacker][AFFINITIES.index(defender)]
    hit = first_hit(f"a {attacker}", f"b {defender} hp=1")
    assert (hit.affinity_bonus, hit.damage) == (bonus, 10 + bonus)


@pytest.mark.parametrize("other", [*AFFINITIES, "none"])
def test_none_is_neutral_both_ways(other):
    assert [hit.damage for hit in fight("a none hp=20", f"b {other}").round(1).all(Hit)] == [10, 10]


def test_a_hit_is_at_least_one():
    assert first_hit("a fire atk=1", "b earth").damage == 1


def test_armor_is_used_up_before_hp_and_never_returns():
    hits = [hit for hit in fight("a", "b armor=14 hp=15").all(Hit) if hit.attacker.side == 0]
    assert [(hit.absorbed, hit.armor, hit.hp) for hit in hits] == [(10, 4, 15), (4, 0, 9), (0, 0, 0)]


def test_a_card_with_no_dodge_never_dodges():
    assert fight("a", "b").lines("dodge") == []


def test_dodges_come_at_the_stated_rate_and_never_far_apart():
    swings, gaps = [], []
    for seed in range(12):
        lines = fight(linked("none", 5, "atk=1"), "b dodge=10 atk=1", str(seed)).lines("dodge A", "hit A")
        swings += lines
        gaps += [b - a for a, b in pairwise(n for n, line in enumerate(lines) if line.startswith("dodge"))]
    assert sum(line.startswith("dodge") for line in swings) / len(swings) == pytest.approx(0.10, abs=0.01)
    # Independent rolls would give about 60 gaps of 1 here, and about 15 gaps of over 35.
    assert gaps.count(1) < 20
    assert max(gaps) <= 35


def test_an_odd_number_of_survivors_center_on_lane_two():
    assert fight(REAPER, "a, b, dies hp=1, c").lines("collapse") == ["collapse B a@1 b@2 c@3"]


def test_an_even_number_take_the_central_block_with_less_movement():
    sniper = "sniper mov=99, b, c, d, e"
    assert fight(sniper, "dies hp=1, w, x, y, z").lines("collapse")[0] == "collapse B w@1 x@2 y@3 z@4"


def test_of_two_blocks_with_equal_movement_they_take_the_lower():
    assert fight(REAPER, "w, x, dies hp=1, y, z").lines("collapse") == ["collapse B w@0 x@1 y@2 z@3"]


def test_the_collapse_comes_at_once_so_the_next_card_meets_the_new_row():
    battle = fight("b range=0 mov=1, a mov=99", "left mov=0, dies hp=1").round(1)
    assert [card.lane for card in battle.all(Collapse)[0].cards] == [2]
    assert battle.lines("idle") == ["idle A:b"]


def test_the_battle_ends_with_the_last_card_of_a_side():
    assert fight("a hp=1", REAPER).log[-2:] == ["defeat A:a", "end B elimination"]


@pytest.mark.parametrize(
    ("b", "end"),
    [
        ("b hp=299 armor=100", "end B limit"),
        ("b hp=299", "end A limit"),
        ("b hp=300", "end draw limit"),
        ("b hp=5 armor=9999", "end A limit"),
    ],
)
def test_after_round_100_the_side_with_more_hp_wins(b, end):
    battle = fight("a hp=300 atk=1", f"{b} atk=1")
    assert (battle.lines("round")[-1], battle.log[-1]) == ("round 100", end)


def test_tier_and_stage_take_no_part():
    assert fight("a hp=40 tier=5 stage=3", "b hp=40").log == fight("a hp=40", "b hp=40").log


def test_the_golden_transcript():
    battle = fight(
        "ash fire hp=22 atk=9 mov=40, ember fire hp=14 atk=8 range=0, gust air hp=9 dodge=9, "
        "coal fire hp=25 atk=7 armor=4, stone earth hp=12 range=0",
        "fern nature hp=30 atk=6, moss nature hp=26 atk=5 mov=5, rill water hp=18 armor=6 mov=50, "
        "tide water hp=20 atk=7 dodge=10",
        seed="golden",
    )
    assert battle.log == Path(__file__).with_name("golden.log").read_text().splitlines()


@pytest.mark.parametrize("collapse", ["at-once", "round-end"])
def test_each_round_names_its_order_of_initiative_with_the_lanes_of_that_moment(collapse):
    battle = fight(REAPER, "a, dies hp=1 mov=0, z", collapse=collapse)
    first, second = [[f"{card}@{card.lane}" for card in each.initiative] for each in battle.all(Round)[:2]]
    assert first == ["A:reaper@2", "B:a@1", "B:z@3", "B:dies@2"]
    assert second == ["A:reaper@2", "B:z@2", "B:a@1"]
