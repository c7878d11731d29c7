import pytest

from arbiter.core.refusal import Refusal
from tests.games.clash.battles import card, fighter


def test_speed_is_baked_into_atk():
    assert fighter("a raw_atk=1500 raw_spd=60").atk == 24


def test_each_level_adds_one_percent_to_hp_and_atk_only():
    trained = fighter("a hp=40 atk=20 armor=20 mov=20", level=25)
    assert (trained.hp, trained.atk, trained.armor, trained.mov) == (50, 25, 20, 20)


@pytest.mark.parametrize("trait", ["hp", "atk", "armor", "mov"])
def test_each_rank_adds_eight_percent_to_its_own_stat(trait):
    trained = fighter("a hp=100 atk=100 armor=100 mov=100", **{trait: 3})
    stats = {stat: getattr(trained, stat) for stat in ("hp", "atk", "armor", "mov")}
    assert stats == dict.fromkeys(stats, 100) | {trait: 124}


def test_ranks_in_speed_raise_atk_too():
    trained = fighter("a atk=100 raw_spd=100", spd=5)
    assert (trained.spd, trained.atk) == (140, 240)


def test_a_stat_is_rounded_once_with_halves_up():
    assert fighter("a raw_atk=250").atk == 3
    # 1 x 1.4 x 1.4 is 1.96. Rounded at each step, it would stay 1.
    assert fighter("a hp=1", level=40, hp=5).hp == 2


def test_atk_is_at_least_one():
    assert fighter("a raw_atk=0").atk == 1


def test_a_cards_own_dodge_is_at_most_ten():
    assert [fighter("a dodge=5", dodge=5).dodge, fighter("a dodge=9", dodge=5).dodge] == [7, 10]


def test_a_face_says_nothing_of_dodge():
    assert fighter("a dodge=0").face() == fighter("a dodge=7", dodge=5).face()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a hp=0", "hp must be a whole number from 1 to 9999, not 0"),
        ("a range=4", "range must be a whole number from 0 to 3, not 4"),
        ("A", "id must be 1 to 64 of"),
        ("a ice", "affinity must be one of fire, nature, air, water, earth, none, not 'ice'"),
    ],
)
def test_a_card_out_of_range_is_refused(text, fault):
    with pytest.raises(Refusal, match=fault):
        card(text)
