"""A Clash match: one decision, in which both seats field a deck, and then the battle."""

from arbiter.core.game import Event
from arbiter.core.position import Position
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.events import End, EndCause
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import Deck, as_deck, check_deck
from arbiter.games.clash.settings import ClashSettings
from arbiter.games.clash.view import ClashView

NO_CATALOG = Catalog(())


class ClashPosition(Position[Deck]):
    """The referee keeps each deck sealed, so it leaves a position with both or neither."""

    def __init__(self, settings: ClashSettings, seed: bytes, events: list[Event]) -> None:
        self._over = False
        self._settings = settings
        self._seed = seed
        self._events = events
        self._decks: tuple[Deck, ...] = ()

    @property
    def to_act(self) -> tuple[int, ...]:
        return () if self._over else (0, 1)

    def view(self, seat: int) -> ClashView:
        catalog = self._settings.catalog if seat in self.to_act else NO_CATALOG
        return ClashView(self._settings.format, catalog, self._decks, collapse=self._settings.collapse)

    def check(self, seat: int, action: object) -> None:
        check_deck(as_deck(action), self._settings.catalog, self._settings.format)

    def play(self, seat: int, action: Deck) -> None:
        self._decks += (action,)
        if len(self._decks) == 2:
            a, b = [field_deck(deck, self._settings.catalog) for deck in self._decks]
            self.winner = Battle(a, b, self._settings.collapse).fight(self._seed, self._events)
            self._over = True

    def play_fallback(self, seats: list[int]) -> bool:
        return False

    def leave(self, seats: list[int]) -> None:
        self.winner = 1 - seats[0] if len(seats) == 1 else None
        self._events.append(End(self.winner, EndCause.FORFEIT))
        self._over = True
