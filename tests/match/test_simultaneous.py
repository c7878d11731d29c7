"""A decision that several seats owe at once. In Sticks, that is adding to the pile."""

import pytest

from arbiter.core.log import log_of
from arbiter.core.refusal import Refusal
from arbiter.match.act import Act
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.inputs import Leave, Timeout
from arbiter.match.referee import Referee
from tests.games.sticks import GAMES, Added, Pile


def match(seats, *inputs, **terms):
    setup = Setup(GAMES["sticks"], {"least": 30})
    referee = Referee(Header("id", setup, (Seat(),) * seats, b"s" * 32, clock=Clock(1000), **terms))
    referee.play(inputs)
    return referee


def added(referee):
    return {event.seat: event.sticks for event in referee.events if isinstance(event, Added)}


def test_actions_stay_sealed_until_all_are_in_and_are_played_in_seat_order():
    referee = match(3, Act(2, 1, 2), Act(0, 1, 1))
    assert (added(referee), referee.to_act) == ({}, (1,))
    referee.play([Act(1, 1, 2)])
    assert log_of(referee.events) == ["add 0 1", "add 1 2", "add 2 2"]


def test_a_sealed_action_is_played_when_the_other_seat_times_out():
    referee = match(2, Act(0, 1, 2), Timeout(1, (1,)))
    assert (added(referee), referee.decision) == ({0: 2, 1: 1}, 2)


def test_a_seat_with_time_left_still_answers_after_anothers_fallback():
    referee = match(3, Act(0, 1, 2), Timeout(1, (1,)))
    assert (referee.decision, referee.to_act) == (1, (2,))
    with pytest.raises(Refusal, match="not seat 1's turn"):
        referee.check(Act(1, 1, 2))
    referee.play([Act(2, 1, 2)])
    assert (added(referee), referee.decision) == ({0: 2, 1: 1, 2: 2}, 2)


@pytest.mark.parametrize("leaving", [Leave(2), Timeout(1, (2,))])
@pytest.mark.parametrize("place", range(3))
def test_the_others_actions_are_played_whenever_a_third_seat_leaves(leaving, place):
    inputs = [Act(0, 1, 2), Act(1, 1, 1)]
    inputs.insert(place, leaving)
    referee = match(3, *inputs, strict=True)
    assert (added(referee), referee.decision, referee.to_act) == ({0: 2, 1: 1}, 2, (0,))


def test_a_seat_that_leaves_takes_its_sealed_action_with_it():
    assert added(match(3, Act(2, 1, 2), Act(0, 1, 2), Leave(2), Act(1, 1, 1))) == {0: 2, 1: 1}


def test_a_leave_that_ends_the_match_plays_nothing():
    referee = match(2, Act(0, 1, 2), Leave(1))
    assert (added(referee), referee.result.winner, referee.sealed) == ({}, 0, {})


def test_of_two_seats_that_expire_together_one_may_forfeit_and_the_other_fall_back(monkeypatch):
    # Adding goes on for three rounds.
    monkeypatch.setattr(Pile, "to_act", property(lambda pile: tuple(pile.turns)))
    monkeypatch.setattr(Pile, "play", lambda pile, seat, sticks: pile.events.append(Added(seat, sticks)))
    referee = match(3)
    for decision in 1, 2:
        referee.play([Act(0, decision, 1), Act(1, decision, 2), Timeout(decision, (2,))])
    referee.play([Act(0, 3, 2), Timeout(3, (1, 2))])
    assert referee.events[-2:] == [Added(1, 1), Added(0, 2)]
    assert (referee.has_left(2), referee.decision, referee.to_act) == (True, 4, (0, 1))
