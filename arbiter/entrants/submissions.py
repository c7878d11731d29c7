"""Finds the bots in a folder, as a class or a club would hand them in."""

import logging
import os
from hashlib import sha256
from pathlib import Path
from typing import Final

from arbiter.core.refusal import invalid_request
from arbiter.entrants.sandbox.files import is_hidden
from arbiter.match.header import MAX_NAME_CHARS
from arbiter.tournament.plan import MAX_ENTRANTS, Entrant, Kind

_log: Final = logging.getLogger(__name__)
# On Windows and macOS these are all one name.
_MAIN_FILES: Final = [stem + suffix for stem in ("bot", "Bot", "BOT") for suffix in (".py", ".PY", ".Py")]


def submitted(name: str, path: Path, directory: Path) -> Entrant:
    """The bot in a Python file or a bot's folder, whose path starts from `directory`."""
    if not os.path.isdir(directory / path):  # noqa: PTH112
        return Entrant(name, Kind.PYTHON, str(path))
    if main := _main_file(directory / path):
        return Entrant(name, Kind.PYTHON, main, str(path))
    return Entrant(name, Kind.STDIO, "./run", str(path))


def is_bot_folder(path: Path) -> bool:
    run = path / "run"
    return bool(_main_file(path)) or (os.access(run, os.X_OK) and run.is_file())


def _main_file(folder: Path) -> str | None:
    return next((name for name in _MAIN_FILES if os.path.lexists(folder / name)), None)


def find_submissions(within: Path, directory: Path = Path()) -> list[Entrant]:
    """Each is named by its stem or its folder. Beside `ann.py`, the folder `ann` is named `ann/`."""
    folder = directory / within
    paths = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    found: dict[str, Path] = {}
    # Backwards, so that ann.py keeps its name beside ann.PY.
    for path in reversed(paths):
        # Unlike pathlib, os.path does not raise for a link to what may not be read.
        if path.suffix.lower() == ".py" and not os.path.isdir(path):  # noqa: PTH112
            found[path.name if path.stem in found else path.stem] = path
    for path in paths:
        if is_bot_folder(path):
            found[f"{path.name}/" if path.name in found else path.name] = path
        elif os.path.lexists(path / "run"):
            _log.warning("Notice: %r is left out: it is not executable.", f"{path}/run")
        elif any(path.glob("*.py")):
            _log.warning("Notice: %r is left out: it has Python files, but no bot.py.", str(path))
    if len(found) >= MAX_ENTRANTS:
        raise invalid_request(f"{folder} holds {len(found):,} bots; the limit is {MAX_ENTRANTS - 1}")
    return [submitted(fit_name(name), within / found[name].name, directory) for name in sorted(found)]


def fit_name(name: str) -> str:
    """A file's name may be too long, blank or unprintable for a bot. A digest keeps the mended ones apart."""
    if name.strip() and name.isprintable() and len(name) <= MAX_NAME_CHARS:
        return name
    printable = "".join(each if each.isprintable() else "_" for each in name.strip())
    return f"{printable[: MAX_NAME_CHARS - 9]}~{sha256(os.fsencode(name)).hexdigest()[:8]}"
