import pytest

from arbiter.tournament.plan import Sprt, System
from arbiter.tournament.standings import report_of
from tests.tournament.plans import best_seed_wins, plan_of, play_out


def report(plan, winner):
    return report_of(play_out(plan, winner)[0])


def best_seed_scores(wins, of):
    return lambda fixture: best_seed_wins(fixture) ^ (fixture.match % of >= wins)


def test_fifty_five_bots_with_one_score_share_one_rank_and_no_number_of_matches_would_part_them():
    level = report(plan_of(55, 2), lambda fixture: 0)
    assert {row.rank for row in level.standings} == {1}
    assert [(row.too_close, row.more_matches) for row in level.standings[:-1]] == [(True, None)] * 54


def test_the_rank_after_a_shared_one_counts_all_who_are_above():
    def last_always_loses(fixture):
        return best_seed_wins(fixture) if 2 in fixture.entrants else 0

    assert [row.rank for row in report(plan_of(3, 4), last_always_loses).standings] == [1, 1, 3]


def test_neighbors_that_are_too_close_are_told_apart_by_about_as_many_more_matches_as_is_said():
    def leader(matches):
        return report(plan_of(2, round(matches / 20) * 20), best_seed_scores(11, of=20)).standings[0]

    needed = 100 + leader(100).more_matches
    assert leader(needed * 0.8).too_close and not leader(needed * 1.2).too_close


@pytest.mark.parametrize(
    ("plan", "wins", "better"),
    [
        (plan_of(2, 100), 15, True),
        (plan_of(2, 100), 11, False),
        (plan_of(2, 100), 5, False),
        (plan_of(2, 1000, sprt=Sprt(0, 50)), 15, True),
        (plan_of(2, 20, sprt=Sprt(0, 5)), 19, False),
        (plan_of(2, 100, system=System.SWISS), 5, False),
    ],
)
def test_the_first_bot_is_better_only_if_that_is_shown(plan, wins, better):
    assert report(plan, best_seed_scores(wins, of=20)).first_is_better is better
