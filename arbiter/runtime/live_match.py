"""A match in memory. It never holds anything that the store has not committed."""

import json
from array import array
from collections.abc import Sequence

from arbiter.core.refusal import Refusal
from arbiter.match.header import Header
from arbiter.match.inputs import Input, RestartClock, load_input
from arbiter.match.referee import Referee
from arbiter.runtime.reasons import Access
from arbiter.runtime.wakeup import Listener
from arbiter.store.rows import StoredInput, Summary, Tokens


class LiveMatch:
    """Times are in the arbiter's own time: see fair_time.py."""

    __slots__ = (
        "active_at",
        "alarm_at",
        "behind",
        "created_ms",
        "creator",
        "deal",
        "driven",
        "game",
        "game_name",
        "has_house_bots",
        "header",
        "house_is_thinking",
        "id",
        "listeners",
        "no_spectators",
        "number",
        "opened_at",
        "referee",
        "restart_due",
        "revisions",
        "set_aside",
        "start_limit_ms",
        "tokens",
        "used_at",
    )

    def __init__(self, header: Header, now: float) -> None:
        self.id = header.match_id
        self.header = header
        self.game = header.setup.game
        self.game_name: str = self.game.name
        self.referee = Referee(header)
        self.has_house_bots = any(seat.house_bot for seat in header.seats)
        # The revision before each input.
        self.revisions = array("I")
        self.listeners: dict[Listener, None] = {}

        self.number = 0
        self.tokens: Tokens = {}
        self.no_spectators = False
        self.creator = ""
        self.deal: str | None = None
        self.start_limit_ms = 0
        self.created_ms = 0

        self.opened_at = self.active_at = self.used_at = now
        self.alarm_at = float("inf")
        self.restart_due = False
        # This replica fires the match's timeouts and house bots.
        self.driven = False
        self.house_is_thinking = False
        # The store may hold inputs that this copy lacks.
        self.behind = False
        self.set_aside = False

    def apply(self, entry: Input, at: float) -> None:
        referee = self.referee
        decision = referee.decision
        self.revisions.append(len(referee.events))
        referee.apply(entry)
        self.active_at = at
        if referee.decision != decision or type(entry) is RestartClock:
            self.opened_at = at
            self.restart_due = False

    def replay(self, inputs: Sequence[StoredInput], now: float) -> None:
        """Checks and applies inputs that another process committed. Raises if one does not follow."""
        for position, line, age_ms in inputs:
            if position != len(self.revisions):
                raise ValueError(f"input {len(self.revisions)} is missing")
            entry = load_input(line, self.game)
            self.referee.check(entry)
            self.apply(entry, now - age_ms / 1000)

    @staticmethod
    def unusable() -> Refusal:
        return Refusal(Access.MATCH_SET_ASIDE, "the match cannot be replayed, and is set aside")

    def check_usable(self) -> None:
        if self.set_aside:
            raise self.unusable()

    def wake_listeners(self) -> None:
        for listener in self.listeners:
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
            claimed = json.dumps(
                [[seat.name, seat.house_bot, seat.player_id, seat.invited] for seat in referee.seats]
            )
        result = referee.result.dump() if referee.result else ""
        return Summary(self.number, len(self.revisions), referee.state.value, claimed, result)
