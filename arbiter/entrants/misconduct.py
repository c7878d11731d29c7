"""What a bot did to lose a match without being beaten."""

import builtins
import re
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Leave, LeaveCause
from arbiter.tournament.results import Cause

_MAX_NOTE_CHARS: Final = 200
# These read Python's own tracebacks, whose first frame is in the bot's main file.
_EXCEPTION: Final = re.compile(r"^(\w+)(?::|$)", re.MULTILINE)
_MISSING_MODULE: Final = re.compile(r"No module named '([\w.]{1,64})'")
# What may be published of a reference that leads to no bot, by words that the loader's message has.
_NO_BOT: Final = {
    "is not valid Python": "It is not valid Python (SyntaxError)",
    "defines no class": "It defines no class with an act(self, view) method",
    "; name one": "It defines more than one class with an act(self, view) method",
    "cannot be made with": "Its class cannot be made with the arguments given",
    "keep its data": "Its Python file is too large",
    "too deeply nested": "Its Python file is too large",
}
_LINE: Final = re.compile(r", line ([0-9]{1,9})\b")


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
        """For a detail that the bot wrote. Only a module's or a built-in exception's name is published."""
        if missing := _MISSING_MODULE.search(detail):
            return cls(cause, detail, f"It raised ModuleNotFoundError for {missing[1]}{_at_line(detail)}")
        for name in reversed(_EXCEPTION.findall(detail)):
            found = getattr(builtins, name, None)
            if isinstance(found, type) and issubclass(found, BaseException):
                return cls(cause, detail, f"It raised {name}{_at_line(detail)}")
        return cls(cause, detail, f"It {'exited' if cause is Cause.EXIT else 'failed'}{_at_line(detail)}")

    @classmethod
    def of(cls, error: "Misconduct | Refusal") -> "Misconduct":
        """For what playing a bot raises. A Refusal is of its action."""
        return error if isinstance(error, Misconduct) else cls(Cause.ILLEGAL_ACTION, error.message)

    def at_start(self, when: str) -> "Misconduct":
        """The same, as a failure to start."""
        if self.cause is Cause.NO_START:
            return self
        return Misconduct(Cause.NO_START, f"{when}, {self}", self.public)

    def leave(self, seat: int) -> Leave:
        """The forfeit as the match's record has it, with the last line of a traceback."""
        cause = LeaveCause(self.cause) if self.cause.value in list(LeaveCause) else LeaveCause.BOT_FAULT
        return Leave(seat, cause, self.detail.strip().rpartition("\n")[2][:_MAX_NOTE_CHARS])


class NoBot(Misconduct):
    """The reference leads to no bot."""

    def __init__(self, detail: str) -> None:
        public = next((said for sign, said in _NO_BOT.items() if sign in detail), "Its class was not found")
        super().__init__(Cause.NO_START, detail, public + _at_line(detail))


def _at_line(detail: str) -> str:
    found = _LINE.search(detail)
    return f" at line {found[1]}" if found else ""
