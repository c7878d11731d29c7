"""A Color Clash view as protobuf bytes. Compiled, parsing these costs half of setting the fields one by one.

Every value and every list's length in a view is under 128, and so is a varint of one byte.
"""

from typing import Final

from arbiter.games.color_clash.view import ColorClashView

_VARINT: Final = 0
_SIZED: Final = 2
# The field of MatchView that holds the view.
_COLOR_CLASH: Final = 6


def pack_view(view: ColorClashView) -> bytes:
    """A MatchView with only `color_clash` set. The numbers are those of the fields in color_clash.proto."""
    # Room for the outer field's tag and length.
    out = [_COLOR_CLASH << 3 | _SIZED, 0, 0]
    _start_list(out, 1, len(view.hand))
    out.extend(view.hand)
    _start_list(out, 2, len(view.legal_moves))
    out.extend(view.legal_moves)
    _start_list(out, 3, len(view.hand_sizes))
    out.extend(view.hand_sizes)
    _put(out, 4, view.top)
    _put(out, 5, view.color)
    if view.turn is not None:
        _put(out, 6, view.turn)
    if view.reversed:
        _put(out, 7, 1)
    if view.penalty_from is not None:
        _put(out, 8, view.penalty)
        _put(out, 9, view.penalty_from)
    if view.has_drawn:
        _put(out, 10, 1)
    if view.drawn_card is not None:
        _put(out, 11, view.drawn_card)
    _put(out, 12, view.draw_pile_size)
    _put(out, 13, view.discard_pile_size)
    _put(out, 14, view.hand_number)
    _put(out, 15, view.hands_to_win)
    if any(won > 0 for won in view.score):
        _start_list(out, 16, len(view.score))
        out.extend(view.score)
    last_card_seats = view.last_card_seats
    _start_list(out, 17, len(last_card_seats))
    out.extend(last_card_seats)
    _start_list(out, 18, len(view.left_seats))
    out.extend(view.left_seats)
    size = len(out) - 3
    out[1], out[2] = size & 127 | 128, size >> 7
    return bytes(out)


def _put(out: list[int], field: int, value: int) -> None:
    """For fields 1 to 15, whose tag is one byte."""
    out.append(field << 3 | _VARINT)
    out.append(value)


def _start_list(out: list[int], field: int, length: int) -> None:
    if length:
        tag = field << 3 | _SIZED
        out.append(tag)
        # From field 16 to 31 the tag's top bit is set, and a second byte carries it.
        if tag > 127:
            out.append(1)
        out.append(length)
