import pickle
import random
import re
from collections import Counter
from hashlib import sha256
from itertools import accumulate

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

from arbiter.games.color_clash.observation import PARTS
from arbiter_client import ArbiterError, house_bot, new_state, play_locally
from arbiter_client.color_clash import Card, Move
from arbiter_client.envs import color_clash_v0
from arbiter_client.envs.color_clash_v0 import action_mask, action_of, move_of, observation
from tests.test_docs import blocks, text_of

# PettingZoo spares only its own masked environments these two remarks.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array", "ignore:Observation space for each agent probably"
)


def parts_of(entries):
    ends = list(accumulate(map(len, PARTS.values())))
    return {name: part.tolist() for name, part in zip(PARTS, np.split(entries, ends[:-1]), strict=True)}


@pytest.mark.parametrize("seats", [2, 3, 10])
def test_it_passes_pettingzoos_checks(seats):
    api_test(color_clash_v0.env(seats=seats), num_cycles=300)
    seed_test(lambda: color_clash_v0.env(seats=seats), num_cycles=100)
    render_test(color_clash_v0.env)


@pytest.mark.parametrize(
    "options", [{}, {"opponent": "strategist", "seats": 4, "seat": 3, "hands_to_win": 3}]
)
def test_it_passes_gymnasiums_checks(options):
    check_env(color_clash_v0.gym_env(**options), skip_render_check=True)


def test_gymnasium_makes_it_by_its_id_alone_or_in_a_vector():
    made = gymnasium.make("arbiter_client.envs.color_clash_v0:ColorClash-v0", opponent="strategist", seats=3)
    check_env(made.unwrapped)
    shown, info = made.reset(seed=1)
    assert shown.tolist() == color_clash_v0.gym_env("strategist", 3).reset(seed=1)[0].tolist()
    assert made.get_wrapper_attr("action_masks")().tolist() == info["action_mask"].tolist()
    assert gymnasium.make_vec("ColorClash-v0", 2).reset(seed=1)[1]["action_mask"].shape == (2, 66)


@pytest.mark.parametrize("seats", [2, 10])
def test_the_state_is_the_first_seats_observation_and_every_other_hand(seats):
    env = color_clash_v0.env(seats=seats)
    check_state_space(env)
    check_state(env, num_cycles=10)
    env.reset(seed=3)
    for _ in range(40):
        first, *others = [env.observe(agent)["observation"].tolist() for agent in env.agents]
        hands = [count for shown in others for count in shown[:58]]
        assert env.state().tolist() == first + hands + [0] * 58 * (10 - seats)
        assert env.state_space.contains(env.state())
        env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])


def test_an_agent_observes_what_a_bot_in_its_seat_would_encode():
    seen, actions = [], []

    class Noting:
        def act(self, view):
            seen.append((f"player_{view.seat}", observation(view).tolist(), action_mask(view).tolist()))
            move = house_bot("color-clash", "random").act(view)
            actions.append(action_of(move))
            return move

    match = play_locally("color-clash", [Noting] * 3, seed="7", settings={"hands_to_win": 3})
    env = color_clash_v0.env(seats=3, hands_to_win=3)
    env.reset(seed=7)
    for expected, action in zip(seen, actions, strict=True):
        shown = env.last()[0]
        assert (env.agent_selection, shown["observation"].tolist(), shown["action_mask"].tolist()) == expected
        assert env.observation_space(env.agent_selection).contains(shown)
        env.step(action)
    assert env.rewards == {f"player_{seat}": 1 if seat == match.winner else -0.5 for seat in range(3)}


def test_the_observation_counts_the_hand_and_the_discards_through_reshuffles():
    state, choices = new_state("color-clash", seats=10, seed="long"), random.Random(1)
    while not state.is_over:
        view = state.view(3)
        parts = parts_of(observation(view))
        assert Counter(dict(zip(Card, parts["hand"], strict=True))) == Counter(view.hand)
        assert sum(parts["discards"]) == view.discard_pile_size and parts["discards"][view.top - 1]
        assert parts["hand_sizes"] == view.hand_sizes[3:] + view.hand_sizes[:3]
        assert parts["turn"].index(1) == (view.turn - 3) % 10
        state.apply(choices.choice(state.legal_moves))
    assert any(type(event).__name__ == "Reshuffled" for event in view.history)


