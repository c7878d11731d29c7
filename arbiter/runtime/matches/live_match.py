"""A match in memory. It never holds anything that the store has not committed."""

import json
from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.match.events import SeatClaimed
from arbiter.match.header import Header
from arbiter.match.inputs import Claim, Input, RestartClock, load_input
from arbiter.match.referee import Referee
from arbiter.runtime.reasons import Access
from arbiter.runtime.wakeup import Listener
from arbiter.store.database.heads import Head, Loss
from arbiter.store.options import MatchOptions
from arbiter.store.rows import Damaged, StoredInput, Summary, Tokens

# The memory that an input and its events take, measured on Color Clash.
BYTES_PER_INPUT: Final = 150


def not_found() -> Refusal:
    return Refusal(Access.MATCH_NOT_FOUND, "no match has this id")


def damaged() -> Refusal:
    return Refusal(Access.MATCH_SET_ASIDE, "the stored match is damaged, and is set aside")


class LiveMatch:
    """Anyone may read its fields, but only its methods change them. Times are those of fair_time.py."""

    __slots__ = (
        "_listeners",
        "active_at",
        "alarm_at",
        "behind",
        "created_ms",
        "driven",
        "game",
        "game_name",
        "has_house_bots",
        "header",
        "id",
        "last_input_ms",
        "loss",
        "number",
        "opened_at",
        "options",
        "referee",
        "restart_due",
        "revisions",
        "set_aside",
        "tokens",
        "used_at",
    )

    def __init__(self, header: Header, options: MatchOptions, tokens: Tokens, now: float) -> None:
        self.id: Final = header.match_id
        self.header = header
        self.options: Final = options
        self.game: Final = header.setup.game
        self.game_name: Final[str] = self.game.name
        self.referee: Final = Referee(header)
        self.has_house_bots: Final = bool(header.stand_in) or any(seat.house_bot for seat in header.seats)

        self.tokens = tokens
        self.number = 0
        # These two are in the database's time.
        self.created_ms = 0
        self.last_input_ms = 0
        # The revision before each input.
        self.revisions = array("I")
        self.opened_at = self.active_at = self.used_at = now
        self.alarm_at = float("inf")
        self.restart_due = False
        # This replica fires the match's timeouts and house bots.
        self.driven = False
        # The store may hold inputs that this copy lacks.
        self.behind = False
        # This copy is of no more use: it is damaged, or else `loss` says what the store no longer has.
        self.set_aside = False
        self.loss: Loss | None = None
        self._listeners: dict[Listener, None] = {}

    def note_stored(self, number: int, created_ms: int, created_at: float) -> None:
        self.number, self.created_ms = number, created_ms
        self.opened_at = self.active_at = created_at

    def head(self) -> Head:
        return self.id, self.number, len(self.revisions), self.last_input_ms

    def apply(self, entry: Input, stored_ms: int, at: float) -> None:
        referee = self.referee
        decision = referee.decision
        self.revisions.append(len(referee.events))
        referee.apply(entry)
        self.last_input_ms = stored_ms
        self.active_at = at
        if referee.decision != decision or type(entry) is RestartClock:
            self.opened_at = at
            self.restart_due = False

    def replay(self, inputs: Sequence[StoredInput], now: float) -> None:
        """Checks and applies inputs that another process committed. Raises if one does not follow."""
        for position, line, stored_ms, age_ms in inputs:
            if position != len(self.revisions):
                raise Damaged(f"input {len(self.revisions) + 1} is damaged or missing")
            entry = load_input(line, self.game)
            self.referee.check(entry)
            self.apply(entry, stored_ms, now - age_ms / 1000)

    def restart_clock(self, now: float) -> None:
        """An open decision on a clock is then `restart_due`, until an input records the restart."""
        self.opened_at = now
        self.restart_due = bool(self.referee.decision_ms and self.referee.to_act)

    def note_use(self, now: float) -> None:
        self.used_at = now

    def set_tokens(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def set_alarm(self, at: float) -> None:
        self.alarm_at = at

    def set_driven(self, driven: bool) -> None:
        self.driven = driven

    def set_behind(self, behind: bool) -> None:
        self.behind = behind

    def erase_names(self, header: Header, numbers: Sequence[int]) -> None:
        """Takes the header as it is now stored, and empties these seats' names everywhere else."""
        referee = self.referee
        self.header = referee.header = header
        for number in numbers:
            referee.seats[number] = replace(referee.seats[number], name="")
        # Nothing comes before a claim but other seats' claims and joins, each with one event.
        for index, entry in enumerate(referee.inputs[: 2 * len(referee.seats)]):
            if isinstance(entry, Claim) and entry.seat in numbers:
                referee.inputs[index] = replace(entry, name="")
                referee.events[index] = SeatClaimed(entry.seat, "")

    def put_aside(self, loss: Loss | None = None) -> None:
        self.set_aside, self.loss = True, loss

    def unusable(self) -> Refusal:
        """Why a copy that is set aside cannot be used."""
        if self.loss is Loss.INPUTS:
            return Refusal(
                Access.MATCH_REWOUND, "the store lost the match's last moves; read the match again"
            )
        return not_found() if self.loss else damaged()

    def check_usable(self) -> None:
        if self.set_aside:
            raise self.unusable()

    @property
    def approximate_bytes(self) -> int:
        return BYTES_PER_INPUT * len(self.revisions)

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def add_listener(self, listener: Listener) -> None:
        self._listeners[listener] = None

    def remove_listener(self, listener: Listener) -> None:
        self._listeners.pop(listener, None)

    def wake_listeners(self) -> None:
        for listener in self._listeners:
            listener.wake()

    def revisions_of(self, index: int) -> tuple[int, int]:
        """The revisions before and after the input at `index`."""
        after = self.revisions[index + 1] if index + 1 < len(self.revisions) else len(self.referee.events)
        return self.revisions[index], after

    def elapsed_ms(self, now: float) -> int:
        return max(0, int((now - self.opened_at) * 1000))

    def seats_of(self, player_id: str) -> list[int]:
        return [number for number, seat in enumerate(self.referee.seats) if seat.player_id == player_id]

    def owners(self) -> set[str]:
        return {seat.player_id for seat in self.referee.seats if seat.player_id}

    def summary(self) -> Summary:
        referee = self.referee
        claimed = ""
        if any(seat.invited for seat in self.header.seats):
            claimed = json.dumps([seat.plain for seat in referee.seats])
        result = referee.result.dump() if referee.result else ""
        return Summary(self.head(), referee.state.value, claimed, result)
