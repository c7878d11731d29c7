"""Trains a Color Clash policy on a CPU, and saves it beside this file. It needs `pip install sb3-contrib`."""

from pathlib import Path

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from arbiter_client.envs import color_clash_v0

# A network learns best from numbers near 1.
SCALE = color_clash_v0.gym_env().observation_space.high.clip(max=8).astype(np.float32) ** -1
OWN_CARDS, THEIR_CARDS = 178, 179


class RewardLead(gymnasium.Wrapper):
    """Also rewards gaining on the opponent. An untrained policy never wins, so wins teach it nothing."""

    lead = 0

    def step(self, action: int) -> tuple:
        entries, reward, over, cut_short, info = self.env.step(action)
        lead = int(entries[THEIR_CARDS]) - int(entries[OWN_CARDS])
        gain, self.lead = lead - self.lead, 0 if over else lead
        return entries, reward + 0.1 * gain, over, cut_short, info


def table() -> gymnasium.Env:
    env = RewardLead(color_clash_v0.gym_env(opponent="random"))
    space = gymnasium.spaces.Box(0, env.observation_space.high * SCALE)
    return gymnasium.wrappers.TransformObservation(env, lambda entries: entries * SCALE, space)


torch.set_num_threads(1)
model = MaskablePPO(
    "MlpPolicy",
    make_vec_env(table, n_envs=64, seed=1),
    # A linear policy, so that the bot needs only NumPy.
    policy_kwargs={"net_arch": {"pi": [], "vf": [64]}},
    learning_rate=lambda progress_left: 0.01 * progress_left,
    n_steps=64,
    batch_size=512,
    gamma=0.97,
    n_epochs=3,
    gae_lambda=0.8,
    seed=1,
    device="cpu",
).learn(400_000)
layer = model.policy.action_net.requires_grad_(False)
np.savez(
    Path(__file__).with_name("policy.npz"), weights=layer.weight.numpy() * SCALE, bias=layer.bias.numpy()
)
