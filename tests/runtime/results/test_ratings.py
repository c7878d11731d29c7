from itertools import islice

import pytest
from openskill.models import PlackettLuce

from arbiter.match.events import Departure
from arbiter.match.inputs import LeaveCause
from arbiter.match.outcome import Result
from arbiter.runtime.results.ratings import rate
from arbiter.store.ratings import Rating
from scripts.simulate_ratings import ladder, share_in_order


def left(*seats):
    return tuple(Departure(seat, LeaveCause.RESIGNED) for seat in seats)


@pytest.mark.parametrize(
    ("result", "places"),
    [(Result(1), [2, 1]), (Result(None), [1, 1]), (Result(2), [2, 2, 1]), (Result(1, left(0)), [3, 1, 2])],
    ids=["a win", "a draw", "the losers tie", "a leaver comes last"],
)
def test_new_players_get_what_openskill_gives_with_its_defaults(result, places):
    model = PlackettLuce()
    expected = model.rate([[model.rating()] for _ in places], ranks=places)
    assert rate(result, [Rating()] * len(places)) == [(one.mu, one.sigma, 1) for [one] in expected]


@pytest.mark.parametrize("result", [Result(None, left(0, 1)), Result(2, left(1, 0))])
def test_leaving_is_a_loss_even_for_the_weakest_and_last_of_those_who_left(result):
    before = [Rating(5), Rating(45), Rating(45)][: 2 if result.winner is None else 3]
    after = rate(result, before)
    assert after[0].mu < before[0].mu and after[1].mu < before[1].mu


@pytest.mark.parametrize("seed", range(3))
def test_rated_quick_matches_recover_a_known_order(seed):
    ratings = next(islice(ladder(players=5, best_beats_worst=0.99, seed=seed), 500, None))
    assert share_in_order(ratings) == 1
    assert max(rating.sigma for rating in ratings) < Rating().sigma / 2
