"""The server's modes. Each use reads the store, so that every replica agrees as soon as one changes."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from arbiter.core.refusal import General, Refusal, invalid_request
from arbiter.match.header import Setup, check_name
from arbiter.match.setup_cache import SetupCache
from arbiter.runtime.lobby.mode import DEFAULT_CLOCK, Mode
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.store.database import Topic
from arbiter.store.modes import MAX_MODES, ModeStore, StoredMode, queue_of


class Modes:
    def __init__(
        self,
        store: ModeStore,
        setups: SetupCache,
        setup_of: Callable[[str], Awaitable[Setup]],
        signals: Signals,
    ) -> None:
        self._store = store
        self.setups = setups
        self._setup_of = setup_of
        self._signals = signals
        # Each game's own settings object, with this server's catalog in it. A reload replaces them.
        self.house_settings: Mapping[str, Any] = {}

    async def set(self, mode: Mode) -> None:
        if mode.name in self.house_settings and mode.name != mode.setup.game.name:
            raise invalid_request(f"the mode {mode.name} is built in, and must stay a mode of that game")
        if not await self._store.set(mode.dump(), mode.setup.text):
            raise Refusal(General.LIMIT_REACHED, f"a server stores at most {MAX_MODES} modes; delete one")
        self._signals.send(Topic.QUEUE, queue_of(mode.name))

    async def delete(self, name: str) -> None:
        await self._store.delete(check_name(name))
        self._signals.send(Topic.QUEUE, queue_of(name))

    async def as_set(self, name: str) -> Mode:
        if stored := await self._store.get(check_name(name, "a mode's name")):
            return await self._load(stored)
        if name in self.house_settings:
            return self._built_in(name)
        raise Refusal(Access.MODE_NOT_FOUND, f"the server has no mode named {name!r}")

    async def all_as_set(self) -> list[Mode]:
        modes = {name: self._built_in(name) for name in self.house_settings}
        modes |= {stored.name: await self._load(stored) for stored in await self._store.all()}
        return [modes[name] for name in sorted(modes)]

    async def get(self, name: str) -> Mode:
        """The terms that a match would get now."""
        return self.with_house_cards(await self.as_set(name))

    async def renewed(self, mode: Mode) -> Mode:
        """What has become of terms that were read earlier."""
        return await self.get(mode.name) if mode.name else self.with_house_cards(mode)

    def house_setup(self, game: str) -> Setup:
        return self.setups.of(game, self.house_settings[game])

    def with_house_cards(self, mode: Mode) -> Mode:
        game, settings = mode.setup.game.name, mode.setup.settings
        cards = getattr(self.house_settings[game], "catalog", None)
        if cards is None or mode.own_catalog or cards == settings.catalog:
            return mode
        return replace(mode, setup=self.setups.of(game, replace(settings, catalog=cards)))

    def _built_in(self, game: str) -> Mode:
        return Mode(game, self.house_setup(game), clock=DEFAULT_CLOCK, rated=True)

    async def _load(self, stored: StoredMode) -> Mode:
        return Mode.load(stored, await self._setup_of(stored.setup_digest))
