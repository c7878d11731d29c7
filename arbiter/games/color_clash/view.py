"""What one seat may know of a Color Clash position."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, SupportsIndex, final

from mypy_extensions import i64, mypyc_attr

from arbiter.core.game import Event
from arbiter.core.randomness import Generator, Rng, as_rng
from arbiter.games.color_clash.cards import Card, Color, Move
from arbiter.games.color_clash.codes import DECK
from arbiter.games.color_clash.events import Opened, Played
from arbiter.games.color_clash.hand import Hand, hand_of

if TYPE_CHECKING:
    from arbiter.games.color_clash.lookahead.sampling import Sampler
    from arbiter.games.color_clash.lookahead.state import State

# The directions of play, as steps through the seats.
RISING: Final = 1
FALLING: Final = -1

_FIELDS: Final = (
    "seat",
    "hand",
    "legal_moves",
    "hand_sizes",
    "top",
    "color",
    "turn",
    "reversed",
    "penalty",
    "penalty_from",
    "has_drawn",
    "drawn_card",
    "draw_pile_size",
    "discard_pile_size",
    "hand_number",
    "hands_to_win",
    "score",
    "left_seats",
)
_arguments_of: Final = attrgetter(*["held" if name == "hand" else name for name in _FIELDS])


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class ColorClashView:
    """The position as `seat` sees it. Two views are equal if they show the same position."""

    # The arbiter sets this for a bot: its own randomness.
    rng: Rng

    def __init__(
        self,
        seat: int | None,
        held: Hand,
        legal_moves: list[Move],
        hand_sizes: list[int],
        top: Card,
        color: Color,
        turn: int | None,
        reversed: bool,
        penalty: i64,
        penalty_from: int | None,
        has_drawn: bool,
        drawn_card: Card | None,
        draw_pile_size: i64,
        discard_pile_size: i64,
        hand_number: int,
        hands_to_win: int,
        score: tuple[int, ...],
        left_seats: tuple[int, ...],
    ) -> None:
        # None for a spectator.
        self.seat = seat
        # For the arbiter and its house bots. A user's bot reads `hand`, which is listed on first use.
        self.held = held
        self._hand: list[Card] | None = None
        # The playable cards, then DRAW or PASS. Empty unless the seat has the turn.
        self.legal_moves = legal_moves
        self.hand_sizes = hand_sizes
        self.top = top
        # The color in play.
        self.color = color
        # None once the match has been won.
        self.turn = turn
        # True while play goes in falling seat order.
        self.reversed = reversed
        # The cards aimed at the seat with the turn, and the seat that a Mirror would send them to.
        self.penalty = penalty
        self.penalty_from = penalty_from
        # Whether the seat with the turn has just drawn. Only that seat sees the card, which is in its hand.
        self.has_drawn = has_drawn
        self.drawn_card = drawn_card
        self.draw_pile_size = draw_pile_size
        self.discard_pile_size = discard_pile_size
        self.hand_number = hand_number
        self.hands_to_win = hands_to_win
        # The hands that each seat has won.
        self.score = score
        self.left_seats = left_seats
        # The arbiter sets these for a bot: the match so far as the seat saw it, and its time to decide.
        self.history: Sequence[Event] = ()
        self.time_left_ms: int | None = None
        self._sampler: Sampler | None = None

    @property
    def hand(self) -> list[Card]:
        """In deck order."""
        if self._hand is None:
            self._hand = self.held.cards()
        return self._hand

    @hand.setter
    def hand(self, cards: list[Card]) -> None:
        self._hand = cards

    @property
    def last_card_seats(self) -> list[int]:
        """The seats that are marked as down to one card."""
        return [seat for seat, size in enumerate(self.hand_sizes) if size == 1]

    @property
    def next_seat(self) -> int | None:
        """The seat after the one with the turn, or None once the match has been won."""
        if self.turn is None:
            return None
        direction = FALLING if self.reversed else RISING
        return seat_after(self.turn, direction, len(self.hand_sizes), self.left_seats)

    @property
    def unseen_cards(self) -> list[Card]:
        """Those in other hands and the draw pile, in deck order; and any discards that `history` lacks."""
        unseen = hand_of(DECK)
        for card in [*self.held.cards(), *(discards_of(self) or [self.top])]:
            unseen = unseen.minus(card)
        return unseen.cards()

    def sample(
        self,
        rng: Rng | Generator,
        *,
        hands: Mapping[int, Iterable[SupportsIndex]] | None = None,
        draw_pile: Iterable[SupportsIndex] | None = None,
    ) -> "State":
        """A whole position that fits all that the seat has seen. Its later shuffles come from `rng` too.

        `hands` and `draw_pile` are a guess: some or all of a seat's cards, and the top of the pile. One that
        contradicts the view is an ArbiterError.
        """
        if self._sampler is None:
            # The forward model is built on the rules and the house bots, so it is imported after them.
            from arbiter.games.color_clash.lookahead.sampling import Sampler

            self._sampler = Sampler(self)
        if hands is None and draw_pile is None:
            return self._sampler.sample(as_rng(rng))
        on_top = () if draw_pile is None else draw_pile
        return self._sampler.sample_with(self, {} if hands is None else hands, on_top, as_rng(rng))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ColorClashView) and all(
            getattr(self, name) == getattr(other, name) for name in _FIELDS
        )

    def __reduce__(self) -> tuple[object, ...]:
        # Compiled, the class cannot be copied or unpickled without its constructor's arguments.
        rng = getattr(self, "rng", None)
        return _restored, (_arguments_of(self), self._hand, self.history, rng, self.time_left_ms)

    def __repr__(self) -> str:
        fields = ", ".join([f"{name}={getattr(self, name)!r}" for name in _FIELDS])
        return f"ColorClashView({fields})"


def _restored(
    arguments: Any,
    hand: list[Card] | None,
    history: Sequence[Event],
    rng: Rng | None,
    time_left_ms: int | None,
) -> ColorClashView:
    """A view is pickled for each decision of a user's bot, and this is quicker than a dict of attributes."""
    view = ColorClashView(*arguments)
    view._hand, view.history, view.time_left_ms = hand, history, time_left_ms
    if rng is not None:
        view.rng = rng
    return view


def discards_of(view: ColorClashView) -> list[int]:
    """The discard pile, top first, from the view's history."""
    cards: list[int] = []
    for event in reversed(view.history):
        if len(cards) == view.discard_pile_size:
            break
        if isinstance(event, (Played, Opened)):
            cards.append(event.card)
    return cards


def seat_after(seat: i64, direction: i64, seats: i64, left_seats: tuple[int, ...]) -> i64:
    """The next seat that is still playing. There must be one."""
    while True:
        seat += direction
        if seat == seats:
            seat = 0
        elif seat < 0:
            seat = seats - 1
        if len(left_seats) == 0 or seat not in left_seats:
            return seat
