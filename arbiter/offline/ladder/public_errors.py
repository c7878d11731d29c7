"""What the site says of a bot's error.

The error's own text may hold a traceback, lines of source, local paths, or whatever else the bot put there.
So none of it is passed on but a line's number and the name of a module or of a built-in exception.
"""

import builtins
import re
from typing import Final

_EXCEPTION: Final = re.compile(r"^(\w+)(?::|$)", re.MULTILINE)
_MISSING_MODULE: Final = re.compile(r"No module named '([\w.]{1,64})'")
# By a phrase of the arbiter's own message.
_PROBLEMS: Final = {
    "is not valid Python": "It is not valid Python (SyntaxError)",
    "defines no class": "It defines no class with an act(self, view) method",
    "; name one": "It defines more than one class with an act(self, view) method",
    "cannot be made with": "Its class cannot be made without arguments",
    "keep its data in another file": "Its Python file is too large",
    "did not read its first prompt": "It did not read its first prompt in time",
    "sandbox's cap": "It passed a cap of the sandbox",
    "sandbox's scratch folder": "It filled the sandbox's scratch folder",
    "gave no answer": "It took too long to load",
    "process ended": "Its process ended",
}


def public_error(error: str) -> str:
    return _problem(error) + _line(error) + "."


def _problem(error: str) -> str:
    if missing := _MISSING_MODULE.search(error):
        return f"It raised ModuleNotFoundError for {missing[1]}"
    for name in reversed(_EXCEPTION.findall(error)):
        found = getattr(builtins, name, None)
        if isinstance(found, type) and issubclass(found, BaseException):
            return f"It raised {name}"
    return next((problem for phrase, problem in _PROBLEMS.items() if phrase in error), "It failed")


def _line(error: str) -> str:
    """The first frame of a traceback is in the bot's main file."""
    found = re.search(r", line ([0-9]{1,9})\b", error)
    return f" at line {found[1]}" if found else ""
