"""What a bot did to lose a match without being beaten."""

from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.entrants.diagnosis import diagnose
from arbiter.match.inputs import Leave, LeaveCause
from arbiter.tournament.results import Cause

_MAX_NOTE_CHARS: Final = 200


def gist_of(detail: str) -> str:
    """Of a traceback, its last line."""
    return detail.strip().rpartition("\n")[2]


class Misconduct(Exception):
    def __init__(self, cause: Cause, detail: str, public: str = "", out_of_step: bool = False) -> None:
        """`detail` may hold source code and local paths. `public` never does, so a site may show it.

        A process that is `out_of_step` with its prompts must be replaced, whatever the cause.
        """
        super().__init__(cause, detail)
        self.cause = cause
        # A bot's text may hold lone surrogates, which no file can.
        self.detail = detail.encode(errors="replace").decode()
        self.public = public
        self.out_of_step = out_of_step
        # The end of what it printed, if it failed to load.
        self.output = ""

    def __str__(self) -> str:
        return self.detail

    @classmethod
    def timeout(cls, seconds: float) -> "Misconduct":
        return cls.seen(Cause.TIMEOUT, f"it gave no answer within {seconds:g} s")

    @classmethod
    def seen(cls, cause: Cause, detail: str) -> "Misconduct":
        """For a detail that is all in our own words, and so may be published."""
        return cls(cause, detail, detail[0].upper() + detail[1:])

    @classmethod
    def reported(cls, cause: Cause, detail: str) -> "Misconduct":
        """For a detail that the bot wrote."""
        return cls(cause, detail, diagnose(detail, "It exited" if cause is Cause.EXIT else "It failed"))

    @classmethod
    def of(cls, error: "Misconduct | Refusal") -> "Misconduct":
        """For what playing a bot raises. A Refusal is of its action."""
        if isinstance(error, Misconduct):
            return error
        return cls(
            Cause.ILLEGAL_ACTION, error.message, f"Its answer was not a legal action ({error.reason.name})"
        )

    def at_start(self, when: str) -> "Misconduct":
        """The same, as a failure to start."""
        if self.cause is Cause.NO_START:
            return self
        return Misconduct(Cause.NO_START, f"{when}, {self}", self.public)

    def leave(self, seat: int) -> Leave:
        """The forfeit as the match's record has it, with the last line of a traceback."""
        cause = LeaveCause(self.cause) if self.cause.value in list(LeaveCause) else LeaveCause.BOT_FAULT
        return Leave(seat, cause, gist_of(self.detail)[:_MAX_NOTE_CHARS])


class NoBot(Misconduct):
    """The reference leads to no bot."""

    def __init__(self, detail: str) -> None:
        super().__init__(Cause.NO_START, detail, diagnose(detail, "Its file or its class was not found"))
