import pickle

import pytest

from arbiter.games.clash.combat.odds import Odds, Series, best_order, order_trials
from tests.games.clash.battles import fight, line_up

A, B = "a hp=40 dodge=10", "a hp=40 dodge=5"


def test_the_odds_count_the_battles_of_the_numbered_seeds():
    battles = [fight(A, B, f"s/{number}") for number in range(60)]
    winners = [battle.events[-1].winner for battle in battles]
    swings = sum(len(battle.lines("hit", "dodge")) for battle in battles)
    assert set(winners) == {0, 1}
    assert Series(line_up(A), line_up(B), "s", 60).fight() == Odds(
        winners.count(0), 0, winners.count(1), swings
    )


def test_slices_add_up_to_the_whole_even_in_another_process():
    series = Series(line_up(A), line_up(B), "s", 250)
    parts = [pickle.loads(pickle.dumps(part)) for part in series.slices(100)]
    assert [part.battles for part in parts] == [100, 100, 50]
    assert sum((part.fight() for part in parts), Odds()) == series.fight()


def test_a_draw_is_half_a_win():
    odds = Series(line_up("a"), line_up("b"), battles=3).fight()
    assert (odds.draws, odds.score) == (3, 0.5)


@pytest.mark.parametrize(
    ("wins", "losses", "interval"), [(50, 50, (0.4038, 0.5962)), (10, 0, (0.7225, 1)), (0, 20, (0, 0.1611))]
)
def test_the_interval_is_wilsons(wins, losses, interval):
    assert Odds(wins=wins, losses=losses).interval == pytest.approx(interval, abs=1e-4)


def ordered(a, b):
    trials = order_trials(Series(line_up(a), line_up(b), "s"), 2)
    return [fighter.id for fighter in best_order(trials, [trial.fight() for trial in trials])]


def test_the_best_order_shields_the_card_that_needs_time():
    # The hero needs two swings, and the enemy defeats whatever faces it, first thing each round.
    assert ordered("wall hp=15 atk=1, hero hp=1 atk=50", "x hp=100 mov=20") == ["hero", "wall"]


def test_the_given_order_is_kept_when_none_does_better():
    assert ordered("c, a, b", "x hp=1") == ["c", "a", "b"]
