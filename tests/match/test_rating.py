import random
from itertools import islice
from statistics import fmean

import pytest

from arbiter.match.events import Departure
from arbiter.match.inputs import LeaveCause
from arbiter.match.outcome import Result
from arbiter.match.rating import Rating, rate
from arbiter.store.ratings import columns_of, rating_of
from scripts.simulate_ratings import ladder, share_in_order

NEW = Rating()
any_table = pytest.mark.parametrize("seats", range(2, 11))


def result(winner, *leavers):
    return Result(winner, tuple(Departure(seat, LeaveCause.RESIGNED) for seat in leavers))


def stored(ratings):
    rows = map(columns_of, ratings)
    return [rating_of(mu, sigma, matches) for mu, sigma, _, matches in rows]


def random_tables(seats):
    """Ratings from the newest to the most settled, and a result with any number of leavers."""
    rng = random.Random(seats)
    for _ in range(300):
        before = stored(Rating(rng.uniform(-20, 70), rng.uniform(0.5, 10)) for _ in range(seats))
        winner, *others = rng.sample(range(seats), seats)
        yield before, winner, others[: rng.randrange(seats)]


@pytest.mark.parametrize(
    ("ending", "before", "after"),
    [
        (result(0), [NEW] * 2, [(27.635, 8.066), (22.365, 8.066)]),
        (result(1), [Rating(30, 3), Rating(20, 6)], [(29.239, 2.991), (23.040, 5.829)]),
        (result(0, 1), [NEW] * 3, [(28.514, 8.096), (23.243, 8.096), (23.243, 8.096)]),
        (result(0, 1, 2, 3), [NEW] * 4, [(28.953, 8.134), *[(23.682, 8.134)] * 3]),
        (result(0), [NEW] * 10, [(29.744, 8.238), *[(24.473, 8.238)] * 9]),
        (result(None), [Rating(30, 3), Rating(20, 6)], [(29.744, 2.991), (21.024, 5.829)]),
        (result(None), [NEW] * 2, [(25, 8.333)] * 2),
        (result(None, 0, 1), [NEW] * 2, [(22.365, 8.066)] * 2),
    ],
    ids=["two", "an upset", "a leaver", "all losers leave", "ten", "a draw", "a first draw", "both leave"],
)
def test_a_result_gives_these_numbers(ending, before, after):
    assert rate(ending, before) == [pytest.approx((*each, 1), abs=0.001) for each in after]


@any_table
def test_a_win_never_lowers_a_score_and_a_loss_never_raises_one(seats):
    for before, winner, leavers in random_tables(seats):
        for seat, (old, new) in enumerate(
            zip(before, stored(rate(result(winner, *leavers), before)), strict=True)
        ):
            assert new.score >= old.score if seat == winner else new.score < old.score


@any_table
def test_leaving_is_never_better_than_losing_or_drawing(seats):
    for before, winner, leavers in random_tables(seats):
        for place, seat in enumerate(leavers):
            lost = rate(result(winner, *leavers[:place]), before)[seat]
            drew = rate(result(None, *leavers[:place]), before)[seat]
            for ending in result(winner, *leavers), result(None, *leavers), result(None, *range(seats)):
                left = rate(ending, before)[seat]
                assert left.mu <= lost.mu < drew.mu and left.score <= min(lost.score, drew.score)


@any_table
@pytest.mark.parametrize("draws", [0, 0.5, 1])
def test_never_winning_never_lifts_a_score_to_a_newcomers(seats, draws):
    rng, rating = random.Random(seats), NEW
    for before, _, _ in random_tables(seats):
        ending = result(None if rng.random() < draws else 1, *range(2, rng.randrange(seats + 1)))
        [rating, *_] = stored(rate(ending, [rating, *before[1:]]))
        assert rating.score < NEW.score


@any_table
@pytest.mark.parametrize("resigning", [False, True])
def test_equal_players_stay_near_25(seats, resigning):
    ratings = [NEW] * seats
    for number in range(300):
        losers = set(range(seats)) - {number % seats}
        ratings = rate(result(number % seats, *(losers if resigning else ())), ratings)
        assert fmean(rating.mu for rating in ratings) == pytest.approx(25, abs=0.2)
        assert number < 59 or all(rating.mu == pytest.approx(25, abs=1.8) for rating in ratings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("players", "seats"), [(5, 2), (6, 4)])
def test_rated_quick_matches_recover_a_known_order(seed, players, seats):
    ratings = next(islice(ladder(players, 0.99, seed, seats), 1000, None))
    assert share_in_order(ratings) == 1
    assert min(rating.sigma for rating in ratings) < NEW.sigma / 2