def test_version_0_of_the_observation_never_changes():
    state, digest = new_state("color-clash", seats=4, seed="v0", settings={"hands_to_win": 3}), sha256()
    while not state.is_over:
        view = state.view(state.turn)
        digest.update(observation(view).tobytes() + action_mask(view).tobytes())
        state.apply(view.legal_moves[0])
    assert digest.hexdigest()[:16] == "df3a01fa5becf956"


def test_the_page_gives_the_place_of_every_part():
    rows = re.findall(r"^\| (\d+)(?: to (\d+))? \| `(\w+)`", text_of("docs/learning.md"), re.MULTILINE)
    listed = {name: list(range(int(first), int(last or first) + 1)) for first, last, name in rows}
    assert listed == parts_of(np.arange(color_clash_v0.gym_env().observation_space.shape[0]))


def test_the_pages_examples_run():
    for code in blocks("docs/learning.md", "python"):
        exec(code, {})


def test_an_illegal_action_loses_the_episode_and_gives_the_referees_reason():
    alone, together = color_clash_v0.gym_env(seat=0), color_clash_v0.env()
    alone.reset(seed=1), together.reset(seed=1)
    _, reward, over, _, info = alone.step(action_of(Move.PASS))
    together.step(action_of(Move.PASS))
    with pytest.raises(ArbiterError) as refusal:
        new_state("color-clash", seed="1").apply(Move.PASS)
    assert (reward, over, info["refusal"]) == (-1, True, refusal.value.reason)
    assert together.last()[1:] == (-1, True, False, {"refusal": refusal.value.reason})
    assert together.rewards["player_1"] == 0
    with pytest.raises(RuntimeError, match="reset"):
        alone.step(0)


@pytest.mark.parametrize("make", [color_clash_v0.env, color_clash_v0.gym_env])
def test_a_step_before_the_first_reset_is_refused(make):
    with pytest.raises(RuntimeError, match="call reset"):
        make().step(0)


def test_the_chosen_opponent_plays_the_other_seats():
    class Draws:
        def act(self, view):
            return view.legal_moves[-1]

    env, over = color_clash_v0.gym_env(Draws, render_mode="ansi"), False
    seat = env.reset(seed=2)[1]["seat"]
    while not over:
        _, reward, over, _, _ = env.step(env.action_masks().argmax())
    assert reward == 1
    assert set(re.findall(r"^play (\d)", env.render(), re.MULTILINE)) == {str(seat)}


def test_an_environment_can_be_sent_to_another_process():
    env = color_clash_v0.gym_env("strategist", seats=3, render_mode="ansi")
    env.reset(seed=2)
    twin = pickle.loads(pickle.dumps(env))
    for each in env, twin:
        each.step(action_of(Move.DRAW))
        each.reset()
    assert twin.render() == env.render()


def test_bad_arguments_are_named():
    for make, error, cause in [
        (lambda: color_clash_v0.env(seats=11), ArbiterError, "2 to 10"),
        (lambda: color_clash_v0.env(hands_to_win=2), ArbiterError, "1, 3 or 5"),
        (lambda: color_clash_v0.gym_env("wizard"), ArbiterError, "wizard"),
        (lambda: color_clash_v0.gym_env(seat=2), ValueError, "seat runs"),
        (lambda: color_clash_v0.env(render_mode="rgb_array"), ValueError, "rgb_array"),
        (lambda: move_of(-1), ValueError, "0 to 65"),
        (lambda: move_of(66), ValueError, "0 to 65"),
        (lambda: move_of(Move.DRAW), TypeError, "action_of"),
    ]:
        with pytest.raises(error, match=cause):
            make()
