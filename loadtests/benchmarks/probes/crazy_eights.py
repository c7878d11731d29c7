"""OpenSpiel's loops. Each counts the seats' decisions, and not the cards that chance deals."""

from random import choice, random
from statistics import fmean
from typing import Any, Final

import pyspiel  # type: ignore[import-not-found]
from timing import print_rate

GAMES_AT_A_TIME: Final = 50
GAME: Final = pyspiel.load_game("crazy_eights", {"players": 2, "use_special_cards": True})
BOTS: Final = [pyspiel.make_uniform_random_bot(player, player) for player in range(2)]


def driven_from_python(_: int) -> int:
    actions = 0
    for _ in range(GAMES_AT_A_TIME):
        state = GAME.new_initial_state()
        while not state.is_terminal():
            legal = state.legal_actions()
            state.apply_action(legal[int(random() * len(legal))])
        actions += state.move_number()
    return round(DECISION_SHARE * actions)


def observing(_: int) -> int:
    """As a bot is served: an observation for each of the seats' decisions, which alone are counted."""
    decisions = 0
    for _ in range(GAMES_AT_A_TIME):
        state = GAME.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            legal = state.legal_actions()
            state.apply_action(legal[int(random() * len(legal))])
    return decisions


def all_in_cpp(number: int) -> int:
    actions = 0
    for game in range(GAMES_AT_A_TIME):
        state = GAME.new_initial_state()
        pyspiel.evaluate_bots(state, BOTS, number * GAMES_AT_A_TIME + game)
        actions += state.move_number()
    return round(DECISION_SHARE * actions)


def _rollouts(number: int) -> list[Any]:
    """Copies of one dealt state, each played out in C++."""
    dealt = GAME.new_initial_state()
    while dealt.is_chance_node():
        dealt.apply_action(choice(dealt.legal_actions()))
    states = [dealt.clone() for _ in range(2 * GAMES_AT_A_TIME)]
    for seed, state in enumerate(states, number * len(states)):
        pyspiel.evaluate_bots(state, BOTS, seed)
    return states


# Telling a seat's decisions from chance's is slow, so their share is measured beforehand.
DECISION_SHARE: Final = fmean(
    move.player >= 0 for number in range(10) for state in _rollouts(number) for move in state.full_history()
)


def rollouts(number: int) -> int:
    return round(DECISION_SHARE * sum(state.move_number() for state in _rollouts(number)))


if __name__ == "__main__":
    print_rate(
        {"python": driven_from_python, "observing": observing, "c++": all_in_cpp, "rollouts": rollouts}
    )
