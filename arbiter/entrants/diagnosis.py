"""What a site may say of a bot's failure.

A bot's process can write anything, so its text is only searched for signs, and the sentences are ours.
"""

import builtins
import re
from typing import Final

# The first that is found counts.
_SIGNS: Final = {
    # From loading.py.
    r"is not valid Python": "It is not valid Python (SyntaxError){at}",
    r"defines no class": "It defines no class with an act(self, view) method. If it reads lines of JSON, "
    "send it as an executable named run, in a folder",
    r"; name one, as in": "It defines more than one class with an act(self, view) method; keep one",
    r"cannot be made with": "Its class cannot be made with no arguments; give each a default",
    r"keep its data in|too deeply nested for": "Its Python file is too large; keep its data in another file",
    # From the system, and from the runtimes of Python, Java, Node, Go, C++ and Rust.
    r"MemoryError|[Oo]ut of memory|[Cc]an(no|')t allocate memory|insufficient memory|bad_alloc"
    r"|Could not reserve enough space|memory allocation of \d+ bytes failed": "It ran out of memory{at}",
    r"(?i:read-only file system)": "It wrote to a read-only place{at}; "
    "write files in /tmp, and logs to standard error",
    r"(?i:no space left on device)": "It filled /tmp{at}",
    r"(?i:network is unreachable)|failure in name resolution": "It used the network{at}, and has none",
    r"start new thread|BlockingIOError: \[Errno 11\]": "It started too many processes or threads{at}",
    r"cannot run .*: Exec format error": "Its program has no #! line, or was built for another system; "
    "begin a script with a line such as #!/bin/sh",
    r"cannot run .*: No such file": "The interpreter in its #! line is not installed",
    r"cannot run .*: Permission denied|^\S+: (line )?\d+: .*: Permission denied": "It ran a file that is not "
    "executable; use chmod +x",
    r": (command )?not found$|^\S*env: .*No such file": "It ran a program that is not there",
    r"error while loading shared|version `GLIBC": "It needs a library that is missing; link it statically",
    r"UnsupportedClassVersionError": "It was compiled for a newer Java than the one installed",
    r"Could not find or load main class|Unable to access jarfile": "Java did not find its class or its jar",
    r"Cannot find (module|package)": "Node did not find one of its modules; include it among its files",
    r"FileNotFoundError": "It raised FileNotFoundError{at}; keep the files that it reads in its folder",
}
# These read Python's own tracebacks.
_EXCEPTION: Final = re.compile(r"^(\w+)(?::|$)", re.MULTILINE)
_MISSING_MODULE: Final = re.compile(r"No module named '([\w.]{1,64})'")
_LINE: Final = re.compile(r"(\S{0,80}), line ([0-9]{1,9})\b")
MAX_SEARCHED: Final = 8192


def diagnose(text: str, otherwise: str = "") -> str:
    """A sentence with no full stop. Of `text` it has at most a line number and the name of a module."""
    text = text[-MAX_SEARCHED:]
    frames = _LINE.findall(text)
    # The first frame is in the bot's main file, and the last in that file is nearest to the error.
    at = f" at line {dict(frames)[frames[0][0]]}" if frames else ""
    if missing := _MISSING_MODULE.search(text):
        advice = "Send the module in a folder with bot.py, or ask the organizer to install it"
        return f"It raised ModuleNotFoundError for {missing[1]}{at}. {advice}"
    for sign, sentence in _SIGNS.items():
        if re.search(sign, text, re.MULTILINE):
            return sentence.format(at=at)
    for name in reversed(_EXCEPTION.findall(text)):
        found = getattr(builtins, name, None)
        if isinstance(found, type) and issubclass(found, BaseException):
            return f"It raised {name}{at}"
    return otherwise and otherwise + at
