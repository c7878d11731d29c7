"""Our PettingZoo environment under its usual loop, with a random legal action from each mask."""

from random import random
from typing import Final

from timing import print_rate

from arbiter_client.envs import color_clash_v0

EPISODES_AT_A_TIME: Final = 50
ENV: Final = color_clash_v0.env()


def episodes(_: int) -> int:
    decisions = 0
    for _ in range(EPISODES_AT_A_TIME):
        ENV.reset()
        for _agent in ENV.agent_iter():
            shown, _reward, over, _cut_short, _info = ENV.last()
            if over or shown is None:
                ENV.step(None)
            else:
                [legal] = shown["action_mask"].nonzero()
                ENV.step(legal[int(random() * len(legal))])
                decisions += 1
    return decisions


if __name__ == "__main__":
    print_rate({"episodes": episodes})
