import math
import random

import choix
import pytest

from arbiter.tournament.plan import System
from arbiter.tournament.ratings import ELO_PER_UNIT, Ratings, Sample
from arbiter.tournament.results import DRAW
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of
from scripts.simulate_statistics import coverage, lead_coverage
from tests.tournament.plans import best_seed_wins, plan_of, play_out, verdict


def by_strength(fixture):
    weights = [1.6**entrant for entrant in fixture.entrants]
    return random.Random(fixture.key).choices(range(len(weights)), weights)[0]


def ratings_of(schedule):
    return [row.rating for row in sorted(report_of(schedule).standings, key=lambda row: row.entrant)]


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_ratings_are_those_of_choix(seats):
    schedule, played = play_out(plan_of(5, 101, seats=seats), by_strength)
    wins = [(f.entrants[by_strength(f)], f.entrants) for f in played]
    data = [(winner, [other for other in seated if other != winner]) for winner, seated in wins]
    ours = [rating.elo for rating in ratings_of(schedule)]
    assert ours == pytest.approx(choix.ilsr_top1(5, data) * ELO_PER_UNIT, abs=1e-4)


# Each entrant's score against the later ones, of 8 games. The totals run 47, 46, 45.5, 34, 22, 12.5, 9, 8.
WIDE_FIELD = [
    [4, 4, 7, 8, 8, 8, 8],
    [4, 6, 8, 8, 8, 8],
    [6.5, 7, 8, 8, 8],
    [6.5, 7, 8, 8],
    [6, 6.5, 7],
    [4.5, 5],
    [4],
]


def wide_field():
    return [
        Sample((a, b), scores, times)
        for a, row in enumerate(WIDE_FIELD)
        for b, score in enumerate(row, a + 1)
        for scores, times in (((1, 0), score), ((0, 1), 8 - score))
        if times
    ]


def test_a_wide_field_is_not_squeezed_and_gives_ordos_figure():
    assert Ratings(8, wide_field()).lead(0, 7).elo == pytest.approx(914, abs=1)


@pytest.mark.parametrize("scores", [(1, 0), (0, 1), None], ids=["never wins", "never loses", "never plays"])
def test_a_bot_that_needs_imaginary_matches_hardly_moves_the_others(scores):
    more = [Sample((entrant, 8), scores, 8) for entrant in range(8) if scores]
    assert Ratings(9, wide_field() + more).lead(0, 7).elo == pytest.approx(914, rel=0.03)


def test_independent_matches_give_the_textbook_interval():
    lead = Ratings(2, [Sample((0, 1), (1, 0), 6000), Sample((0, 1), (0, 1), 4000)]).lead(0, 1)
    assert lead.elo == pytest.approx(400 * math.log10(1.5), abs=0.02)
    assert lead.margin == pytest.approx(1.96 * math.sqrt(1 / 6000 + 1 / 4000) * ELO_PER_UNIT, rel=1e-3)


def test_the_deal_and_not_the_match_is_the_sample():
    def margin(matches, winning_entrant):
        plan = plan_of(2, matches)
        schedule, _ = play_out(plan, lambda fixture: fixture.entrants.index(winning_entrant(fixture)))
        return report_of(schedule).lead.margin

    independent = 1.96 * math.sqrt(4 / 1000) * ELO_PER_UNIT
    assert margin(2000, lambda fixture: fixture.deal % 2) == pytest.approx(independent, rel=0.01)
    assert 0 < margin(2000, lambda fixture: fixture.entrants[0]) < independent / 10


@pytest.mark.parametrize("matches", [1, 2, 1000])
@pytest.mark.parametrize("winner", [best_seed_wins, lambda f: 1 - best_seed_wins(f), lambda _: DRAW])
def test_all_wins_all_losses_or_all_draws_stay_finite(winner, matches):
    for rating in ratings_of(play_out(plan_of(3, matches), winner)[0]):
        assert -5000 < rating.low < rating.elo < rating.high < 5000


def test_before_any_match_ratings_are_level_and_the_verdict_claims_nothing():
    report = report_of(schedule := Schedule(plan_of(3, 10)))
    assert {row.rating.elo for row in report.standings} == {0}
    assert verdict(schedule) == "Too few matches have been played to compare the bots."


def test_two_wins_are_no_proof_and_twenty_are():
    assert verdict(play_out(plan_of(2, 2), best_seed_wins)[0]).startswith("No clear difference")
    assert verdict(play_out(plan_of(2, 20), best_seed_wins)[0]).startswith("bot0 is better than bot1 by")


def test_a_bot_that_never_scores_does_not_widen_the_intervals_of_the_others():
    def hopeless_third(fixture):
        return best_seed_wins(fixture) if 2 in fixture.entrants else by_strength(fixture)

    alone = ratings_of(play_out(plan_of(2, 400), by_strength)[0])
    beside = ratings_of(play_out(plan_of(3, 400), hopeless_third)[0])
    assert beside[0] == pytest.approx(alone[0], abs=0.5)


@pytest.mark.parametrize(
    ("plan", "elos", "luck", "runs"),
    [
        (plan_of(2, 60), [50, -50], 0.5, 500),
        (plan_of(2, 60), [50, -50], -1, 500),
        (plan_of(3, 60, seats=3), [80, 0, -80], 0.5, 300),
        (plan_of(4, 30, system=System.GAUNTLET), [0, 100, -30, -70], 0, 250),
        (plan_of(6, 8), [-450, -270, -90, 90, 270, 450], 0, 150),
        (plan_of(5, 100, system=System.GAUNTLET, same_deals=True), [0, 30, -30, 60, -60], -1, 150),
    ],
    ids=[
        "deals favor a seat",
        "a deal's matches repeat",
        "three seats",
        "gauntlet",
        "a wide field",
        "same deals",
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(plan, elos, luck, runs):
    assert 0.925 <= coverage(plan, elos, luck, runs) <= 0.98


def test_same_deals_narrow_the_interval_between_two_opponents_and_it_still_covers():
    def lead(same_deals):
        plan = plan_of(3, 100, system=System.GAUNTLET, same_deals=same_deals)
        return lead_coverage(plan, [0, 30, -30], -0.9, 200)

    (covered, margin), (_, unshared_margin) = lead(True), lead(False)
    assert 0.925 <= covered <= 0.985 and margin < 0.65 * unshared_margin


def test_the_verdict_does_not_pass_off_the_models_score_as_what_happened():
    def first_beats_all_but_the_second(fixture):
        if set(fixture.entrants) == {0, 1}:
            return fixture.entrants.index(0 if fixture.match < 80 else 1)
        return best_seed_wins(fixture) if 0 in fixture.entrants else fixture.match // 2 % 2

    said = verdict(play_out(plan_of(4, 200), first_beats_all_but_the_second)[0])
    assert said.startswith("bot0 is better than bot1") and "which predicts a score of" in said
    assert said.endswith("When they met, bot0 scored 40.0%. bot0 wins the tournament.")
