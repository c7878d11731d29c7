import math

import pytest

from arbiter.tournament.plan import Sprt
from arbiter.tournament.results import DRAW, ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.sequential import Finding, expected_score, log_likelihood_ratio
from arbiter.tournament.standings import report_of
from scripts.simulate_statistics import findings
from tests.tournament.plans import best_seed_wins, by_chance, plan_of, play_out, verdict


def test_the_ratio_has_its_known_value():
    assert round(log_likelihood_ratio({1: 880, 0: 759, 0.5: 1863}, 0, 5), 2) == 2.95


def test_with_only_wins_and_losses_it_is_walds_ratio():
    p = expected_score(20)
    assert log_likelihood_ratio({1: 70, 0: 50}, 0, 20) == pytest.approx(
        70 * math.log(2 * p) + 50 * math.log(2 - 2 * p)
    )


@pytest.mark.parametrize(
    ("winner", "finding"),
    [
        (best_seed_wins, Finding.UPPER),
        (lambda fixture: 1 - best_seed_wins(fixture), Finding.LOWER),
        (lambda _: DRAW, Finding.LOWER),
    ],
)
def test_all_wins_all_losses_or_all_draws_stop_the_test(winner, finding):
    schedule, played = play_out(plan_of(2, 100_000, sprt=Sprt(0, 5)), winner)
    test = report_of(schedule).sprt
    assert test.finding is finding and len(played) < 500 and abs(test.llr) < 4


def test_a_run_that_reaches_its_last_match_is_inconclusive():
    schedule, played = play_out(plan_of(2, 41, sprt=Sprt(0, 5)), by_chance)
    assert len(played) == 41
    assert "The sequential test of 0 against 5 Elo is inconclusive after 41" in verdict(schedule)


def test_matches_played_past_the_stop_do_not_count():
    plan = plan_of(2, 1000, sprt=Sprt(0, 100))
    one_by_one, _ = play_out(plan, best_seed_wins)
    at_once = Schedule(plan)
    at_once.add(ResultBatch(0, 0, [0, 1] * 100 + [1, 0] * 400, list(range(10, 1010))))
    assert report_of(at_once).standings == report_of(one_by_one).standings
    assert report_of(at_once).actions == report_of(one_by_one).actions


@pytest.mark.parametrize(("lead", "wrong"), [(0, Finding.UPPER), (100, Finding.LOWER)])
def test_the_test_keeps_its_error_rates(lead, wrong):
    found, _ = findings(Sprt(0, 100, 0.1, 0.1), lead, 0.5, 250)
    assert found[Finding.UNDECIDED] == 0
    assert 0.02 <= found[wrong] / 250 <= 0.12
