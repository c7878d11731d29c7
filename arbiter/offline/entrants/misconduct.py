"""What a bot did to lose a match without being beaten."""

from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Leave, LeaveCause
from arbiter.tournament.results import Cause

_MAX_NOTE_CHARS: Final = 200


class Misconduct(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        # A bot's text may hold lone surrogates, which no file can.
        self.detail = detail.encode(errors="replace").decode()

    def __str__(self) -> str:
        return self.detail

    @classmethod
    def timeout(cls, seconds: float) -> "Misconduct":
        return cls(Cause.TIMEOUT, f"it gave no answer within {seconds:g} s")

    @classmethod
    def of(cls, error: "Misconduct | Refusal") -> "Misconduct":
        """For what the loop that plays bots raises, where a Refusal is of the bot's action."""
        return error if isinstance(error, Misconduct) else cls(Cause.ILLEGAL_ACTION, error.message)

    def leave(self, seat: int) -> Leave:
        """The forfeit as the match's record has it, with the last line of a traceback."""
        cause = LeaveCause(self.cause) if self.cause.value in list(LeaveCause) else LeaveCause.BOT_FAULT
        return Leave(seat, cause, self.detail.strip().rpartition("\n")[2][:_MAX_NOTE_CHARS])
