"""A Clash view for a script, with no match."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arbiter.core.errors import refused
from arbiter.core.randomness import SEED_BYTES, Rng, bot_key
from arbiter.core.refusal import Refusal
from arbiter.games.clash import CLASH, ClashView
from arbiter_client._local import chosen_seed_of


def new_view(
    catalog: str | os.PathLike[str] | None = None,
    *,
    format: str | Mapping[str, Any] = "standard",
    collapse: str = "at-once",
    seed: str | int = "",
) -> ClashView:
    """What a bot would see in a match with the cards of this CSV or JSON file, or with the built-in ones."""
    # Slow to import, and every Clash bot imports this module.
    from arbiter.cards import read_catalog

    try:
        cards = {} if catalog is None else {"catalog": read_catalog(Path(catalog))}
        settings = CLASH.load_settings({"format": format, "collapse": collapse} | cards)
        rng = Rng(bot_key(chosen_seed_of(seed, "") or os.urandom(SEED_BYTES), 0))
    except Refusal as refusal:
        raise refused(refusal) from None
    return ClashView(settings.format, settings.catalog, rng=rng, collapse=settings.collapse)
