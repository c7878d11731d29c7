"""What BOT may say: a house bot, a Python bot, a stdio bot, a gRPC command or a folder, named or not."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Final

from arbiter.core.refusal import Refusal, invalid_request
from arbiter.entrants.loading import split_reference
from arbiter.entrants.submissions import find_submissions, fit_name, submitted
from arbiter.entrants.unpacking import main_file
from arbiter.match.header import MAX_NAME_CHARS
from arbiter.tournament.plan import Entrant, Kind

# A name has no slash and, unless spaces set off its sign, no space: `./bot --depth=3` is all command.
_NAMED: Final = re.compile(r"([^=\s/]+)=(.*)|([^=]+?) += +(.*)", re.DOTALL)
_CALL: Final = re.compile(r"(:\w+|\.py)\s*\(")
_PREFIXES: Final = {Kind.COMMAND: "cmd:", Kind.STDIO: "stdio:"}
_FORMS: Final = {
    Kind.PYTHON: "file.py, file.py:Class(depth=3), module:Class",
    Kind.STDIO: "a command such as 'stdio:node bot.js' or stdio:./bot",
}


def read_bot(
    text: str, house_bots: Collection[str], directory: Path = Path(), kinds: Collection[Kind] = tuple(Kind)
) -> Entrant:
    """One bot that is not in a folder, under its usual name. It is a house bot, or of one of `kinds`."""
    if text in house_bots:
        return Entrant(text, Kind.HOUSE, text)
    kind = next((kind for kind, prefix in _PREFIXES.items() if text.startswith(prefix)), None)
    if not kind and (reference := split_reference(text)) and _is_python(text, directory, must_exist=False):
        name = Path(text.removesuffix(reference.arguments)).name + " ".join(reference.arguments.split())
        return Entrant(fit_name(name[:MAX_NAME_CHARS]), Kind.PYTHON, text)
    if not kind and (len(text.split()) > 1 or "/" in text):
        kind = Kind.COMMAND
    if not kind or kind not in kinds:
        forms = ", or ".join(form for kind, form in _FORMS.items() if kind in kinds)
        problem = f"{text!r} cannot run here" if kind else f"there is no bot {text!r}"
        raise invalid_request(f"{problem}. Give a house bot ({', '.join(house_bots)}), {forms}")
    line = _read_command(text.removeprefix(_PREFIXES[kind]), directory)
    name = " ".join(" ".join(Path(word).name for word in shlex.split(line)).split())
    return Entrant(fit_name(name[:MAX_NAME_CHARS]), kind, line)


def read_entrants(
    texts: Sequence[str], house_bots: Collection[str], directory: Path, folder: Path | None = None
) -> tuple[Entrant, ...]:
    """Those of `texts`, then those in `folder`. A name that comes up again gets a number, as in random#2."""
    bots, problems = [], []
    for text in map(str.strip, texts):
        try:
            bots += _read(text, house_bots, directory)
        except Refusal as refusal:
            problems.append(refusal.message)
    if problems:
        raise invalid_request("\n".join(problems))
    if folder:
        bots += _bots_in(folder, directory)
    entrants: dict[str, Entrant] = {}
    unnamed = [bot for label, bot in bots if not label]
    for label, bot in bots:
        # Only their folders tell v1/bot.py from v2/bot.py.
        if not label and any(other.name == bot.name and other.source != bot.source for other in unnamed):
            label = " ".join(bot.source.split())[-MAX_NAME_CHARS:]
        name = numbered(label or bot.name, entrants)
        entrants[name] = replace(bot, name=name)
    return tuple(entrants.values())


def read_entry(text: str, house_bots: Collection[str]) -> Entrant:
    """One bot that a ladder could take. Any file or folder is an entry, as it would be there."""
    if os.path.lexists(text) and text not in house_bots:
        return _entry(text, Path())
    return read_bot(text, house_bots, kinds=(Kind.PYTHON, Kind.STDIO))


