"""The rules of Color Clash. docs/color-clash.md gives them in words."""

from typing import Final, final

from mypy_extensions import i64

from arbiter.core.game import SPECTATOR, Event
from arbiter.core.position import Position
from arbiter.core.randomness import Stream
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash.card_sets import (
    NUMBERS,
    PENALTY_ANSWERS,
    CardSet,
    contains,
    first_of,
    fitting,
    only,
    without_first,
)
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.codes import (
    CARD_PLAYED,
    CARDS,
    COLOR_OF,
    COLOR_PLAYED,
    COLORS,
    DECK,
    DRAW,
    FIRST_MOVE_OF,
    FLIP,
    FREEZE,
    MIRROR,
    MOVES,
    NONE,
    PASS,
    STORM,
    SURGE,
    SYMBOL_OF,
)
from arbiter.games.color_clash.events import (
    MAX_SEATS,
    HandStarted,
    HandWon,
    Left,
    Reshuffled,
)
from arbiter.games.color_clash.hand import NO_CARDS, Hand, hand_of
from arbiter.games.color_clash.reasons import IllegalMove
from arbiter.games.color_clash.shared_events import (
    CLASHED,
    DREW,
    FIRST_HAND_STARTED,
    MATCH_WON,
    OPENED,
    PASSED,
    PENALTY_AIMED,
    PLAYED,
    PLAYED_TO_ONE_CARD,
    REVERSED,
    SKIPPED,
    WENT_OUT,
)
from arbiter.games.color_clash.view import FALLING, RISING, ColorClashView, seat_after
from arbiter.games.color_clash.whole_events import WholeDeal, WholePenalty

HAND_SIZE: Final = 7
ACTION_LIMIT: Final = 2000
NOBODY: Final = -1
# By seat: `to_act` when that seat has the turn.
_TO_ACT: Final[list[tuple[int, ...]]] = [(seat,) for seat in range(MAX_SEATS)]


