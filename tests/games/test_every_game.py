"""Properties that every registered game must have, over random matches with leaves and timeouts."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arbiter.bots import HOUSE_BOTS
from arbiter.core.game import SPECTATOR
from arbiter.core.log import log_of
from arbiter.core.randomness import Rng, seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.inputs import Leave, Timeout, dump_input, load_input
from arbiter.match.referee import Referee
from tests.games.adapters import ADAPTERS

NOT_ACTIONS = [None, 1, "draw", b"", (), object()]


def every_game(test):
    seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
    return pytest.mark.parametrize("name", GAMES)(seeded(given(seed=st.integers(0, 2**32))(test)))


@cache
def setups(name):
    return [Setup(GAMES[name], GAMES[name].load_settings(plain)) for plain in ADAPTERS[name].settings]


def steps(name, seed):
    """The referee at the start of a random match, and after each input."""
    secret = seed_from_text(str(seed))
    rng, bot = Rng(secret), HOUSE_BOTS[name]["random"].make()
    seats = (Seat(),) * rng.choice(GAMES[name].seat_counts)
    referee = Referee(Header("match", rng.choice(setups(name)), seats, secret, clock=Clock(1000)))
    yield referee
    while referee.result is None:
        seat, chance = rng.choice(referee.to_act), rng.below(100)
        if chance == 0:
            entry = Leave(rng.choice([other for other in range(len(seats)) if not referee.has_left(other)]))
        elif chance < 5:
            entry = Timeout(referee.decision, referee.to_act if chance < 3 else (seat,))
        else:
            entry = Act(seat, referee.decision, bot.act(referee.bot_view(seat)))
        referee.play([entry])
        yield referee


def state(referee):
    views = [referee.position.view(seat) for seat in (SPECTATOR, *range(len(referee.seats)))]
    return views, referee.decision, referee.to_act, dict(referee.sealed), referee.result, len(referee.events)


def stored(entries, game):
    return [load_input(dump_input(entry, game), game) for entry in entries]


def rebuilt(referee):
    header = referee.header
    twin = Referee(Header.load(header.terms, header.setup, header.secret))
    twin.play(stored(referee.inputs, header.setup.game))
    return twin


def refusal_of(referee, seat, action):
    try:
        referee.check(Act(seat, referee.decision, action))
    except Refusal as refusal:
        return refusal
    return None


@pytest.mark.parametrize("name", GAMES)
def test_settings_come_back_from_their_stored_form(name):
    for setup in setups(name):
        assert Setup.load(setup.text, GAMES).digest == setup.digest


@every_game
def test_cards_are_conserved(name, seed):
    for referee in steps(name, seed):
        ADAPTERS[name].check_cards(referee)


@every_game
def test_a_match_always_ends_and_no_seat_that_left_wins(name, seed):
    for referee in steps(name, seed):
        assert referee.decision <= ADAPTERS[name].most_decisions + len(referee.seats)
        assert bool(referee.to_act) == (referee.result is None)
        assert not any(map(referee.has_left, referee.to_act))
    winner = referee.result.winner
    assert winner is None or (winner in range(len(referee.seats)) and not referee.has_left(winner))


@every_game
def test_a_replay_of_the_stored_inputs_is_the_same_match(name, seed):
    *_, referee = steps(name, seed)
    replay = rebuilt(referee)
    assert (log_of(replay.events), state(replay)) == (log_of(referee.events), state(referee))


@every_game
def test_a_twin_rebuilt_along_the_way_stays_the_same_after_every_input(name, seed):
    for referee in steps(name, seed):
        if len(referee.inputs) in (0, 1, 7, 50):
            twin = rebuilt(referee)
        twin.play(stored(referee.inputs[len(twin.inputs) :], GAMES[name]))
        assert state(twin) == state(referee)


@every_game
def test_an_action_is_accepted_exactly_when_it_is_legal(name, seed):
    adapter = ADAPTERS[name]
    for referee in steps(name, seed):
        for seat in referee.to_act:
            view = referee.bot_view(seat)
            for action in adapter.candidates(view):
                assert (refusal_of(referee, seat, action) is None) == adapter.is_legal(view, action), action


@every_game
def test_a_refused_action_changes_nothing(name, seed):
    for referee in steps(name, seed):
        before = state(referee)
        for seat in referee.to_act:
            for action in ADAPTERS[name].candidates(referee.bot_view(seat)):
                refusal_of(referee, seat, action)
            for action in NOT_ACTIONS:
                assert refusal_of(referee, seat, action).reason is General.INVALID_ACTION
        assert state(referee) == before
    # What no view shows, such as a pile's order or a stream's place, would show in the log.
    *_, undisturbed = steps(name, seed)
    assert log_of(referee.events) == log_of(undisturbed.events)


@pytest.mark.parametrize("name", GAMES)
def test_the_candidates_include_legal_and_illegal_actions(name):
    views = [next(steps(name, seed)).bot_view(0) for seed in range(10)]
    adapter = ADAPTERS[name]
    assert {adapter.is_legal(view, action) for view in views for action in adapter.candidates(view)} == {
        True,
        False,
    }
