"""Color Clash on the wire.

Views and events are sent for every remote move, so a view is packed without making a message, and an event
that matches share is packed once.
"""

from typing import Any, Final

from arbiter.core.game import Event
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash import COLOR_CLASH, Card, ColorClashView, Move, Settings, events
from arbiter.games.color_clash.codes import CARDS, COLORS, MOVES
from arbiter.games.color_clash.hand import hand_of
from arbiter.games.color_clash.shared_events import shared_events
from arbiter.v1 import color_clash_pb2, match_pb2
from arbiter.v1.color_clash_service_pb2 import DescribeCardsResponse
from arbiter.wire import alike
from arbiter.wire.color_clash.packing import pack_view
from arbiter.wire.packing import PackedEvents

_MAX_EVENTS_KEPT: Final = 8192

_MOVE_BY_NUMBER: Final = {int(move): move for move in Move}


class ColorClashCodec:
    game: Final = COLOR_CLASH
    field: Final = "color_clash"
    pack_view = staticmethod(pack_view)

    def __init__(self) -> None:
        self.pack_event = PackedEvents(shared_events(), _pack_event).pack
        self._read: dict[bytes, Event] = {}

    def write_settings(
        self, settings: Settings, out: color_clash_pb2.ColorClashSettings, whole: bool
    ) -> None:
        out.hands_to_win = settings.hands_to_win

    def read_settings(self, message: color_clash_pb2.ColorClashSettings, house: Settings | None) -> Settings:
        return Settings(message.hands_to_win or 1)

    def read_view(self, message: match_pb2.MatchView) -> ColorClashView:
        shown = message.color_clash
        # A slice copies a repeated field out in half the time that iterating it takes.
        hand_sizes, penalty = shown.hand_sizes[:], shown.penalty
        return ColorClashView(
            seat=message.seat or (0 if message.HasField("seat") else None),
            held=hand_of(shown.hand[:]),
            legal_moves=[MOVES[move] for move in shown.legal_moves[:]],
            hand_sizes=hand_sizes,
            top=CARDS[shown.top],
            color=COLORS[shown.color],
            turn=shown.turn or (0 if shown.HasField("turn") else None),
            reversed=shown.reversed,
            penalty=penalty,
            penalty_from=shown.penalty_from if penalty else None,
            has_drawn=shown.has_drawn,
            drawn_card=CARDS[shown.drawn_card],
            draw_pile_size=shown.draw_pile_size,
            discard_pile_size=shown.discard_pile_size,
            hand_number=shown.hand_number,
            hands_to_win=shown.hands_to_win,
            score=tuple(shown.score[:]) or (0,) * len(hand_sizes),
            # With cards in every hand, no seat can have left.
            left_seats=tuple(shown.left_seats[:]) if 0 in hand_sizes else (),
        )

    def read_event(self, message: match_pb2.Event) -> Event | None:
        key = message.color_clash.SerializeToString()
        event = self._read.get(key)
        if event is None:
            event = alike.read_kind(events, message.color_clash)
            # An event that lists cards is unlikely to come again.
            if event and not getattr(event, "cards", ()) and len(self._read) < _MAX_EVENTS_KEPT:
                self._read[key] = event
        return event

    def write_action(self, action: Any, out: match_pb2.Action) -> None:
        if type(action) is not Move:
            raise Refusal(General.INVALID_ACTION, f"Color Clash takes a Move, not {type(action).__name__}")
        out.move = action  # type: ignore[assignment]

    def read_action(self, message: match_pb2.Action) -> Move:
        move = _MOVE_BY_NUMBER.get(message.move)
        if move is not None:
            return move
        if message.move:
            raise Refusal(General.INVALID_ACTION, f"Color Clash has no move with the number {message.move}")
        raise Refusal(General.INVALID_ACTION, "a Color Clash action needs `move`, such as MOVE_DRAW")


def _pack_event(event: Event) -> bytes:
    """A whole deal has no kind, so it cannot be sent by mistake."""
    out = match_pb2.Event()
    alike.write_kind(event, out.color_clash)
    return out.SerializeToString()


def describe_cards() -> DescribeCardsResponse:
    response = DescribeCardsResponse()
    for card in Card:
        response.cards.add(
            card=card,
            color=card.color,
            shape=card.color.shape if card.color else None,
            symbol=card.symbol,
            count=card.copies,
            notation=str(card),
        )
    for move in Move:
        named_color = move.color if move.card and move.card.is_wild else None
        response.moves.add(move=move, card=move.card, named_color=named_color, notation=str(move))
    return response


CODEC: Final = ColorClashCodec()