@final
class ColorClashPosition(Position[Move]):
    """A match under way, once `start_hand` has dealt. Cards and moves are their codes."""

    def __init__(self, seats: int, hands_to_win: int, seed: bytes, events: list[Event]) -> None:
        self.seats: i64 = seats
        self.hands_to_win = hands_to_win
        self.seed = seed
        self.events = events
        self.score: tuple[int, ...] = (0,) * seats
        self.left_seats: tuple[int, ...] = ()
        self.hand_number = 0
        self.stream = Stream(seed, "")
        self.hands: list[Hand] = [NO_CARDS] * seats
        # The draw pile's top card is first, and the discard pile's last.
        self.draw_pile: list[int] = []
        self.discards: list[int] = []
        # How many of the draw pile's last cards the opening put there. A shuffle makes it 0.
        self.cards_under_pile: i64 = 0
        self.color: i64 = NONE
        self.starter = 0
        self.turn: i64 = NOBODY
        self.direction: i64 = RISING
        self.penalty: i64 = 0
        self.penalty_from: i64 = NOBODY
        self.has_drawn = False
        self.drawn_card: i64 = NONE
        self.actions: i64 = 0

    # What a card does

    def _take_effect(self, seat: i64, card: i64, covered: i64) -> None:
        symbol = SYMBOL_OF[card]
        following = self.next_seat(seat)
        if card == covered and contains(NUMBERS, card):
            self.events.append(CLASHED[seat])
        elif symbol == FREEZE or (symbol == FLIP and self.seats_playing() == 2):
            self.events.append(SKIPPED[following])
            self.turn = self.next_seat(following)
        elif symbol == FLIP:
            self.events.append(REVERSED)
            self.direction = -self.direction
            self.turn = self.next_seat(seat)
        elif symbol == SURGE:
            self._aim_penalty(self.penalty + 2, following)
        elif symbol == STORM:
            self._aim_penalty(self.penalty + 4, following)
        elif symbol == MIRROR and self.penalty:
            self._mirror()
        else:
            self.turn = following

    def _mirror(self) -> None:
        """A Mirror sends the whole penalty back to the seat that last added to it or mirrored it."""
        if self.penalty_from in self.left_seats:
            self._end_turn()
        else:
            self._aim_penalty(self.penalty, self.penalty_from)

    def _aim_penalty(self, penalty: i64, target: i64) -> None:
        self.events.append(PENALTY_AIMED[target][penalty])
        self.penalty = penalty
        self.penalty_from = self.turn
        self.turn = target

    def _end_turn(self) -> None:
        """The next seat plays, and any penalty lapses."""
        self._give_turn(self.next_seat(self.turn))

    def _give_turn(self, seat: i64) -> None:
        self.turn = seat
        self.penalty = 0
        self.has_drawn = False

    def next_seat(self, seat: i64) -> i64:
        return seat_after(seat, self.direction, self.seats, self.left_seats)

    def seats_playing(self) -> i64:
        return self.seats - len(self.left_seats)

    # What may be played

    def _playable(self) -> CardSet:
        """The cards that the seat with the turn may play, if it holds them."""
        if self.penalty:
            return PENALTY_ANSWERS
        cards = fitting(self.discards[-1], self.color)
        return cards & only(self.drawn_card) if self.has_drawn else cards

    def legal_moves(self) -> list[Move]:
        moves: list[Move] = []
        cards = self.hands[self.turn].distinct & self._playable()
        while cards:
            card = first_of(cards)
            cards = without_first(cards)
            # A wild card has a move for each color.
            move: i64 = FIRST_MOVE_OF[card]
            while CARD_PLAYED[move] == card:
                moves.append(MOVES[move])
                move += 1
        moves.append(MOVES[PASS if self.has_drawn else DRAW])
        return moves

    def check(self, seat: int, action: object) -> None:
        if not isinstance(action, Move):
            raise Refusal(General.INVALID_ACTION, f"Color Clash takes a Move, not {type(action).__name__}")
        move: i64 = action
        card = CARD_PLAYED[move]
        if card != NONE and not self.hands[seat].holds(card):
            raise Refusal(IllegalMove.CARD_NOT_HELD, f"seat {seat} does not hold {CARDS[card]!s}")
        if card == NONE:
            legal = move == (PASS if self.has_drawn else DRAW)
        else:
            legal = contains(self._playable(), card)
        if not legal:
            raise self._refusal(move, card)

    def _refusal(self, move: i64, card: i64) -> Refusal:
        if self.penalty:
            advice = f"play a Surge, Storm or Mirror, or draw to take the penalty of {self.penalty}"
            return Refusal(IllegalMove.MUST_ANSWER_PENALTY, advice)
        if move == DRAW:
            return Refusal(IllegalMove.ALREADY_DREW, "a turn has one draw: play the drawn card or pass")
        if move == PASS:
            return Refusal(IllegalMove.NOTHING_DRAWN_YET, "play a card, or draw before passing")
        if self.has_drawn and card != self.drawn_card:
            return Refusal(IllegalMove.ONLY_DRAWN_CARD, "after a draw, play the drawn card or pass")
        top, color = CARDS[self.discards[-1]], COLORS[self.color]
        return Refusal(
            IllegalMove.CARD_DOES_NOT_FIT, f"{CARDS[card]!s} does not fit on {top!s} with {color!s} in play"
        )

    # Actions

    def play(self, seat: int, action: Move) -> None:
        self.make(action)

    def make(self, move: i64) -> None:
        """Makes a legal move for the seat with the turn."""
        seat = self.turn
        self.actions += 1
        if move == PASS:
            self.events.append(PASSED[seat])
            self._end_turn()
        elif move != DRAW:
            self._play_card(seat, move)
        elif self.penalty:
            self._take_penalty(seat)
        else:
            self.drawn_card = self._draw(seat)
            self.has_drawn = True
            self.events.append(DREW[seat][self.drawn_card])
        if self.actions == ACTION_LIMIT and self.turn != NOBODY:
            self._end_hand_at_limit()

    def play_fallback(self, seats: list[int]) -> bool:
        if not self.has_drawn:
            self.make(DRAW)
        # Not so after taking a penalty, or if the draw was the last action that the hand allowed.
        if self.has_drawn:
            self.make(PASS)
        return True

    def _play_card(self, seat: i64, move: i64) -> None:
        card, covered = CARD_PLAYED[move], self.discards[-1]
        hand = self.hands[seat] = self.hands[seat].minus(card)
        self.discards.append(card)
        self.color = COLOR_PLAYED[move]
        self.has_drawn = False
        self.events.append((PLAYED_TO_ONE_CARD if hand.size == 1 else PLAYED)[seat][move])
        if hand.size:
            self._take_effect(seat, card, covered)
        else:
            self.events.append(WENT_OUT[seat])
            self._end_hand(seat)

    def _take_penalty(self, seat: i64) -> None:
        drawn = [self._draw(seat) for _ in range(self.penalty)]
        self.events.append(WholePenalty(seat, [card for card in drawn if card != NONE]))
        self._end_turn()

    def _draw(self, seat: i64) -> i64:
        """Moves the top of the draw pile to the seat's hand. NONE if even a reshuffle gives no card."""
        if not self.draw_pile:
            if len(self.discards) == 1:
                return NONE
            self.draw_pile, self.discards = self.discards[:-1], self.discards[-1:]
            self._reshuffle()
            self.events.append(Reshuffled(len(self.draw_pile)))
        card = self.draw_pile.pop(0)
        self.hands[seat] = self.hands[seat].plus(card)
        return card

    def _reshuffle(self) -> None:
        self.stream.shuffle(self.draw_pile)
        self.cards_under_pile = 0

    def leave(self, seats: list[int]) -> None:
        for seat in seats:
            self.events.append(Left(seat))
            self.left_seats = tuple(sorted([*self.left_seats, seat]))
            self.draw_pile += self.hands[seat].cards()
            self.hands[seat] = NO_CARDS
            self._reshuffle()
        if self.seats_playing() == 1:
            self._end_match(self.next_seat(self.turn))
        elif self.turn in seats:
            self._end_turn()

    # Hands

    def start_hand(self) -> None:
        self.hand_number += 1
        deck, self.stream = DECK.copy(), Stream(self.seed, f"color-clash/hand/{self.hand_number}")
        self.stream.shuffle(deck)
        seated = [seat for seat in range(self.seats) if seat not in self.left_seats]
        dealt = [deck[i * HAND_SIZE : (i + 1) * HAND_SIZE] for i in range(len(seated))]
        for place, seat in enumerate(seated):
            self.hands[seat] = hand_of(dealt[place])
        self.draw_pile = deck[len(seated) * HAND_SIZE :]
        self.cards_under_pile = 0
        # Ten seats leave 42 cards, and only 36 of the deck are not numbers.
        while not contains(NUMBERS, self.draw_pile[0]):
            self.draw_pile.append(self.draw_pile.pop(0))
            self.cards_under_pile += 1
        opening = self.draw_pile.pop(0)
        self.discards = [opening]
        self.color = COLOR_OF[opening]
        self.direction = RISING
        self.actions = 0
        self.starter = (self.hand_number - 1) % self.seats
        if self.starter in self.left_seats:
            self.starter = self.next_seat(self.starter)
        self._give_turn(self.starter)
        first = self.hand_number == 1
        self.events.append(FIRST_HAND_STARTED if first else HandStarted(self.hand_number, self.starter))
        self.events.append(WholeDeal(seated, dealt))
        self.events.append(OPENED[opening])

    def _end_hand_at_limit(self) -> None:
        order = [(self.starter + step) % self.seats for step in range(self.seats)]
        seated = [seat for seat in order if seat not in self.left_seats]
        sizes = [self.hands[seat].size for seat in seated]
        winner = seated[sizes.index(min(sizes))]
        self.events.append(HandWon(winner, True))
        self._end_hand(winner)

    def _end_hand(self, winner: int) -> None:
        score = list(self.score)
        score[winner] += 1
        self.score = tuple(score)
        if score[winner] == self.hands_to_win:
            self._end_match(winner)
        else:
            self.start_hand()

    def _end_match(self, winner: int) -> None:
        self.events.append(MATCH_WON[winner])
        self.winner = winner
        self._give_turn(NOBODY)

    # What a seat may know

    @property
    def to_act(self) -> tuple[int, ...]:
        return () if self.turn == NOBODY else _TO_ACT[self.turn]

    def view(self, seat: int) -> ColorClashView:
        seated = seat != SPECTATOR
        has_turn = seated and seat == self.turn
        return ColorClashView(
            seat=seat if seated else None,
            held=self.hands[seat] if seated else NO_CARDS,
            legal_moves=self.legal_moves() if has_turn else [],
            hand_sizes=[hand.size for hand in self.hands],
            top=CARDS[self.discards[-1]],
            color=COLORS[self.color],
            turn=None if self.turn == NOBODY else self.turn,
            reversed=self.direction == FALLING,
            penalty=self.penalty,
            penalty_from=self.penalty_from if self.penalty else None,
            has_drawn=self.has_drawn,
            drawn_card=CARDS[self.drawn_card] if has_turn and self.has_drawn else None,
            draw_pile_size=len(self.draw_pile),
            discard_pile_size=len(self.discards),
            hand_number=self.hand_number,
            hands_to_win=self.hands_to_win,
            score=self.score,
            left_seats=self.left_seats,
        )

    # Copies

    def copy(self) -> "ColorClashPosition":
        twin = ColorClashPosition(self.seats, self.hands_to_win, self.seed, self.events.copy())
        twin.hands, twin.drawn_card = self.hands.copy(), self.drawn_card
        twin.draw_pile, twin.discards = self.draw_pile.copy(), self.discards.copy()
        twin.stream, twin.cards_under_pile = self.stream.copy(), self.cards_under_pile
        twin.score, twin.left_seats, twin.winner = self.score, self.left_seats, self.winner
        twin.hand_number, twin.starter, twin.actions = self.hand_number, self.starter, self.actions
        twin.color, twin.direction, twin.turn = self.color, self.direction, self.turn
        twin.penalty, twin.penalty_from, twin.has_drawn = self.penalty, self.penalty_from, self.has_drawn
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        # Compiled, the class cannot be unpickled without its constructor's arguments.
        return ColorClashPosition, (self.seats, self.hands_to_win, self.seed, []), self.__getstate__()
