from collections import Counter
from dataclasses import replace

import pytest

from arbiter.tournament.plan import System
from arbiter.tournament.standings import report_of
from tests.tournament.plans import best_seed_wins, by_chance, plan_of, play_out


def rounds_of(field, rounds, winner=by_chance, **rest):
    schedule, _ = play_out(plan_of(field, 2, system=System.SWISS, rounds=rounds, **rest), winner)
    return [[bout.entrants for bout in bouts] for bouts in report_of(schedule).rounds]


def fewest_rematches(players, met, may_rest):
    """By trying every way to pair the round."""
    if len(players) % 2:
        return min(fewest_rematches(players - {resting}, met, ()) for resting in may_rest)
    if not players:
        return 0
    first = min(players)
    return min(
        met[frozenset((first, other))] + fewest_rematches(players - {first, other}, met, ())
        for other in players - {first}
    )


@pytest.mark.parametrize("field", range(3, 34, 2))
def test_an_odd_field_has_no_second_bye_and_no_rematch(field):
    rounds = rounds_of(field, 0)
    assert len(rounds) == (field - 1).bit_length()
    for groups in rounds:
        assert sorted(entrant for group in groups for entrant in group) == list(range(field))
    groups = [frozenset(group) for groups in rounds for group in groups]
    assert len(set(groups)) == len(groups)


@pytest.mark.parametrize("field", range(5, 10))
def test_rounds_that_were_drawn_by_other_rules_are_kept_and_later_ones_avoid_what_rematches_they_can(field):
    plan = plan_of(field, 2, system=System.SWISS, rounds=field - 1 + field % 2)
    draws = play_out(replace(plan, rounds=3), by_chance)[0].draws
    rounds = play_out(plan, by_chance, draws)[0].draws
    assert rounds[:3] == draws
    met, unrested = Counter(), set(range(field))
    for groups in rounds:
        pairs = [frozenset(group) for group in groups if len(group) == 2]
        assert sum(met[pair] for pair in pairs) == fewest_rematches(set(range(field)), met, unrested)
        met.update(pairs)
        for group in groups:
            if len(group) == 1:
                unrested.remove(group[0])


@pytest.mark.parametrize("field", range(2, 13))
def test_however_many_rounds_are_played_nobody_meets_twice_or_has_two_byes(field):
    for count in range(1, field + field % 2):
        rounds = rounds_of(field, count)
        assert [sorted(sum(groups, ())) for groups in rounds] == [list(range(field))] * count
        groups = [frozenset(group) for groups in rounds for group in groups]
        assert len(set(groups)) == len(groups)


@pytest.mark.parametrize("field", [7, 8])
def test_a_long_event_opens_as_a_short_one_does(field):
    assert rounds_of(field, 7)[0] == rounds_of(field, 3)[0]


def test_the_top_half_meets_the_bottom_half_and_then_winners_meet_winners():
    first, second, _ = rounds_of(8, 3, best_seed_wins)
    assert first == [(0, 4), (1, 5), (2, 6), (3, 7)]
    assert all((a < 4) == (b < 4) for a, b in second)


def test_equal_points_are_split_by_the_opponents_points_and_a_bye_adds_ones_own():
    schedule, _ = play_out(plan_of(9, 1, system=System.SWISS), by_chance)
    report = report_of(schedule)
    points = Counter(bout.winner for bouts in report.rounds for bout in bouts)
    for row in report.standings:
        beaten = [opponent for opponent, tally in row.against.items() if tally.wins]
        bye = points[row.entrant] if row.entrant in schedule.byes else 0
        assert row.swiss == (
            points[row.entrant],
            sum(map(points.__getitem__, row.against)) + bye,
            sum(map(points.__getitem__, beaten)) + bye,
        )
    scores = [row.swiss for row in report.standings]
    assert scores == sorted(scores, reverse=True)
    assert len({score.buchholz for score in scores if score.points == 2}) > 1
