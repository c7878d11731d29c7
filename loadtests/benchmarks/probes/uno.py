"""RLCard's UNO environment, driven as pettingzoo_env.py drives ours. Each step encodes an observation."""

from random import choice
from typing import Final

import rlcard  # type: ignore[import-not-found]
from timing import print_rate

EPISODES_AT_A_TIME: Final = 50
ENV: Final = rlcard.make("uno")


def episodes(_: int) -> int:
    decisions = 0
    for _ in range(EPISODES_AT_A_TIME):
        state, _player = ENV.reset()
        while not ENV.is_over():
            state, _player = ENV.step(choice(list(state["legal_actions"])))
            decisions += 1
    return decisions


if __name__ == "__main__":
    print_rate({"episodes": episodes})