def split_name(text: str) -> tuple[str, str]:
    """The name in NAME=BOT, which is empty if there is none, and the bot."""
    named = _NAMED.fullmatch(text)
    if named is None:
        return "", text
    name, bot = named[1] or named[3], named[2] or named[4] or ""
    is_among_arguments = _CALL.search(name) and name.count("(") > name.count(")")
    return ("", text) if is_among_arguments else (name, bot.strip())


def numbered(name: str, taken: Collection[str]) -> str:
    """The name, with the first number that makes it free if it is taken."""
    numbers = (f"{name[: MAX_NAME_CHARS - 4]}#{copy}" for copy in count(2))
    return next(each for each in chain([name], numbers) if each not in taken)


def write_entrant(entrant: Entrant) -> str:
    """The text that gives the same bot again."""
    if not entrant.folder:
        return _PREFIXES.get(entrant.kind, "") + entrant.source
    # With no name, a folder of several programs would be a folder of bots.
    return f"{re.sub(r'[^A-Za-z0-9]', '_', entrant.name)}={entrant.folder}/"


def _read(text: str, house_bots: Collection[str], directory: Path) -> list[tuple[str, Entrant]]:
    """Each bot, after the name that it was given, if any."""
    is_path = _is_python(text, directory, must_exist=True) or _is_packed(text, directory)
    label, text = ("", text) if is_path else split_name(text)
    if text in house_bots or not _is_packed(text, directory):
        return [(label, read_bot(text, house_bots, directory))]
    if label or main_file(directory / text) or (directory / text).is_file():
        entry = _entry(text, directory, label)
        return [(entry.name, entry)]
    return _bots_in(Path(text), directory)


def _entry(text: str, directory: Path, name: str = "") -> Entrant:
    path = (directory / text).resolve()
    return submitted(name or fit_name(path.name if path.is_dir() else path.stem), Path(text), directory)


def _bots_in(folder: Path, directory: Path) -> list[tuple[str, Entrant]]:
    found = find_submissions(folder, directory)
    if not found:
        raise invalid_request(f"{folder} holds no bot: no .py file, folder or zip")
    return [(bot.name, bot) for bot in found]


def _is_packed(text: str, directory: Path) -> bool:
    """Whether it is a folder or a zip."""
    path = directory / text
    # Unlike pathlib, os.path does not raise for a command that is too long to be a file's name.
    return bool(text) and (os.path.isdir(path) or (path.suffix.lower() == ".zip" and os.path.isfile(path)))  # noqa: PTH112, PTH113


def _is_python(text: str, directory: Path, must_exist: bool) -> bool:
    """`python bot.py` is a command, unless a file has that very name."""
    reference = split_reference(text)
    if reference is None:
        return False
    if not must_exist and " " not in str(reference.place):
        return True
    return isinstance(reference.place, Path) and (directory / reference.place).is_file()


def _read_command(text: str, directory: Path) -> str:
    """The line for `shlex.split`, once it is known to name a program that can be run from `directory`."""
    line = text.strip()
    # `./engine 2` may be one file's name. Unlike Path.is_file, this takes a name that is too long for one.
    if re.search(r"""[\s'"\\]""", line) and os.path.isfile(directory / line):  # noqa: PTH113
        line = shlex.quote(line if "/" in line else f"./{line}")
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise invalid_request(f"cannot read the command {line!r}: {error}") from None
    if not words:
        raise invalid_request("a bot's command is empty; give one such as 'stdio:node bot.js' or stdio:./bot")
    if not shutil.which(str(directory.absolute() / words[0]) if "/" in words[0] else words[0]):
        is_here = "/" not in words[0] and os.path.isfile(directory / words[0])  # noqa: PTH113
        advice = f"; for the file in this folder, write ./{words[0]}" if is_here else ""
        raise invalid_request(
            f"cannot run the bot {line!r}: {words[0]} is missing or is not executable{advice}"
        )
    return line
