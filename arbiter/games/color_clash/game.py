"""Color Clash as the arbiter sees a game: its settings, its start, and the stored form of its moves."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any, Final

from arbiter.core.game import Event
from arbiter.core.refusal import General, Refusal
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.events import MAX_SEATS
from arbiter.games.color_clash.position import ColorClashPosition

_NOTATION: Final = {move: str(move) for move in Move}
_NUMBERS: Final[list[Any]] = [int(move) for move in Move]
_MOVES: Final = {text: move for move, text in _NOTATION.items()}


@dataclass(frozen=True, slots=True)
class Settings:
    hands_to_win: int = 1

    def __post_init__(self) -> None:
        if type(self.hands_to_win) is not int or self.hands_to_win not in (1, 3, 5):
            raise Refusal(
                General.INVALID_SETTINGS, f"hands_to_win is 1, 3 or 5, not {self.hands_to_win!r:.40}"
            )


class ColorClash:
    name: Final = "color-clash"
    seat_counts: Final = range(2, MAX_SEATS + 1)

    def start(self, settings: Settings, seats: int, seed: bytes, events: list[Event]) -> ColorClashPosition:
        position = ColorClashPosition(seats, settings.hands_to_win, seed, events)
        position.start_hand()
        return position

    def load_settings(self, plain: Mapping[str, Any]) -> Settings:
        if not isinstance(plain, Mapping):
            raise Refusal(General.INVALID_SETTINGS, 'settings are a mapping, such as {"hands_to_win": 3}')
        for key in plain:
            if key != "hands_to_win":
                raise Refusal(
                    General.INVALID_SETTINGS, f"Color Clash has no setting {key!r:.40}, only hands_to_win"
                )
        return Settings(**plain)

    def dump_settings(self, settings: Settings) -> dict[str, Any]:
        return {"hands_to_win": settings.hands_to_win}

    def action_from(self, answer: object) -> Move:
        if type(answer) is Move:
            return answer
        # A card, a color or True also equals some move's number, but only by accident.
        if not isinstance(answer, (Enum, bool)):
            with suppress(Exception):
                return Move(_NUMBERS[_NUMBERS.index(answer)])
        raise Refusal(General.INVALID_ACTION, f"Color Clash takes a Move, not {type(answer).__name__}")

    def load_action(self, text: str) -> Move:
        move = _MOVES.get(text)
        if move is None:
            raise Refusal(
                General.INVALID_ACTION, f"{text!r:.40} is not a move like 'ember-4', 'prism lagoon' or 'draw'"
            )
        return move

    def dump_action(self, action: Move) -> str:
        return _NOTATION[action]


COLOR_CLASH: Final = ColorClash()
