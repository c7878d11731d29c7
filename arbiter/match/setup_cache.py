"""The setups that a process has in use. One may hold a whole catalog, so it is made once and shared."""

from collections.abc import Awaitable, Callable, Hashable, Mapping
from typing import Any, Final

from arbiter.core.game import AnyGame
from arbiter.match.header import Setup

MAX_SETUPS: Final = 256


class SetupCache:
    def __init__(self, games: Mapping[str, AnyGame]) -> None:
        self._games = games
        # By whatever each was asked for with: its settings, its text or its digest.
        self._setups: dict[Hashable, Setup] = {}

    def of(self, game: str, settings: Any) -> Setup:
        key = game, settings
        return self._setups.get(key) or self._keep(key, Setup(self._games[game], settings))

    def load(self, text: str) -> Setup:
        return self._setups.get(text) or self._keep(text, Setup.load(text, self._games))

    async def fetch(self, digest: str, read_text: Callable[[str], Awaitable[str | None]]) -> Setup:
        """Raises a ValueError if the setup is not here and `read_text` does not find it."""
        return self._setups.get(digest) or self._keep(
            digest, Setup.load(await read_text(digest) or "", self._games)
        )

    def _keep(self, key: Hashable, setup: Setup) -> Setup:
        if len(self._setups) >= MAX_SETUPS:
            del self._setups[next(iter(self._setups))]
        self._setups[key] = setup
        return setup
