"""Whole positions that fit what one seat has seen. They come from its view alone, so they leak nothing."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Final, SupportsIndex, final

from arbiter.core.game import SPECTATOR, Event
from arbiter.core.randomness import Rng
from arbiter.games.color_clash.codes import CARDS, DECK, NONE
from arbiter.games.color_clash.events import (
    Dealt,
    Drew,
    HandStarted,
    Left,
    Opened,
    Passed,
    PenaltyTaken,
    Played,
)
from arbiter.games.color_clash.hand import hand_of
from arbiter.games.color_clash.lookahead.guesses import checked_guess, contradiction
from arbiter.games.color_clash.lookahead.simulation import position_without_cards, reseed
from arbiter.games.color_clash.lookahead.slots import Slot, Slots
from arbiter.games.color_clash.lookahead.state import State
from arbiter.games.color_clash.position import HAND_SIZE
from arbiter.games.color_clash.view import ColorClashView


@final
class Sampler:
    """Reads a view once, for any number of samples."""

    def __init__(self, view: ColorClashView) -> None:
        self._history: Final = tuple(view.history)
        self._viewer: Final = view.seat
        starts = [place for place, event in enumerate(self._history) if isinstance(event, HandStarted)]
        self._hand_start = starts[-1] if starts else len(self._history)
        layout = _Layout(len(view.hand_sizes))
        if not layout.follow(self._history[self._hand_start :], view):
            # With no history, or only part of it, the view alone must do.
            layout, self._hand_start = _Layout(len(view.hand_sizes)), len(self._history)
            layout.fit(view)
        self._layout: Final = layout
        self._received: Final = [
            [] if seat in view.left_seats else received for seat, received in enumerate(layout.received)
        ]
        self._held: Final = [layout.slots.unclaimed(received) for received in self._received]
        self._position: Final = position_without_cards(view, layout.starter, layout.actions)

    def sample(self, rng: Rng) -> State:
        return self._state(self._layout.slots.fill(rng), self._held, rng)

    def sample_with(
        self,
        view: ColorClashView,
        hands: Mapping[int, Iterable[SupportsIndex]],
        draw_pile: Iterable[SupportsIndex],
        rng: Rng,
    ) -> State:
        """A sample in which the seats hold at least `hands`, and the draw pile starts with `draw_pile`."""
        held, on_top = checked_guess(view, hands, draw_pile)
        guesses = [(card, self._received[seat]) for seat, cards in held.items() for card in cards]
        guesses += [(card, [self._layout.draw_pile[place]]) for place, card in enumerate(on_top)]
        slots = self._layout.slots.supposing(guesses)
        if slots is None:
            raise contradiction(view, held, on_top)
        in_hands = [slots.unclaimed(each) + slots.guessed(len(guesses), each) for each in self._received]
        return self._state(slots.fill(rng), in_hands, rng)

    def _state(self, cards: list[int], in_hands: list[list[Slot]], rng: Rng) -> State:
        layout, position = self._layout, self._position.copy()
        position.hands = [hand_of([cards[slot] for slot in held]) for held in in_hands]
        position.draw_pile = [cards[slot] for slot in layout.draw_pile]
        position.discards = [cards[slot] for slot in layout.discards]
        position.drawn_card = cards[layout.just_drawn[0]] if layout.just_drawn else NONE
        reseed(position, b"sample/%d" % rng.below(1 << 30))
        return State(position, partial(self._retell, cards))

    def _retell(self, cards: list[int], seat: int) -> list[Event]:
        """The history as `seat` would have seen it, had the cards lain so. Earlier hands stay face down."""
        if seat == self._viewer:
            return list(self._history)
        received = iter([CARDS[cards[slot]] for slot in self._layout.received[seat]])
        retold: list[Event] = []
        for place, event in enumerate(self._history):
            this_hand = place >= self._hand_start
            if isinstance(event, Dealt):
                retold.append(Dealt(event.seats, tuple(islice(received, HAND_SIZE if this_hand else 0))))
            elif this_hand and isinstance(event, Drew) and event.seat == seat and event.count:
                retold.append(Drew(seat, 1, next(received)))
            elif this_hand and isinstance(event, PenaltyTaken) and event.seat == seat:
                retold.append(PenaltyTaken(seat, event.count, tuple(islice(received, event.count))))
            else:
                retold.append(event.seen_by(SPECTATOR))
        return retold


@final
class _Layout:
    """Which slots make up each hand and pile."""

    def __init__(self, seats: int) -> None:
        self.slots: Final = Slots()
        # By seat, every slot that it was dealt or drew in this hand, played or not.
        self.received: Final[list[list[Slot]]] = [[] for _ in range(seats)]
        self.discards: list[Slot] = []
        self.draw_pile: list[Slot] = []
        # The slot that the seat with the turn has just drawn, if there is one.
        self.just_drawn: list[Slot] = []
        self.starter = 0
        self.actions = 0
        self._hand_sizes = [0] * seats
        self._pile_size = 0
        self._shuffle([self.slots.known(card) for card in DECK], len(DECK))

    def follow(self, events: Sequence[Event], view: ColorClashView) -> bool:
        """Goes through a hand's events. False if they do not lead to the view."""
        for event in events:
            self._follow(event, view.seat)
        sizes = self._hand_sizes, self._pile_size, len(self.discards)
        if sizes != (view.hand_sizes, view.draw_pile_size, view.discard_pile_size):
            return False
        self.draw_pile = self._draw(self._pile_size)
        return self.slots.settle()

    def fit(self, view: ColorClashView) -> None:
        """Takes every card that the view does not show to be equally likely anywhere."""
        for seat, size in enumerate(view.hand_sizes):
            self._give(seat, size, view.hand if seat == view.seat else ())
        if view.drawn_card is not None:
            self.just_drawn = [self.slots.known(view.drawn_card)]
        elif view.has_drawn and view.turn is not None and view.turn != view.seat:
            self.just_drawn = self.received[view.turn][-1:]
        self.discards = self._draw(view.discard_pile_size - 1)
        self._discard(view.top, self._draw(1))
        self.draw_pile = self._draw(view.draw_pile_size)
        self.starter = (view.hand_number - 1) % len(view.hand_sizes)
        if not self.slots.settle():
            raise ValueError("the view shows more copies of a card than the deck holds")

    def _follow(self, event: Event, viewer: int | None) -> None:
        if isinstance(event, HandStarted):
            self.starter = event.starter
        elif isinstance(event, Dealt):
            for seat in event.seats:
                self._give(seat, HAND_SIZE, event.cards if seat == viewer else ())
        elif isinstance(event, Opened):
            self._discard(event.card, self._draw(1))
        elif isinstance(event, Played):
            self._discard(event.card, self.just_drawn or self.received[event.seat].copy())
            self._hand_sizes[event.seat] -= 1
            self._end_action([])
        elif isinstance(event, Drew):
            self._end_action(self._give(event.seat, event.count, () if event.card is None else (event.card,)))
        elif isinstance(event, PenaltyTaken):
            self._give(event.seat, event.count, event.cards)
            self._end_action([])
        elif isinstance(event, Passed):
            self._end_action([])
        elif isinstance(event, Left):
            self._leave(event.seat)

    def _end_action(self, just_drawn: list[Slot]) -> None:
        self.just_drawn = just_drawn
        self.actions += 1

    def _give(self, seat: int, count: int, seen: Sequence[int]) -> list[Slot]:
        """Draws `count` cards for a seat. They are `seen` only if it is the viewer's."""
        drawn = self._draw(count)
        for place, card in enumerate(seen):
            self.slots.see(card, [drawn[place]])
            drawn[place] = self.slots.known(card)
        self.received[seat] += drawn
        self._hand_sizes[seat] += count
        return drawn

    def _discard(self, card: int, among: list[Slot]) -> None:
        self.slots.see(card, among)
        self.discards.append(self.slots.known(card))

    def _leave(self, seat: int) -> None:
        """The slots that the seat has played go into the shuffle too, but their sightings keep them."""
        if self.just_drawn and self.just_drawn[0] in self.received[seat]:
            self.just_drawn = []
        size = self._pile_size + self._hand_sizes[seat]
        self._shuffle(self._draw(self._pile_size) + self.received[seat], size)
        self._hand_sizes[seat] = 0

    def _draw(self, count: int) -> list[Slot]:
        drawn: list[Slot] = []
        for _ in range(count):
            if self._pile_size == 0:
                self._shuffle(self.discards[:-1], len(self.discards) - 1)
                self.discards = self.discards[-1:]
            self._pile_size -= 1
            drawn.append(self.slots.draw())
        return drawn

    def _shuffle(self, slots: list[Slot], size: int) -> None:
        self.slots.shuffle(slots)
        self._pile_size = size
