"""Views as arrays, and moves as action numbers."""

from operator import index
from typing import Any, Final, SupportsIndex, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import NDArray

from arbiter.games.color_clash import ColorClashView, Move
from arbiter.games.color_clash.observation import ACTIONS, HIGH, STATE_HIGH, encode, encode_state, mask
from arbiter.games.color_clash.position import ColorClashPosition
from arbiter.games.color_clash.view import discards_of

Array: TypeAlias = NDArray[np.int8]

_MOVES: Final = list(Move)
_INT8: Final = np.dtype(np.int8)


def observation(view: ColorClashView) -> Array:
    """What the environments show an agent, from the view that a bot is given."""
    if view.seat is None:
        raise ValueError("a spectator's view has no observation")
    return observation_with(view, view.seat, discards_of(view))


def observation_with(view: ColorClashView, seat: int, discards: list[int]) -> Array:
    return np.frombuffer(encode(view, seat, discards), _INT8)


def whole_state(position: ColorClashPosition) -> Array:
    return np.frombuffer(encode_state(position), _INT8)


def action_mask(view: ColorClashView) -> Array:
    """1 for each legal action, and 0 for the others."""
    return np.frombuffer(mask(view), _INT8)


def move_of(action: SupportsIndex) -> Move:
    if isinstance(action, Move):
        # Its value is the number of the next action.
        raise TypeError(f"{action!r} is a move and not an action; action_of(move) gives its action")
    number = index(action)
    if not 0 <= number < ACTIONS:
        raise ValueError(f"an action runs from 0 to {ACTIONS - 1}, not {action!r}")
    return _MOVES[number]


def action_of(move: Move) -> int:
    return move - 1


def observation_space() -> Space[Any]:
    return Box(0, np.array(HIGH), dtype=np.int8)


def state_space() -> Space[Any]:
    return Box(0, np.array(STATE_HIGH), dtype=np.int8)


def mask_space() -> Space[Any]:
    return Box(0, 1, (ACTIONS,), np.int8)


def action_space() -> Space[Any]:
    return Discrete(ACTIONS)
