"""What `--bot` may say: a house bot, a Python bot or a command, with or without a name of its own."""

import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Final

from arbiter.bots.loading import split_reference
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import MAX_NAME_CHARS
from arbiter.tournament.plan import Entrant, Kind

# A name has no slash and, unless spaces set off its sign, no space: `./bot --depth=3` is all command.
_NAMED: Final = re.compile(r"([^=\s/]+)=(.*)|([^=]+?) += +(.*)", re.DOTALL)
_COMMAND_PREFIX: Final = "cmd:"


def read_entrants(texts: Sequence[str], house_bots: Collection[str], directory: Path) -> tuple[Entrant, ...]:
    """A name that comes up again gets a number, as in random#2."""
    bots = []
    for text in map(str.strip, texts):
        label, text = ("", text) if _is_python(text, directory, must_exist=True) else split_name(text)
        bots.append((label, *_classify(text, house_bots, directory)))
    entrants: dict[str, Entrant] = {}
    for label, kind, source, default in bots:
        # Only their folders tell v1/bot.py from v2/bot.py.
        if any(short == default and other != source for _, _, other, short in bots):
            default = " ".join(source.split())[-MAX_NAME_CHARS:]
        name = numbered(label or default[:MAX_NAME_CHARS], entrants)
        entrants[name] = Entrant(name, kind, source)
    return tuple(entrants.values())


def split_name(text: str) -> tuple[str, str]:
    """The name in NAME=BOT, which is empty if there is none, and the bot."""
    named = _NAMED.fullmatch(text)
    return (named[1] or named[3], (named[2] or named[4] or "").strip()) if named else ("", text)


def numbered(name: str, taken: Collection[str]) -> str:
    """The name, with the first number that makes it free if it is taken."""
    numbers = (f"{name[: MAX_NAME_CHARS - 4]}#{copy}" for copy in count(2))
    return next(each for each in chain([name], numbers) if each not in taken)


def write_entrant(entrant: Entrant) -> str:
    """The text that gives the same bot again."""
    return _COMMAND_PREFIX + entrant.source if entrant.kind is Kind.COMMAND else entrant.source


def _is_python(text: str, directory: Path, must_exist: bool) -> bool:
    parts = split_reference(text)
    if parts is None:
        return False
    return not must_exist or (isinstance(parts[0], Path) and (directory / parts[0]).is_file())


def _classify(text: str, house_bots: Collection[str], directory: Path) -> tuple[Kind, str, str]:
    """Its kind, its source, and its name if it is given none."""
    if text in house_bots:
        return Kind.HOUSE, text, text
    forced = text.startswith(_COMMAND_PREFIX)
    # `python bot.py` is a command, unless a file has that very name.
    if not forced and _is_python(text, directory, must_exist=" " in text):
        return Kind.PYTHON, text, Path(text).name
    line = text.removeprefix(_COMMAND_PREFIX).strip()
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise _refusal(f"cannot read the command {line!r}: {error}") from None
    if not words or (not forced and len(words) == 1 and "/" not in line):
        raise _refusal(
            f"there is no bot {text!r}. Give a house bot ({', '.join(house_bots)}), file.py, module:Class, "
            "or a command such as 'node bot.js' or ./bot"
        )
    if not shutil.which(str(directory.absolute() / words[0]) if "/" in words[0] else words[0]):
        raise _refusal(f"cannot run the bot {line!r}: {words[0]} is missing or is not executable")
    return Kind.COMMAND, line, " ".join(" ".join(Path(word).name for word in words).split())


def _refusal(message: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, message)
