"""One match after another, as both environments play them."""

import random
from typing import Final, SupportsIndex

from arbiter.core.errors import ArbiterError
from arbiter.games.color_clash import COLOR_CLASH
from arbiter_client._state import new_state
from arbiter_client.envs._encoding import Array, action_mask, move_of, observation

RENDER_MODES: Final = ["ansi", "human"]


class Episodes:
    def __init__(self, seats: int, hands_to_win: int, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"render_mode is None, 'ansi' or 'human', not {render_mode!r}")
        self._render_mode = render_mode
        self._seats = seats
        self._settings = {"hands_to_win": hands_to_win}
        self._seeds = random.Random()
        self.deal(None)

    def deal(self, seed: int | None) -> None:
        """A seed names this deal, as it would a match's, and decides those that follow."""
        if seed is None:
            seed = self._seeds.getrandbits(128)
        else:
            self._seeds.seed(int(seed))
        self.state = new_state(COLOR_CLASH.name, self._seats, str(seed), self._settings)
        # By seat, once the episode is over.
        self.rewards: list[float] | None = None
        # The reason, if an illegal action ended it.
        self.refusal = ""
        self._printed = 0

    def act(self, action: SupportsIndex) -> None:
        if self.rewards is not None:
            raise RuntimeError("the episode is over; call reset()")
        seat = self.state.turn
        try:
            self.play(move_of(action))
        except ArbiterError as error:
            self.refusal = error.reason
            self.rewards = [-1.0 if each == seat else 0.0 for each in range(self._seats)]

    def play(self, move: object) -> None:
        self.state.apply(move)
        if self._render_mode == "human":
            self.render()
        if (winner := self.state.winner) is not None:
            self.rewards = [1.0 if each == winner else -1 / (self._seats - 1) for each in range(self._seats)]

    def observe(self, seat: int) -> tuple[Array, Array]:
        view = self.state.table.view(seat)
        # The encoding reads only public events, so this spares the seat's own copy of them.
        view.history = self.state.table.events
        return observation(view), action_mask(view)

    def render(self) -> str | None:
        """The match's log, with every hand shown. For a human, what is new of it is printed instead."""
        lines = [line for event in self.state.table.events for line in event.lines()]
        if self._render_mode == "human":
            for line in lines[self._printed :]:
                print(line)
            self._printed = len(lines)
        return "\n".join(lines) if self._render_mode == "ansi" else None
