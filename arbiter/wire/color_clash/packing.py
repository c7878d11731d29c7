"""A Color Clash view as protobuf bytes."""

from typing import Final

from librt.strings import BytesWriter

from arbiter.games.color_clash.view import ColorClashView
from arbiter.wire.packing import put_number, put_sized, put_small_numbers

# The field of MatchView that holds the view.
_COLOR_CLASH: Final = 6


def pack_view(view: ColorClashView) -> bytes:
    """A MatchView with only `color_clash` set. The numbers are those of the fields in color_clash.proto."""
    out = BytesWriter()
    put_small_numbers(out, 1, view.hand)
    put_small_numbers(out, 2, view.legal_moves)
    put_small_numbers(out, 3, view.hand_sizes)
    put_number(out, 4, view.top)
    put_number(out, 5, view.color)
    if view.turn is not None:
        put_number(out, 6, view.turn)
    if view.reversed:
        put_number(out, 7, 1)
    if view.penalty_from is not None:
        put_number(out, 8, view.penalty)
        put_number(out, 9, view.penalty_from)
    if view.has_drawn:
        put_number(out, 10, 1)
    if view.drawn_card is not None:
        put_number(out, 11, view.drawn_card)
    put_number(out, 12, view.draw_pile_size)
    put_number(out, 13, view.discard_pile_size)
    put_number(out, 14, view.hand_number)
    put_number(out, 15, view.hands_to_win)
    if any(won > 0 for won in view.score):
        put_small_numbers(out, 16, list(view.score))
    put_small_numbers(out, 17, view.last_card_seats)
    if view.left_seats:
        put_small_numbers(out, 18, list(view.left_seats))
    whole = BytesWriter()
    put_sized(whole, _COLOR_CLASH, out.getvalue())
    return whole.getvalue()
