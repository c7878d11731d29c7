from arbiter.runtime.lobby.groups import groups_by_rating
from arbiter.store.tickets import Ticket


def groups(*waiting, size=2):
    """Each who waits is its player, its rating and its seconds of waiting, oldest first."""
    tickets = [Ticket(id, id, "", None, None, seconds * 1000, rating) for id, rating, seconds in waiting]
    return ["".join(ticket.name for ticket in group) for group in groups_by_rating(tickets, size)]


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
