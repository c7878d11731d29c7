"""What `--bot` may say: a house bot, a Python bot, a stdio bot, a gRPC command or a folder, named or not."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Final, NamedTuple

from arbiter.cli.options.bot_command import STDIO_PREFIX, read_command
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.entrants.loading import split_reference
from arbiter.entrants.submissions import Submission, find_submissions, fit_name, is_bot_folder
from arbiter.match.header import MAX_NAME_CHARS
from arbiter.tournament.plan import Entrant, Kind

# A name has no slash and, unless spaces set off its sign, no space: `./bot --depth=3` is all command.
_NAMED: Final = re.compile(r"([^=\s/]+)=(.*)|([^=]+?) += +(.*)", re.DOTALL)
_CALL: Final = re.compile(r"(:\w+|\.py)\s*\(")
_PREFIXES: Final = {Kind.COMMAND: "cmd:", Kind.STDIO: STDIO_PREFIX}


class _Bot(NamedTuple):
    # The name that it was given, if any.
    label: str
    kind: Kind
    source: str
    default_name: str
    folder: str = ""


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
    for bot in bots:
        default = bot.default_name
        # Only their folders tell v1/bot.py from v2/bot.py.
        if any(other.default_name == default and other.source != bot.source for other in bots):
            default = " ".join(bot.source.split())[-MAX_NAME_CHARS:]
        name = numbered(bot.label or default[:MAX_NAME_CHARS], entrants)
        entrants[name] = Entrant(name, bot.kind, bot.source, bot.folder)
    return tuple(entrants.values())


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
    return f"{entrant.folder}/" if entrant.folder else _PREFIXES.get(entrant.kind, "") + entrant.source


def _read(text: str, house_bots: Collection[str], directory: Path) -> list[_Bot]:
    is_path = _is_python(text, directory, must_exist=True) or _is_folder(text, directory)
    label, text = ("", text) if is_path else split_name(text)
    if text in house_bots or not _is_folder(text, directory):
        return [_Bot(label, *_classify(text, house_bots, directory))]
    if is_bot_folder(directory / text):
        return [_submitted(label or fit_name((directory / text).resolve().name), Path(text), directory)]
    if label:
        raise invalid_request(
            f"{text} has no bot.py and no executable run, so it is not one bot that can be named"
        )
    return _bots_in(Path(text), directory)


def _bots_in(folder: Path, directory: Path) -> list[_Bot]:
    found = find_submissions(directory / folder)
    if not found:
        raise invalid_request(f"{folder} holds no .py file, and no folder with a bot.py or an executable run")
    return [_submitted(name, folder / path.name, directory) for name, path in found]


def _submitted(name: str, path: Path, directory: Path) -> _Bot:
    entrant = Submission(name, path).entrant(directory)
    return _Bot(name, entrant.kind, entrant.source, "", entrant.folder)


def _is_folder(text: str, directory: Path) -> bool:
    # Unlike pathlib, os.path does not raise for a command that is too long to be a file's name.
    return bool(text) and os.path.isdir(directory / text)  # noqa: PTH112


def _is_python(text: str, directory: Path, must_exist: bool) -> bool:
    """`python bot.py` is a command, unless a file has that very name."""
    reference = split_reference(text)
    if reference is None:
        return False
    if not must_exist and " " not in str(reference.place):
        return True
    return isinstance(reference.place, Path) and (directory / reference.place).is_file()


def _classify(text: str, house_bots: Collection[str], directory: Path) -> tuple[Kind, str, str]:
    """Its kind, its source, and its name if it is given none."""
    if text in house_bots:
        return Kind.HOUSE, text, text
    forced = next((kind for kind, prefix in _PREFIXES.items() if text.startswith(prefix)), None)
    if not forced and (reference := split_reference(text)) and _is_python(text, directory, must_exist=False):
        name = Path(text.removesuffix(reference.arguments)).name + " ".join(reference.arguments.split())
        return Kind.PYTHON, text, name
    if not forced and len(text.split()) < 2 and "/" not in text:
        raise invalid_request(
            f"there is no bot {text!r}. Give a house bot ({', '.join(house_bots)}), file.py, "
            "file.py:Class(depth=3), module:Class, or a command such as 'stdio:node bot.js' or stdio:./bot"
        )
    line = read_command(text.removeprefix(_PREFIXES[forced] if forced else ""), directory)
    return (
        forced or Kind.COMMAND,
        line,
        " ".join(" ".join(Path(word).name for word in shlex.split(line)).split()),
    )
