"""Finds the bot within an entry, however that was packed, or says what its author must change."""

import os
import re
import shutil
from pathlib import Path
from typing import Final

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.sandbox.files import copy_files
from arbiter.entrants.sandbox.zips import unzip
from arbiter.tournament.plan import Entrant, Kind
from arbiter.tournament.results import Cause

# On Windows and macOS these are all one name.
_MAIN_FILES: Final = [stem + suffix for stem in ("bot", "Bot", "BOT") for suffix in (".py", ".PY", ".Py")]
_RUN: Final = "an executable named run"
_PYTHON, _ZIP = r".*\.py", r".*\.zip"
# For an entry with no main file: kinds of file by their names, those likeliest to be its bot first.
_ADVICE: Final = {
    r"run(\.(sh|bash|txt))?": f"its program has the wrong name; make it {_RUN}, with no extension",
    r".*\.(c|cc|cpp|go|rs|java|kt|cs|hs|zig|ts)": "it has source code but no program, and nothing is "
    f"compiled here; send a folder with {_RUN} that is the compiled bot, or a script that starts it",
    r".*\.([cm]?js|jar|class|rb|pl|php|lua|sh)": f"nothing starts its program; send a folder with {_RUN}, "
    "such as a script of the lines #!/bin/sh and exec node bot.js",
    _PYTHON: "it has several Python files, but no bot.py; give that name to the one with the bot",
    r".*\.ipynb": "it is a notebook; save the bot's code as a .py file",
    r".*\.py\.\w+": "its Python file has a second extension; end its name with .py",
    r".*\.(exe|bat|cmd|ps1)": f"its program is for Windows; send a folder with {_RUN} that is for Linux",
    _ZIP: "it holds several zips, or a zip within a zip; send the bot's files in one zip",
    r".*\.(rar|7z|tar|t?gz|bz2|xz|zst)": "it is an archive of a kind that is not opened; send a zip",
}
_NO_BOT: Final = f"it holds no bot; send a .py file, or a folder or a zip with a bot.py or {_RUN}"


def main_file(folder: Path) -> str | None:
    return next((name for name in (*_MAIN_FILES, "run") if _is_file(folder / name)), None)


def running(name: str, main: str, folder: Path) -> Entrant:
    kind, source = (Kind.STDIO, "./run") if main == "run" else (Kind.PYTHON, main)
    return Entrant(name, kind, source, str(folder))


def unpack(name: str, entry: Path, within: Path) -> tuple[Entrant, str]:
    """The bot as it runs from a copy in the new folder `within`, and the copy's digest. Or Misconduct."""
    copy = within / "copy" / entry.name
    copy.parent.mkdir(parents=True)
    copy.parent.chmod(0o755)
    digest = copy_files(entry, copy)
    top = copy if copy.is_dir() else copy.parent
    # A course's site may give each student a folder, with their zip in it.
    if not _mains(top) and (zips := _sole(top, _ZIP)):
        unzip(zips[0], within / "zip")
        top = within / "unzipped"
        digest = copy_files(within / "zip", top)
        for used in (copy.parent, within / "zip"):
            shutil.rmtree(used)
    match _mains(top) or _sole(top, _PYTHON):
        case [main] if main.name == "run" and not os.access(main, os.X_OK):
            problem = "its run is not executable; use chmod +x run, or send it in a zip"
        case [main]:
            return running(name, main.name, main.parent), digest
        case []:
            problem = _ADVICE.get(_likeliest(top)[0], _NO_BOT)
        case _:
            problem = "it holds several bots, each in a folder; send one"
    raise Misconduct.seen(Cause.NO_START, problem)


def _mains(top: Path) -> list[Path]:
    """The main files that are nearest the top."""
    mains = [folder / main for folder in {file.parent for file in _files(top)} if (main := main_file(folder))]
    least = min((len(main.parts) for main in mains), default=0)
    return [main for main in mains if len(main.parts) == least]


def _sole(top: Path, wanted: str) -> list[Path]:
    """The file that is likeliest to be the bot, if just one is, and it is of the wanted kind."""
    kind, files = _likeliest(top)
    return files if kind == wanted and len(files) == 1 else []


def _likeliest(top: Path) -> tuple[str, list[Path]]:
    files = _files(top)
    for kind in _ADVICE:
        if found := [file for file in files if re.fullmatch(kind, file.name, re.IGNORECASE)]:
            return kind, found
    return "", []


def _files(top: Path) -> list[Path]:
    """Less those of the libraries that it brings."""
    files = filter(Path.is_file, top.rglob("*"))
    return [file for file in files if "node_modules" not in file.relative_to(top).parts]


def _is_file(path: Path) -> bool:
    return os.path.lexists(path) and not os.path.isdir(path)  # noqa: PTH112
