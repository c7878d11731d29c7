"""Color Clash for a tournament that plays each deal once from each seat."""

from arbiter.core.game import Event
from arbiter.games.color_clash.game import ColorClash, Settings
from arbiter.games.color_clash.position import ColorClashPosition


class RepeatedDeals(ColorClash):
    """Keeps its last deal, since the shuffle is a sixth of a match between house bots."""

    def __init__(self) -> None:
        self._terms: object = None
        self._dealt: ColorClashPosition

    def start(self, settings: Settings, seats: int, seed: bytes, events: list[Event]) -> ColorClashPosition:
        if self._terms != (terms := (seed, seats, settings)):
            self._terms, self._dealt = terms, super().start(settings, seats, seed, [])
        position = self._dealt.copy()
        events += position.events
        position.events = events
        return position
