import random
from collections import Counter
from itertools import combinations

import pytest

from arbiter.tournament.pairing import MAX_TIE_BREAKS
from arbiter.tournament.plan import Entrant, Kind, Plan, Sprt, System
from arbiter.tournament.results import DRAW, VOID, ResultBatch
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of
from tests.tournament.plans import best_seed_wins, by_chance, due, plan_of, play_out, result_of, verdict


def pairings(fixtures):
    return Counter(tuple(sorted(fixture.entrants)) for fixture in fixtures)


def test_a_round_robin_plays_exactly_the_matches_asked_for_each_pairing():
    schedule, played = play_out(plan_of(4, 7), by_chance)
    assert pairings(played) == dict.fromkeys(combinations(range(4), 2), 7)
    assert schedule.played == schedule.expected == len({fixture.key for fixture in played}) == 42


def test_the_spare_match_of_an_odd_count_is_shared_out():
    _, played = play_out(plan_of(5, 1), by_chance)
    assert Counter(fixture.entrants[0] for fixture in played) == dict.fromkeys(range(5), 2)


def test_a_gauntlet_pairs_the_first_bot_with_each_other():
    _, played = play_out(plan_of(4, 3, system=System.GAUNTLET), by_chance)
    assert pairings(played) == {(0, 1): 3, (0, 2): 3, (0, 3): 3}


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_duplicate_deal_is_played_once_from_every_seat_and_neighbors_vary(seats):
    _, played = play_out(plan_of(seats, 24, seats=seats), by_chance)
    taken = Counter((f.seed(b"s"), seat, entrant) for f in played for seat, entrant in enumerate(f.entrants))
    assert set(taken.values()) == {1} and len({f.seed(b"s") for f in played}) == 24 // seats
    followers = Counter(f.entrants[(f.entrants.index(0) + 1) % seats] for f in played)
    assert followers == dict.fromkeys(range(1, seats), 24 // (seats - 1))


def test_a_bot_that_could_remember_gets_fresh_deals_and_balanced_seats():
    kinds = Kind.HOUSE, Kind.HOUSE, Kind.PYTHON, Kind.COMMAND, Kind.REMOTE
    _, played = play_out(Plan(tuple(Entrant(str(n), kind, "") for n, kind in enumerate(kinds)), 6), by_chance)
    for pair in combinations(range(5), 2):
        pairing = [fixture for fixture in played if set(fixture.entrants) == set(pair)]
        assert len({fixture.seed(b"s") for fixture in pairing}) == (3 if pair == (0, 1) else 6)
        assert Counter(fixture.entrants[0] for fixture in pairing) == dict.fromkeys(pair, 3)


def test_a_shared_deal_is_not_over_until_all_its_matches_are():
    schedule = Schedule(plan_of(3, 4, seats=3))
    pairing, released = schedule.pairings[0], []
    for index in range(4):
        schedule.add(ResultBatch(0, index, [0], [1]))
        released.append([pairing.deal_is_over(match) for match in range(4)].count(True))
    assert released == [0, 0, 3, 4]


@pytest.mark.parametrize("duplicate", [True, False])
def test_same_deals_give_every_pairing_the_same_cards_from_the_same_seats(duplicate):
    kinds = Kind.PYTHON, Kind.HOUSE, Kind.PYTHON, Kind.COMMAND
    entrants = tuple(Entrant(str(number), kind, "") for number, kind in enumerate(kinds))
    _, played = play_out(Plan(entrants, 5, System.GAUNTLET, duplicate=duplicate, same_deals=True), by_chance)
    dealt = [
        [(f.seed(b"s"), f.entrants.index(0)) for f in played if other in f.entrants] for other in (1, 2, 3)
    ]
    assert dealt[0] == dealt[1] == dealt[2] and len(set(dealt[0])) == 5


def test_under_same_deals_a_deal_is_not_over_until_every_pairing_has_played_it():
    schedule = Schedule(plan_of(3, 4, system=System.GAUNTLET, same_deals=True))
    schedule.add(ResultBatch(0, 0, [0] * 4, [1] * 4))
    assert not schedule.pairings[0].deal_is_over(0)
    schedule.add(ResultBatch(1, 0, [0] * 3, [1] * 3))
    assert [schedule.pairings[0].deal_is_over(match) for match in range(4)] == [True, True, False, False]


def test_elimination_gives_byes_to_the_top_seeds_and_stops_each_pairing_once_it_is_won():
    schedule, played = play_out(plan_of(6, 5, system=System.ELIMINATION), best_seed_wins)
    report = report_of(schedule)
    assert [[bout.entrants for bout in bouts] for bouts in report.rounds] == [
        [(0,), (3, 4), (1,), (2, 5)],
        [(0, 3), (1, 2)],
        [(0, 1)],
    ]
    assert set(pairings(played).values()) == {3}
    assert [row.entrant for row in report.standings[:2]] == [0, 1]
    assert verdict(schedule).startswith("bot0 wins the tournament.")


def test_a_level_best_of_n_goes_on_until_a_match_is_won():
    outcomes = iter([0, 0, DRAW, DRAW, 1])
    schedule, played = play_out(plan_of(2, 3, system=System.ELIMINATION), lambda _: next(outcomes))
    assert (len(played), report_of(schedule).standings[0].entrant) == (5, 1)


def test_after_nothing_but_draws_the_higher_seed_goes_through():
    schedule, played = play_out(plan_of(2, 3, system=System.ELIMINATION), lambda _: DRAW)
    assert (len(played), report_of(schedule).rounds[0][0].winner) == (3 + MAX_TIE_BREAKS, 0)


def test_an_aborted_match_is_not_rated_and_not_played_again():
    schedule, played = play_out(plan_of(2, 6), lambda f: VOID if f.match < 3 else best_seed_wins(f))
    assert len(played) == 6
    assert [(row.wins, row.matches) for row in report_of(schedule).standings] == [(3, 3), (0, 3)]


@pytest.mark.parametrize(
    "plan",
    [
        plan_of(5, 7, seats=3),
        plan_of(7, 3, system=System.SWISS),
        plan_of(7, 5, system=System.ELIMINATION),
        plan_of(2, 10_000, sprt=Sprt(0, 100)),
    ],
    ids=["round-robin", "swiss", "elimination", "sprt"],
)
def test_neither_the_order_of_results_nor_repeats_nor_a_restart_changes_the_standings(plan):
    expected = report_of(play_out(plan, by_chance)[0])
    rng, schedule, stored = random.Random(1), Schedule(plan), []
    while not schedule.finished:
        played = {(old.pairing, old.first) for old in stored}
        fixture = rng.choice([fixture for fixture in due(schedule, 40) if fixture[:2] not in played])
        stored.append(result_of(fixture, by_chance(fixture)))
        schedule.add(stored[-1])
        schedule.add(rng.choice(stored))
    resumed = Schedule(plan)
    for results in rng.sample(stored, len(stored)):
        resumed.add(results)
    assert resumed.finished
    assert report_of(schedule) == report_of(resumed) == expected
