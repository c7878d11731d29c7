import pytest

from arbiter.tournament.results import VOID, ResultBatch
from arbiter.tournament.schedule import Schedule
from tests.tournament.plans import plan_of, shown


def result_with(winners, luck):
    """Both lists are by seat, and the two bots change seats after each match."""
    schedule = Schedule(plan_of(2, len(winners), luck=bool(luck)))
    schedule.add(ResultBatch(0, 0, winners, [1] * len(winners), luck=luck))
    return shown(schedule).data


def width(comparison):
    return comparison["elo_high"] - comparison["elo_low"]


def test_a_lead_that_was_all_luck_vanishes_and_the_interval_narrows():
    winners = [0, 1, 0, 1, 1, 0] * 30
    result = result_with(winners, [0.5 - seat for seat in winners])
    assert (result["comparison"]["elo"], result["luck_adjusted"]["elo"]) == pytest.approx((120.41, 0))
    assert width(result["luck_adjusted"]) < width(result["comparison"]) / 3


def test_the_luck_of_an_unrated_match_does_not_count():
    result = result_with([0, 1, 1, VOID], [0, 0, 0, 0.9])
    assert result["luck_adjusted"] == result["comparison"]


def test_an_entrant_left_with_no_points_keeps_its_plain_results():
    result = result_with([0, 1], [-0.3, 0.3])
    assert result["luck_adjusted"] == result["comparison"]


def test_without_the_option_there_is_no_key():
    assert "luck_adjusted" not in result_with([0, 1], [])
