import pytest

from arbiter.analysis import luck
from arbiter.analysis.luck import luck_of, swings
from arbiter.match.act import Act
from arbiter.match.inputs import Leave
from arbiter.match.replay import steps
from arbiter_client import house_bot
from arbiter_client.color_clash import Move
from tests.games.color_clash.positions import start
from tests.records import played


def match_of(bot, seed, seats=2, hands_to_win=1):
    referee = start(seed, seats, hands_to_win)
    while referee.to_act:
        (seat,) = referee.to_act
        move = house_bot("color-clash", bot).act(referee.bot_view(seat))
        referee.play([Act(seat, referee.decision, move)])
    return referee


def test_only_a_deal_or_a_draw_brings_luck_and_the_chances_end_at_the_result():
    match = match_of("random", "short 47")
    found = swings(match)
    moves = [None, *(entry.action for entry in match.inputs)]
    assert len(found) == len(list(steps(match)))
    assert {move for move, swing in zip(moves, found, strict=True) if any(swing.luck)} == {None, Move.DRAW}
    assert all((sum(s.chances), sum(s.luck)) == pytest.approx((1, 0)) for s in found)
    assert found[-1].chances[match.result.winner] == 1
    assert luck_of(match) == pytest.approx(sum(swing.luck[0] for swing in found))


def test_between_strategists_luck_is_the_whole_story():
    match = match_of("strategist", "all luck")
    assert (match.result.winner == 0) - luck_of(match) == pytest.approx(0.5, abs=0.12)


def test_earlier_hands_count_towards_the_chance_of_the_match():
    table = start("score", hands_to_win=3).position
    table.score = (2, 1)
    assert luck._match_chances(table, [0.2, 0.8]) == pytest.approx([0.6, 0.4])


def test_a_seat_that_leaves_loses_by_choice():
    last = swings(played(then=Leave(1), after=1))[-1]
    assert last == ([1, 0], [0, 0])


def test_a_clash_match_has_no_swings():
    assert swings(played("clash")) == []
