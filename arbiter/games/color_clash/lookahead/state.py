"""The forward model: a whole Color Clash position on the real engine, for a bot to look ahead with."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any, Final, SupportsIndex, TypeAlias, final

from arbiter.core.errors import refused
from arbiter.core.game import AnyBot, Event, make_house_bot
from arbiter.core.randomness import Generator, Rng, as_rng, bot_key
from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.games.color_clash.bots import BOTS
from arbiter.games.color_clash.bots.quick import QuickBot
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.game import COLOR_CLASH
from arbiter.games.color_clash.position import NOBODY, ColorClashPosition
from arbiter.games.color_clash.view import ColorClashView

# A house bot's name, a bot, or what makes one, such as its class.
Player: TypeAlias = str | AnyBot | Callable[[], AnyBot]


@final
class State:
    """A match with every card known. `new_state` and `view.sample` make one."""

    def __init__(
        self, position: ColorClashPosition, past: Callable[[int], list[Event]] | None = None
    ) -> None:
        """`past` gives a seat's history up to where the position's own events begin."""
        self.position: Final = position
        self._past: Final = past
        self._decision = 1
        # By seat, each made on first use. Copies share the keys.
        self._rng_keys: dict[int, bytes] = {}
        self._histories: dict[int, tuple[int, tuple[Event, ...]]] = {}

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the match is over."""
        return None if self.is_over else self.position.turn

    @property
    def legal_moves(self) -> list[Move]:
        """The playable cards, then DRAW or PASS. Empty once the match is over."""
        return [] if self.is_over else self.position.legal_moves()

    @property
    def is_over(self) -> bool:
        return self.position.turn == NOBODY

    @property
    def winner(self) -> int | None:
        """None until the match is over."""
        return self.position.winner

    def apply(self, move: object) -> None:
        """Moves for the seat with the turn. An illegal move is an ArbiterError, and changes nothing."""
        if self.is_over:
            raise refused(Refusal(Refereeing.MATCH_OVER, "the match is over"))
        try:
            named = COLOR_CLASH.action_from(move)
            self.position.check(self.position.turn, named)
        except Refusal as refusal:
            raise refused(refusal) from None
        self._make(named)

    def copy(self) -> "State":
        """A state that goes on by itself. Given the same moves, it has the same future."""
        twin = State(self.position.copy(), self._past)
        twin._decision, twin._rng_keys = self._decision, self._rng_keys
        twin._histories = self._histories.copy()
        return twin

    def view(self, seat: SupportsIndex) -> ColorClashView:
        """What a bot in `seat` would be given, with its `history` and `rng`."""
        viewer = index(seat)
        if not 0 <= viewer < self.position.seats:
            raise refused(invalid_request(f"the match has no seat {seat}"))
        view = self.position.view(viewer)
        view.history, view.rng = list(self._history(viewer)), self._rng(viewer)
        view.rng.start(self._decision)
        return view

    def play_out(
        self,
        bot: Player | Sequence[Player],
        rng: Rng | Generator | None = None,
        max_moves: SupportsIndex | None = None,
    ) -> int | None:
        """Has `bot` play every seat, or one of a list each, to the end or for `max_moves`. Returns `winner`.

        The bot's random choices come from `rng` if it is given, and otherwise from each seat's own.
        """
        position = self.position
        players = _seated(bot, position.seats)
        rngs: list[Rng | None] = [None if rng is None else as_rng(rng)] * position.seats
        last = None if max_moves is None else self._decision + index(max_moves)
        while position.turn != NOBODY and (last is None or self._decision < last):
            seat_rng = rngs[position.turn]
            if seat_rng is None:
                seat_rng = rngs[position.turn] = self._rng(position.turn)
            if rng is None:
                seat_rng.start(self._decision)
            player = players[position.turn]
            if isinstance(player, QuickBot):
                self._make(player.move_at(position, seat_rng))
            else:
                view = self.view(position.turn)
                view.rng = seat_rng
                self.apply(player.act(view))
        return position.winner

    def _make(self, move: Move) -> None:
        self.position.make(move)
        self._decision += 1

    def _rng(self, seat: int) -> Rng:
        if seat not in self._rng_keys:
            self._rng_keys[seat] = bot_key(self.position.seed, seat)
        return Rng(self._rng_keys[seat])

    def _history(self, seat: int) -> tuple[Event, ...]:
        events = self.position.events
        if seat not in self._histories:
            self._histories[seat] = 0, tuple(self._past(seat)) if self._past else ()
        told, history = self._histories[seat]
        history += tuple([event.seen_by(seat) for event in events[told:]])
        self._histories[seat] = len(events), history
        return history

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "State":
        return self.copy()

    def __reduce__(self) -> tuple[object, ...]:
        pasts = [self._past(seat) if self._past else [] for seat in range(self.position.seats)]
        return State, (self.position, pasts.__getitem__), {"_decision": self._decision}

    def __repr__(self) -> str:
        hands = [" ".join([str(card) for card in hand.cards()]) for hand in self.position.hands]
        return f"<State turn={self.turn} winner={self.winner} hands={hands}>"


def _seated(bot: object, seats: int) -> list[AnyBot]:
    if isinstance(bot, str):
        # A house bot keeps no state, so one serves every seat.
        return [make_house_bot(BOTS, bot)] * seats
    bots = list(bot) if isinstance(bot, (list, tuple)) else [bot] * seats
    if len(bots) != seats:
        raise refused(invalid_request(f"the match has {seats} seats, and the list has {len(bots)} bots"))
    return [_bot_from(each) for each in bots]


def _bot_from(given: Any) -> AnyBot:
    if isinstance(given, str):
        return make_house_bot(BOTS, given)
    is_maker = isinstance(given, type) or (callable(given) and not hasattr(given, "act"))
    bot: AnyBot = given() if is_maker else given
    if not hasattr(bot, "act"):
        advice = "give a house bot's name, an object with an `act` method, or its class"
        raise refused(invalid_request(f"{advice}, not {given!r:.40}"))
    return bot
