from itertools import combinations, permutations

from arbiter.runtime.lobby.groups import groups_by_rating
from arbiter.store.tickets import Standing, Ticket


def groups(*waiting, size=2, met=()):
    """Each who waits is its player, its rating and its seconds of waiting. Both lists are oldest first."""
    tickets = [Ticket(id, id, "", None, None, seconds * 1000) for id, _, seconds in waiting]
    last = {id: frozenset(players) for players in met for id in players}
    standings = {id: Standing(rating, "", last.get(id, frozenset())) for id, rating, _ in waiting}
    return ["".join(ticket.name for ticket in group) for group in groups_by_rating(tickets, size, standings)]


def test_the_nearest_ratings_meet_whatever_their_order_of_arrival():
    assert groups(("a", 10, 60), ("b", 30, 60), ("c", 14, 60), ("d", 29, 60), ("e", 9, 60)) == ["ae", "bd"]


def test_the_reach_starts_at_two_and_grows_by_one_a_second():
    assert groups(("a", 25, 0), ("b", 27, 0)) == ["ab"]
    assert groups(("a", 25, 7), ("b", 35, 0)) == []
    assert groups(("a", 25, 8), ("b", 35, 0)) == ["ab"]


def test_whoever_has_waited_longest_is_not_passed_over():
    assert groups(("a", 50, 30), ("b", 25, 0), ("c", 26, 0)) == ["ac"]


def test_one_who_is_out_of_reach_holds_up_nobody():
    assert groups(("a", 50, 1), ("b", 25, 0), ("c", 26, 0)) == ["bc"]


def test_nobody_meets_themselves():
    assert groups(("a", 25, 60), ("a", 25, 60)) == []
    assert groups(("a", 25, 60), ("a", 25, 60), ("b", 40, 0)) == ["ab"]


def test_a_larger_table_is_the_narrowest_that_holds_the_one_who_waited():
    assert groups(("a", 25, 9), ("b", 23, 0), ("c", 28, 0), ("d", 29, 0), ("e", 10, 0), size=3) == ["acd"]


def test_the_same_players_meet_again_only_if_nobody_else_waits():
    pair = ("a", 25, 0), ("b", 25, 0)
    assert groups(*pair, met=["ab"]) == ["ab"]
    assert groups(*pair, ("c", 26, 0), met=["ab"]) == ["ac"]
    assert groups(*pair, ("c", 60, 0), met=["ab"]) == []
    assert groups(*pair, ("c", 25, 0), ("d", 25, 0), met=["ab", "cd"]) == ["ac", "bd"]
    assert groups(*pair, ("c", 25, 0), ("d", 26, 0), size=3, met=["abc"]) == ["abd"]


def test_whatever_they_played_before_some_of_those_who_wait_are_seated():
    waiting = [(id, 25 + n, 60) for n, id in enumerate("abcd")]
    for size in 2, 3:
        for met in permutations(combinations("abcd", size), 3):
            assert groups(*waiting, size=size, met=met) and groups(*waiting[: size + 1], size=size, met=met)
