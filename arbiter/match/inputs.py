"""The inputs that move a match on, and the one line of text that stores each."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from arbiter.core.game import AnyGame
from arbiter.match.act import Act
from arbiter.text.documents import read_json


class LeaveCause(StrEnum):
    RESIGNED = "resigned"
    TIMEOUT = "timeout"
    ILLEGAL_ACTION = "illegal-action"
    BOT_FAULT = "bot-fault"


class AbortCause(StrEnum):
    OPERATOR = "operator"
    IDLE = "idle"
    # A seat left before the match had started.
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Claim:
    """Someone takes an invited seat."""

    seat: int
    name: str
    player_id: str

    def line(self) -> str:
        return f"claim {self.seat} {json.dumps([self.name, self.player_id])}"

    @classmethod
    def load(cls, line: str) -> "Claim":
        _, seat, rest = line.split(" ", 2)
        return cls(int(seat), *_two_texts(rest))


@dataclass(frozen=True, slots=True)
class Join:
    """A seat is ready, and brings its share of the seed, which may be empty."""

    seat: int
    entropy: bytes


@dataclass(frozen=True, slots=True)
class Timeout:
    """The time of these seats ran out at the same moment."""

    decision: int
    seats: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Leave:
    seat: int
    cause: LeaveCause = LeaveCause.RESIGNED
    # What went wrong, for a bot's author. It may name a card, so only the record shows it.
    note: str = ""


@dataclass(frozen=True, slots=True)
class RestartClock:
    """The arbiter was away, so the open decision's time starts again."""

    decision: int


@dataclass(frozen=True, slots=True)
class DismissStandIn:
    """A seat's player takes it back."""

    seat: int


@dataclass(frozen=True, slots=True)
class Abort:
    cause: AbortCause


Input: TypeAlias = Act | Claim | Join | Timeout | Leave | RestartClock | DismissStandIn | Abort


def dump_input(entry: Input, game: AnyGame) -> str:
    if isinstance(entry, Act):
        return entry.line(game)
    match entry:
        case Claim():
            return entry.line()
        case Join():
            return f"join {entry.seat} {entry.entropy.hex()}"
        case Timeout():
            return f"timeout {entry.decision} {' '.join(map(str, entry.seats))}"
        case Leave():
            return f"leave {entry.seat} {json.dumps([entry.cause, entry.note])}"
        case RestartClock():
            return f"restart-clock {entry.decision}"
        case DismissStandIn():
            return f"dismiss-stand-in {entry.seat}"
        case Abort():
            return f"abort {entry.cause}"


def load_input(line: str, game: AnyGame) -> Input:
    """The inverse of `dump_input`. Raises ValueError or a Refusal for any other line."""
    match line.split(" ", 2):
        case ["act" | "stand-in-act" as kind, seat, rest]:
            decision, charged_ms, action = rest.split(" ", 2)
            return Act(int(seat), int(decision), game.load_action(action), int(charged_ms), kind != "act")
        case ["claim", _, _]:
            return Claim.load(line)
        case ["join", seat, entropy]:
            return Join(int(seat), bytes.fromhex(entropy))
        case ["timeout", decision, seats]:
            return Timeout(int(decision), tuple(map(int, seats.split())))
        case ["leave", seat, rest]:
            cause, note = _two_texts(rest)
            return Leave(int(seat), LeaveCause(cause), note)
        case ["restart-clock", decision]:
            return RestartClock(int(decision))
        case ["dismiss-stand-in", seat]:
            return DismissStandIn(int(seat))
        case ["abort", cause]:
            return Abort(AbortCause(cause))
    raise ValueError("the line is not an input")


def _two_texts(text: str) -> tuple[str, str]:
    match read_json(text.encode()):
        case [str(first), str(second)]:
            return first, second
    raise ValueError("the line is not an input")
