"""What a Clash bot is shown, and the battles that it may try before it fields a deck."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import index
from typing import SupportsIndex

from arbiter.core.errors import refused
from arbiter.core.game import Event
from arbiter.core.randomness import Rng, seed_from_text
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import LineUpCard, field_line_up
from arbiter.games.clash.combat.odds import DEFAULT_BATTLES, DEFAULT_SEED, Odds, Series
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.collection import Collection, unowned
from arbiter.games.clash.decks.deck import Deck, deck_equal_to, faults_of
from arbiter.games.clash.decks.formats import Format


@dataclass
class ClashView:
    """What a seat or a spectator may know."""

    format: Format
    # Empty for a spectator, and once the match is over.
    catalog: Catalog
    # Those of seats 0 and 1; empty until both are in.
    decks: tuple[Deck, ...] = ()
    history: Sequence[Event] = field(default=(), compare=False, repr=False)
    rng: Rng = field(default_factory=lambda: Rng(b""), compare=False, repr=False)
    collapse: CollapseTiming = CollapseTiming.AT_ONCE
    time_left_ms: int | None = field(default=None, compare=False, repr=False)
    # The seat's own, if the match takes only owned cards.
    collection: Collection | None = field(default=None, repr=False)

    def faults(self, deck: Deck) -> list[str]:
        """Every reason why this match would refuse `deck`."""
        try:
            deck = deck_equal_to(deck)
        except Refusal as refusal:
            return [refusal.message]
        faults = faults_of(deck, self.catalog, self.format)
        if self.collection is not None:
            faults += unowned(deck, self.collection)
        return [fault.message for fault in faults]

    def fight(self, deck: Deck, opponent: Deck, seed: str | int) -> int | None:
        """One battle, as `arbiter battle` fights it: 0 if `deck` wins, 1 if it loses, and None for a draw."""
        return Battle(*self._line_ups(deck, opponent), self.collapse).fight(seed_from_text(_text_of(seed)))

    def odds(
        self, deck: Deck, opponent: Deck, battles: int = DEFAULT_BATTLES, seed: str | int = DEFAULT_SEED
    ) -> Odds:
        """How `deck` does over many battles, as `arbiter deck odds` fights them."""
        if battles < 1:
            raise refused(invalid_request(f"battles must be at least 1, not {battles}"))
        line_ups = self._line_ups(deck, opponent)
        return Series(*line_ups, _text_of(seed), index(battles), collapse=self.collapse).fight()

    def _line_ups(self, deck: Deck, opponent: Deck) -> tuple[list[Fighter], list[Fighter]]:
        try:
            return _line_up(deck, self.catalog, "deck"), _line_up(opponent, self.catalog, "opponent")
        except Refusal as refusal:
            raise refused(refusal) from None


def _text_of(seed: object) -> str:
    # The text of any other object, such as `view.rng`, would name one battle again and again.
    if not isinstance(seed, (str, SupportsIndex)):
        advice = "a seed is text or a whole number, such as view.rng.below(10**9)"
        raise refused(invalid_request(f"{advice}, not {type(seed).__name__}"))
    return str(seed)


def _line_up(deck: Deck, catalog: Catalog, name: str) -> list[Fighter]:
    try:
        return _remembered_line_up(deck, catalog, name)
    except TypeError:
        # It cannot be hashed, as when it holds a list, and the check says what is wrong with it.
        return _remembered_line_up(deck_equal_to(deck), catalog, name)


# A bot fights the same few decks again and again, and checking one costs more than a battle does.
@lru_cache(maxsize=256)
def _remembered_line_up(deck: Deck, catalog: Catalog, name: str) -> list[Fighter]:
    return field_line_up([LineUpCard(*card) for card in deck_equal_to(deck).cards], catalog, name)
