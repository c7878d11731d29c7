"""A match to step through by hand, with no referee and no bots."""

import os
from collections.abc import Mapping
from operator import index
from typing import Any

from arbiter.core.errors import refused
from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import COLOR_CLASH
from arbiter.games.color_clash.lookahead.state import State
from arbiter.match.header import Setup
from arbiter_client._local import chosen_seed_of


def new_state(
    game: str,
    seats: int = 2,
    seed: str | int = "",
    settings: Mapping[str, Any] | None = None,
    *,
    deal: str = "",
) -> State:
    """Deals as `play_locally` does with the same `seed` or `deal`, and at random with neither."""
    try:
        if game != COLOR_CLASH.name:
            raise Refusal(
                General.INVALID_SETTINGS,
                f"only color-clash has states, not {game!r}; a Clash view has `faults`, `fight` and `odds`",
            )
        setup = Setup(COLOR_CLASH, COLOR_CLASH.load_settings(settings or {}))
        setup.check_seats(index(seats))
        match_seed = chosen_seed_of(seed, deal) or os.urandom(SEED_BYTES)
    except Refusal as refusal:
        raise refused(refusal) from None
    return State(COLOR_CLASH.start(setup.settings, index(seats), match_seed, []))
