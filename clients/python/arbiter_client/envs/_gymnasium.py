"""Color Clash for Gymnasium."""

from collections.abc import Callable
from functools import partial
from operator import index
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from arbiter.core.game import AnyBot
from arbiter.games.color_clash import COLOR_CLASH
from arbiter_client._local import new_bot
from arbiter_client.envs._encoding import Array, action_mask, action_space, observation_space
from arbiter_client.envs._episodes import RENDER_MODES, Episodes


class OneSeat(gymnasium.Env[Array, np.int64]):
    """The agent plays `seat`, or one drawn for each episode. `opponent` plays the others.

    `opponent` is a house bot's name, or a bot's class.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: str | Callable[[], AnyBot] = "random",
        seats: int = 2,
        hands_to_win: int = 1,
        seat: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._episodes = Episodes(seats, hands_to_win, render_mode)
        if seat is not None and seat not in range(seats):
            raise ValueError(f"seat runs from 0 to {seats - 1}, not {seat!r}")
        self._make_opponent = partial(new_bot, COLOR_CLASH.name, opponent)
        if not callable(opponent):
            # A wrong name is refused now, and not at the first reset.
            self._make_opponent()
        self._opponents: dict[int, AnyBot] = {}
        self._seats = seats
        self._chosen_seat = seat
        self._seat = index(seat or 0)
        self.render_mode = render_mode
        self.observation_space = observation_space()
        self.action_space = action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._deal(seed)
        # An opponent can win before the agent has had a turn, which would be an episode with no step.
        while self._episodes.turn is None:
            self._deal(None)
        return self._observe()

    def step(self, action: np.int64) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if episodes.turn is None:
            raise RuntimeError("the episode is over; call reset()")
        episodes.act(action)
        self._play_opponents()
        observation, info = self._observe()
        return observation, episodes.reward(self._seat), episodes.turn is None, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask under the name that sb3-contrib looks for."""
        return action_mask(self._episodes.state.position.view(self._seat)).astype(bool)

    def render(self) -> Any:
        return self._episodes.render()

    def _deal(self, seed: int | None) -> None:
        self._episodes.deal(seed)
        if self._chosen_seat is None:
            self._seat = int(self.np_random.integers(self._seats))
        self._opponents = {seat: self._make_opponent() for seat in range(self._seats) if seat != self._seat}
        self._play_opponents()

    def _play_opponents(self) -> None:
        episodes = self._episodes
        while (turn := episodes.turn) is not None and turn != self._seat:
            episodes.play(self._opponents[turn].act(episodes.state.view(turn)))

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        observation, mask = self._episodes.observe(self._seat)
        info: dict[str, Any] = {"action_mask": mask, "seat": self._seat}
        if self._episodes.refusal:
            info["refusal"] = self._episodes.refusal
        return observation, info
