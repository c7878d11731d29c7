"""Finds the entries in a folder, as a class or a club would hand them in."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Final

from arbiter.core.refusal import Refusal, invalid_request
from arbiter.entrants.sandbox.files import is_litter
from arbiter.entrants.unpacking import main_file, running
from arbiter.match.header import MAX_NAME_CHARS, check_name
from arbiter.tournament.plan import MAX_ENTRANTS, Entrant, Kind

# What an organizer keeps beside the entries. `ann.py.txt` is an entry that Notepad saved.
_PAPERWORK: Final = re.compile(
    r"readme|licen[cs]e|makefile|node_modules"
    r"|.*(?<!\.py)\.(md|rst|txt|log|[ct]sv|xlsx?|ods|toml|json|ya?ml|ini|cfg|html?|png|jpe?g|svg|db)",
    re.IGNORECASE | re.DOTALL,
)
# A ladder's state and site, and a tournament's output.
_OUR_FILES: Final = ("ladder.db", "cross-table.html", "tournament.db")


def submitted(name: str, path: Path, directory: Path) -> Entrant:
    """The entry at a path from `directory`. Only its private copy shows for certain what it is."""
    if _is_python_file(directory / path):
        return Entrant(name, Kind.PYTHON, str(path), entry=True)
    return replace(running(name, main_file(directory / path) or "bot.py", path), entry=True)


def find_submissions(within: Path, directory: Path = Path(), ours: Collection[Path] = ()) -> list[Entrant]:
    """All that looks like an entry, named by its stem. Beside `ann.py` they are `ann/` and `ann.zip`.

    `ours` are the folders that this run writes, which may be among the entries.
    """
    folder = directory / within
    paths = [path for path in sorted(folder.iterdir(), reverse=True) if _is_entry(path, ours)]
    found: dict[str, Path] = {}
    for path in sorted(paths, key=_claim_to_name):
        is_folder = os.path.isdir(path)  # noqa: PTH112
        stem = path.name if is_folder else re.sub(r"(?i)\.(tar|py)$", "", path.stem)
        choices = (path.stem if _is_python_file(path) else stem, path.name + "/" * is_folder, f"{path.name}/")
        found[next(name for name in choices if name not in found)] = path
    if len(found) >= MAX_ENTRANTS:
        raise invalid_request(f"{folder} holds {len(found):,} bots; the limit is {MAX_ENTRANTS - 1}")
    return [submitted(fit_name(name), within / found[name].name, directory) for name in sorted(found)]


def fit_name(name: str) -> str:
    """A file's name may be no name for a bot. A digest keeps the mended ones apart."""
    if name.strip() and _is_name(name):
        return name
    mended = "".join(each if _is_name(each) else "_" for each in name.strip())
    return f"{mended[: MAX_NAME_CHARS - 9]}~{sha256(os.fsencode(name)).hexdigest()[:8]}"


def _is_name(text: str) -> bool:
    with suppress(Refusal):
        return bool(check_name(text))
    return False


def _is_entry(path: Path, ours: Collection[Path]) -> bool:
    if is_litter(path.name, lambda other: os.path.lexists(path.parent / other)):
        return False
    is_ours = any(os.path.lexists(path / name) for name in _OUR_FILES)
    is_ours |= any(each.resolve().is_relative_to(os.path.realpath(path)) for each in ours)
    return bool(main_file(path)) or not (is_ours or _PAPERWORK.fullmatch(path.name))


def _is_python_file(path: Path) -> bool:
    # Unlike pathlib, os.path does not raise for a link to what may not be read.
    return path.suffix.lower() == ".py" and not os.path.isdir(path)  # noqa: PTH112


def _claim_to_name(path: Path) -> tuple[bool, ...]:
    """Of those with one stem, the likeliest to play has it."""
    return not _is_python_file(path), not main_file(path), path.suffix.lower() != ".zip"
