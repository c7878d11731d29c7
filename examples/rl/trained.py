"""The policy that train.py saved, as a bot."""

from pathlib import Path

import numpy as np

from arbiter_client.color_clash import ColorClashView, Move
from arbiter_client.envs.color_clash_v0 import action_mask, move_of, observation

POLICY = dict(np.load(Path(__file__).with_name("policy.npz")))


class Trained:
    def act(self, view: ColorClashView) -> Move:
        scores = POLICY["weights"] @ observation(view) + POLICY["bias"]
        return move_of(np.where(action_mask(view), scores, -np.inf).argmax())
