"""Seats on the wire, and the decks that an operator may fix for them."""

from collections.abc import Iterable
from typing import Any

from arbiter.core.refusal import invalid_request
from arbiter.games.clash import CLASH
from arbiter.games.clash.combat.line_up import LineUpCard, check_line_up_size, field_line_up
from arbiter.match.header import Seat, Setup
from arbiter.v1 import match_pb2
from arbiter.wire import alike
from arbiter.wire.clash.cards import read_deck, write_deck


def read_seats(seats: Iterable[match_pb2.Seat], setup: Setup) -> tuple[Seat, ...]:
    return tuple(
        Seat(seat.name, seat.house_bot, seat.player_id, seat.invited, _fixed_action(seat, number, setup))
        for number, seat in enumerate(seats)
    )


def write_seats(seats: Iterable[Seat], out: Any, with_decks: bool = False) -> None:
    for seat in seats:
        alike.write(seat, message := out.add())
        if seat.fixed_action:
            message.fixed_deck.SetInParent()
            if with_decks:
                write_deck(CLASH.load_action(seat.fixed_action), message.fixed_deck)


def _fixed_action(seat: match_pb2.Seat, number: int, setup: Setup) -> str:
    if not seat.HasField("fixed_deck"):
        return ""
    name = f"seat {number}'s fixed_deck"
    if setup.game is not CLASH:
        raise invalid_request(f"{name}: only Clash has decks")
    check_line_up_size(len(seat.fixed_deck.cards), name)
    deck = read_deck(seat.fixed_deck)
    field_line_up([LineUpCard(*card) for card in deck.cards], setup.settings.catalog, name)
    return CLASH.dump_action(deck)
