"""Color Clash for PettingZoo."""

from typing import Any, SupportsIndex

from gymnasium.spaces import Dict, Space
from pettingzoo import AECEnv

from arbiter_client.envs._encoding import (
    Array,
    action_space,
    mask_space,
    observation_space,
    state_space,
    whole_state,
)
from arbiter_client.envs._episodes import RENDER_MODES, Episodes


class AllSeats(AECEnv[str, Any, SupportsIndex | None]):
    """An AEC environment whose agents are the seats: `player_0`, `player_1` and so on."""

    metadata = {"name": "color_clash_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}  # noqa: RUF012

    def __init__(self, seats: int = 2, hands_to_win: int = 1, render_mode: str | None = None) -> None:
        self._episodes = Episodes(seats, hands_to_win, render_mode)
        self._seats = {f"player_{seat}": seat for seat in range(seats)}
        self.render_mode = render_mode
        self.possible_agents = list(self._seats)
        self.state_space = state_space()
        self.action_spaces = {agent: action_space() for agent in self._seats}
        self.observation_spaces = {
            agent: Dict(observation=observation_space(), action_mask=mask_space()) for agent in self._seats
        }

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._episodes.deal(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._episodes.state.position.turn]

    def observe(self, agent: str) -> dict[str, Array]:
        observation, action_mask = self._episodes.observe(self._seats[agent])
        return {"observation": observation, "action_mask": action_mask}

    def state(self) -> Array:
        """Every seat's cards, for a critic in training. No agent may act on it."""
        return whole_state(self._episodes.state.position)

    def step(self, action: SupportsIndex | None) -> None:
        episodes = self._episodes
        if episodes.turn is None:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"{self.agent_selection} is still playing, so its action cannot be None")
        episodes.act(action)
        if (turn := episodes.turn) is not None:
            self.agent_selection = self.agents[turn]
            return
        if episodes.refusal:
            self.infos[self.agent_selection]["refusal"] = episodes.refusal
        self.rewards = {agent: episodes.reward(seat) for agent, seat in self._seats.items()}
        self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()

    def render(self) -> str | None:
        return self._episodes.render()

    def close(self) -> None:
        pass
