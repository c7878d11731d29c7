"""The common events, made once and shared by all matches, since making one costs more than a move does.

A table is by seat, and then by the code of a card or move, or by the size of a penalty.
"""

from typing import Final

from arbiter.core.game import Event
from arbiter.games.color_clash import events
from arbiter.games.color_clash.cards import Card

_SEATS: Final = range(events.MAX_SEATS)


def _plays(seat: int, one_card_left: bool) -> list[Event]:
    plays: list[Event] = [
        events.Played(seat, card, move.color, one_card_left)
        for card in Card
        for move in card.moves
        if move.color
    ]
    # No move has the code 0, so anything may fill that place.
    return plays[:1] + plays


def _draws(seat: int) -> list[Event]:
    return [events.Drew(seat, 0, None), *[events.Drew(seat, 1, card) for card in Card]]


def _penalties(seat: int) -> list[Event]:
    return [events.PenaltyAimed(seat, penalty) for penalty in range(events.MAX_PENALTY + 1)]


PLAYED: Final = [_plays(seat, False) for seat in _SEATS]
PLAYED_TO_ONE_CARD: Final = [_plays(seat, True) for seat in _SEATS]
DREW: Final = [_draws(seat) for seat in _SEATS]
PENALTY_AIMED: Final = [_penalties(seat) for seat in _SEATS]
CLASHED: Final = [events.Clashed(seat) for seat in _SEATS]
SKIPPED: Final = [events.Skipped(seat) for seat in _SEATS]
PASSED: Final = [events.Passed(seat) for seat in _SEATS]
WENT_OUT: Final = [events.HandWon(seat, False) for seat in _SEATS]
MATCH_WON: Final = [events.MatchWon(seat) for seat in _SEATS]
OPENED: Final = {int(card): events.Opened(card) for card in Card}
REVERSED: Final = events.Reversed()
FIRST_HAND_STARTED: Final = events.HandStarted(1, 0)


def shared_events() -> list[Event]:
    """Each of these lives as long as the process, so a cache may know it by its identity."""
    shared: list[Event] = [REVERSED, FIRST_HAND_STARTED, *OPENED.values(), *events.DREW_UNSEEN]
    shared += [*CLASHED, *SKIPPED, *PASSED, *WENT_OUT, *MATCH_WON]
    for seat in _SEATS:
        shared += [*PLAYED[seat], *PLAYED_TO_ONE_CARD[seat], *DREW[seat], *PENALTY_AIMED[seat]]
        shared += events.TAKEN_UNSEEN[seat]
    return shared
