"""A match to step through by hand, with no referee and no bots."""

import os
from collections.abc import Mapping
from typing import Any

from arbiter.bots.color_clash.state import State
from arbiter.core.errors import refused
from arbiter.core.randomness import SEED_BYTES, seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import COLOR_CLASH
from arbiter.match.header import Setup


def new_state(
    game: str, seats: int = 2, seed: str | int = "", settings: Mapping[str, Any] | None = None
) -> State:
    """Deals as a match with that seed does, or at random with no seed."""
    try:
        if game != COLOR_CLASH.name:
            raise Refusal(
                General.INVALID_SETTINGS,
                f"only color-clash has states, not {game!r}; a Clash view has `faults`, `fight` and `odds`",
            )
        setup = Setup(COLOR_CLASH, COLOR_CLASH.load_settings(settings or {}))
        setup.check_seats(seats)
    except Refusal as refusal:
        raise refused(refusal) from None
    dealt = os.urandom(SEED_BYTES) if seed == "" else seed_from_text(str(seed))
    return State(COLOR_CLASH.start(setup.settings, seats, dealt, []))
