import copy
import pickle
from random import Random

import numpy as np
import pytest

from arbiter.core.log import log_of
from arbiter_client import ArbiterError, Rng, house_bot, new_state, play_locally
from arbiter_client.color_clash import Move


def log(state):
    return tuple(log_of(state.position.events))


def refusal(call, *arguments, **options):
    with pytest.raises(ArbiterError) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.mark.parametrize("bot", ["random", "strategist"])
@pytest.mark.parametrize(("seats", "hands_to_win"), [(2, 1), (3, 3), (10, 1)])
def test_a_state_plays_out_as_the_match_with_its_seed_does(bot, seats, hands_to_win):
    for seed in "abcde":
        terms = {"seed": seed, "settings": {"hands_to_win": hands_to_win}}
        state = new_state("color-clash", seats, **terms)
        match = play_locally("color-clash", [bot] * seats, **terms)
        assert (state.play_out(bot), log(state)) == (match.winner, match.log)
        assert (state.is_over, state.turn, state.legal_moves, state.winner) == (True, None, [], match.winner)


def test_a_states_views_are_those_of_a_bot_in_that_match():
    state = new_state("color-clash", seats=3, seed="views")

    class Twin:
        def act(self, view):
            own = state.view(view.seat)
            assert (own, list(own.history), own.rng.below(10**9)) == (
                view,
                list(view.history),
                view.rng.below(10**9),
            )
            assert (state.turn, state.legal_moves, state.winner) == (view.seat, view.legal_moves, None)
            move = view.rng.choice(view.legal_moves[:2])
            state.apply(move)
            return move

    assert play_locally("color-clash", [Twin] * 3, seed="views").winner == state.winner


@pytest.mark.parametrize("duplicate", [lambda state: state.copy(), copy.copy, copy.deepcopy])
def test_a_copy_has_the_same_future_and_changes_nothing_else(duplicate):
    state = new_state("color-clash", seats=10, seed="copy", settings={"hands_to_win": 3})
    while not state.is_over:
        view, twin = state.view(0), duplicate(state)
        history = list(view.history)
        twin.play_out("random", max_moves=23)
        assert (state.view(0), list(state.view(0).history)) == (view, history)
        state.play_out("random", max_moves=23)
        assert (log(state), state.view(0), state.winner) == (log(twin), twin.view(0), twin.winner)
        assert list(view.history) == history


@pytest.mark.parametrize("moves", [0, 150, None])
def test_a_pickled_state_or_sample_has_the_same_past_and_future(moves):
    dealt = new_state("color-clash", seats=10, seed="pickle", settings={"hands_to_win": 3})
    dealt.play_out("random", max_moves=moves)
    for state in dealt, dealt.view(0).sample(Rng(b"")):
        state.play_out("random", max_moves=5)
        twin = pickle.loads(pickle.dumps(state))
        assert (twin.play_out("random"), log(twin)) == (state.play_out("random"), log(state))
        assert (twin.view(1), twin.view(1).history) == (state.view(1), state.view(1).history)


@pytest.mark.parametrize(
    "make_rng", [lambda: Rng(b"dice"), lambda: Random(1), lambda: np.random.default_rng(1)]
)
def test_any_generator_gives_each_playout_and_sample_its_own_random_choices(make_rng):
    state = new_state("color-clash", seed="dice")

    def winners(rng):
        playouts = [state.copy().play_out("random", rng) for _ in range(20)]
        return playouts, [state.view(0).sample(rng).play_out("strategist") for _ in range(20)]

    playouts, samples = winners(make_rng())
    assert set(playouts) == set(samples) == {0, 1}
    assert winners(make_rng()) == (playouts, samples)


def test_a_bot_that_needs_views_plays_out_too():
    state, by_hand = new_state("color-clash", seed="slow"), new_state("color-clash", seed="slow")
    assert state.play_out("search", max_moves=2) is None
    for _ in range(2):
        by_hand.apply(house_bot("color-clash", "search").act(by_hand.view(by_hand.turn)))
    assert log(state) == log(by_hand)


class First:
    def __init__(self):
        self.seats = set()

    def act(self, view):
        self.seats.add(view.seat)
        return view.rng.choice(view.legal_moves[:2])


@pytest.mark.parametrize(
    ("given", "seated"),
    [
        (First, [First] * 3),
        (First(), [First] * 3),
        (lambda: First(), [First] * 3),
        (house_bot("color-clash", "strategist"), ["strategist"] * 3),
        (["random", First, First()], ["random", First, First]),
    ],
)
def test_any_bot_plays_out_as_it_plays_the_match(given, seated):
    state, match = new_state("color-clash", 3, "any"), play_locally("color-clash", seated, seed="any")
    assert (state.play_out(given), log(state)) == (match.winner, match.log)


def test_each_seat_gets_its_own_bot_from_a_class():
    made = []
    new_state("color-clash", 3, "own").play_out(lambda: made.append(First()) or made[-1])
    assert [bot.seats for bot in made] == [{0}, {1}, {2}]


def test_a_playout_refuses_an_illegal_move_and_what_is_no_bot():
    state = new_state("color-clash", seed="cheat")
    before, passer = log(state), type("Passer", (), {"act": lambda self, view: Move.PASS})
    assert refusal(state.play_out, passer).reason == "NOTHING_DRAWN_YET"
    assert "2 seats, and the list has 1" in refusal(state.play_out, [First]).message
    assert all("`act` method" in refusal(state.play_out, bot).message for bot in (None, object))
    assert log(state) == before


def test_an_illegal_move_gets_the_referees_reason_and_changes_nothing():
    state = new_state("color-clash", seed="illegal")
    before, reasons = log(state), set()
    for move in [*sorted(set(Move) - set(state.legal_moves)), None, "draw", [Move.DRAW], 99]:
        bot = type("Bot", (), {"act": lambda self, view, move=move: move})
        expected = refusal(play_locally, "color-clash", [bot, "random"], seed="illegal").reason
        assert refusal(state.apply, move).reason == expected
        reasons.add(expected)
    assert reasons == {"CARD_NOT_HELD", "CARD_DOES_NOT_FIT", "NOTHING_DRAWN_YET", "INVALID_ACTION"}
    assert log(state) == before
    state.play_out("random")
    assert refusal(state.apply, Move.DRAW).reason == "MATCH_OVER"


def test_numpy_integers_serve_as_moves_seats_and_counts():
    state = new_state("color-clash", seats=np.int64(3))
    state.apply(np.int64(Move.DRAW))
    view = state.view(np.int64(0))
    assert view.has_drawn and type(view.seat) is int
    state.play_out("random", max_moves=np.int64(1))
    assert not state.view(0).has_drawn


def test_states_with_no_seed_differ():
    assert log(new_state("color-clash")) != log(new_state("color-clash"))


def test_a_wrong_game_table_seat_or_bot_is_named():
    state = new_state("color-clash")
    assert "`odds`" in refusal(new_state, "clash").message
    assert "2 to 10 seats, not 11" in refusal(new_state, "color-clash", seats=11).message
    assert "no seat -1" in refusal(state.view, -1).message
    assert refusal(state.play_out, "genius").reason == "UNKNOWN_HOUSE_BOT"
    assert "not 'chess'" in refusal(house_bot, "chess", "random").message
