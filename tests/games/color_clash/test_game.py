import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import COLOR_CLASH, Move
from tests.games.color_clash.positions import start


def test_a_match_is_one_hand_by_default():
    assert COLOR_CLASH.dump_settings(COLOR_CLASH.load_settings({})) == {"hands_to_win": 1}


@pytest.mark.parametrize("hands", [0, 2, 7, -1, True, 3.0, "3", None])
def test_hands_to_win_is_1_3_or_5(hands):
    with pytest.raises(Refusal, match="hands_to_win is 1, 3 or 5") as caught:
        COLOR_CLASH.load_settings({"hands_to_win": hands})
    assert caught.value.reason is General.INVALID_SETTINGS


def test_an_unknown_setting_is_named():
    with pytest.raises(Refusal, match="no setting 'hands'"):
        COLOR_CLASH.load_settings({"hands": 3})


@pytest.mark.parametrize("seats", [1, 11])
def test_a_table_has_2_to_10_seats(seats):
    with pytest.raises(Refusal, match="2 to 10 seats"):
        start("seats", seats)


def test_every_move_is_stored_and_loaded():
    assert all(COLOR_CLASH.load_action(COLOR_CLASH.dump_action(move)) is move for move in Move)


@pytest.mark.parametrize("text", ["", "prism", "ember-4 lagoon", "EMBER_4", "ember-10", "draw "])
def test_other_text_is_not_a_move(text):
    with pytest.raises(Refusal) as caught:
        COLOR_CLASH.load_action(text)
    assert caught.value.reason is General.INVALID_ACTION
