"""One match after another, as both environments play them."""

import random
from operator import index
from typing import Final, SupportsIndex

from arbiter.core.errors import ArbiterError, refused
from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import Refusal
from arbiter.games.color_clash import COLOR_CLASH
from arbiter.games.color_clash.game import Settings
from arbiter.games.color_clash.lookahead.state import State
from arbiter.match.header import Setup
from arbiter_client.envs._encoding import Array, action_mask, move_of, observation_with

RENDER_MODES: Final = ["ansi", "human"]


class Episodes:
    def __init__(self, seats: int, hands_to_win: int, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"render_mode is None, 'ansi' or 'human', not {render_mode!r}")
        self._render_mode = render_mode
        self._seats = index(seats)
        try:
            self._settings = Settings(hands_to_win)
            Setup(COLOR_CLASH, self._settings).check_seats(self._seats)
        except Refusal as refusal:
            raise refused(refusal) from None
        self._seeds = random.Random()
        self._state: State | None = None
        # The reason, if an illegal action ended the episode.
        self.refusal = ""
        self._printed = 0

    @property
    def state(self) -> State:
        if self._state is None:
            raise RuntimeError("no episode has begun; call reset()")
        return self._state

    @property
    def turn(self) -> int | None:
        """None once the episode is over."""
        return None if self.refusal else self.state.turn

    def reward(self, seat: int) -> float:
        """0 until the episode is over."""
        state = self.state
        if self.refusal:
            return -1.0 if seat == state.turn else 0.0
        if state.winner is None:
            return 0.0
        return 1.0 if seat == state.winner else -1 / (self._seats - 1)

    def deal(self, seed: int | None) -> None:
        """A seed names this deal, as it would a match's, and decides those that follow."""
        if seed is None:
            seed = self._seeds.getrandbits(128)
        else:
            self._seeds.seed(int(seed))
        self._state = State(COLOR_CLASH.start(self._settings, self._seats, seed_from_text(str(seed)), []))
        self.refusal, self._printed = "", 0

    def act(self, action: SupportsIndex) -> None:
        """An illegal action ends the episode, which must not be over."""
        try:
            self.play(move_of(action))
        except ArbiterError as error:
            self.refusal = error.reason

    def play(self, move: object) -> None:
        self.state.apply(move)
        if self._render_mode == "human":
            self.render()

    def observe(self, seat: int) -> tuple[Array, Array]:
        """The observation and the mask. The discards are public, so the position's own spare a history."""
        position = self.state.position
        view = position.view(seat)
        return observation_with(view, seat, position.discards), action_mask(view)

    def render(self) -> str | None:
        """The match's log, with every hand shown. For a human, what is new of it is printed instead."""
        lines = [line for event in self.state.position.events for line in event.lines()]
        if self._render_mode == "human":
            for line in lines[self._printed :]:
                print(line)
            self._printed = len(lines)
        return "\n".join(lines) if self._render_mode == "ansi" else None
