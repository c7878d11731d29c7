"""What a bot that runs where it lies is made of, so that a change to it is noticed. None of it is run.

It starts from the bot's file, module or command, and follows imports and the names of files.
"""

import ast
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import islice
from pathlib import Path
from typing import Final

from arbiter.entrants.loading import MAX_SOURCE_BYTES, split_reference
from arbiter.entrants.program import Program
from arbiter.entrants.sandbox.bubblewrap import shared_folder_of
from arbiter.entrants.sandbox.files import MAX_BOT_FILES
from arbiter.tournament.plan import Kind

# A larger file is known by its size and time.
MAX_HASHED_BYTES: Final = 256 << 20
_CODE: Final = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".sh", ".java", ".go", ".c"),
    *(".so", ".dll", ".wasm", ".jar", ".class"),
)
_PATH: Final = re.compile(r"[\w-]*[./][\w./-]{0,200}\w")
# Unlike pathlib's, these do not raise for a word that is too long to be a path.
_is_dir, _is_file = os.path.isdir, os.path.isfile


@dataclass
class Fingerprint:
    """Digests by path. It is stored as JSON, so a field keeps its name."""

    # A private copy, which cannot change, has one digest under the path "".
    code: dict[str, str]
    # The other files that the code names. Some may turn out to be what the bot writes.
    data: dict[str, str] = field(default_factory=dict)


def fingerprint_of(program: Program) -> Fingerprint:
    home, found = Path(program.home), Fingerprint({})
    # The run holds a Python bot's own file in memory.
    seen = set(roots := _roots(program, home))
    held = roots[:1] if program.code is not None else []
    waiting, tried = list(roots), set[str]()
    while waiting:
        file = waiting.pop()
        is_code = _is_code(file) or (file in roots[:1] and os.access(file, os.X_OK))
        if file not in held:
            path = os.path.relpath(file, program.directory)
            (found.code if is_code else found.data)[path] = _digest(file)
        names = _names_in(file) if is_code and len(seen) < MAX_BOT_FILES else ()
        # Many files name the same folder, which is walked only once.
        places = {str(folder / name) for name in names for folder in (file.parent, home)} - tried
        tried |= places
        for named in _files(sorted(places), home):
            if named not in seen and len(seen) < MAX_BOT_FILES:
                seen.add(named)
                waiting.append(named)
    return found


def changed(digests: dict[str, str], directory: Path) -> list[str]:
    return [path for path, digest in digests.items() if path and _digest(directory / path) != digest]


def _roots(program: Program, home: Path) -> list[Path]:
    """The first is what is started."""
    source = program.entrant.source
    if reference := split_reference(source) if program.entrant.kind is Kind.PYTHON else None:
        if isinstance(reference.place, Path):
            return [_whole(home / reference.place)]
        top = reference.place.partition(".")[0]
        return list(_files([top], home)) or list(_files(_installed(top), home))
    words = [word.rpartition("=")[2] for word in shlex.split(source)]
    words[0] = words[0] if "/" in words[0] else shutil.which(words[0]) or ""
    # A folder that is named from the root is likelier to be /tmp than the bot's.
    files = list(_files([word for word in words if word and not (word[0] == "/" and _is_dir(word))], home))
    own = [file for file in files if not shared_folder_of(file)]
    # An interpreter may be upgraded without making it another bot.
    return own if any(map(_is_code, own)) else files


def _installed(module: str) -> list[str]:
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(module):
            return list(spec.submodule_search_locations or filter(None, [spec.origin]))
    return []


def _names_in(file: Path) -> set[str]:
    """All that may be a module's or a file's name."""
    with suppress(OSError, ValueError, SyntaxError, RecursionError, MemoryError):
        if file.is_file() and file.stat().st_size <= MAX_SOURCE_BYTES:
            source = file.read_bytes()
            if file.suffix.lower() == ".py":
                return set(_names_in_python(source))
            # In a script, the slash may follow a variable.
            return {path.lstrip("/") for path in _PATH.findall(source.decode())}
    return set()


def _names_in_python(source: bytes) -> Iterator[str]:
    imports_by_name = re.search(rb"import_module|__import__|sys\.path", source)
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    for node in ast.walk(tree):
        match node:
            case ast.Import(names) | ast.ImportFrom(None, names):
                yield from (each.name.partition(".")[0] for each in names)
            case ast.ImportFrom(str(module)):
                yield module.partition(".")[0]
            case ast.Constant(str(text)) if _PATH.fullmatch(text) or (
                imports_by_name and text.isidentifier()
            ):
                yield text.lstrip("/")


def _files(names: Iterable[str], home: Path) -> Iterator[Path]:
    """A name may lack its suffix, and a folder stands for the code in it."""
    for path in [_whole(home / name) for name in names]:
        if _is_dir(path):
            yield from filter(_is_code, islice(_within(path), 10 * MAX_BOT_FILES))
        for suffix in ("", EXTENSION_SUFFIXES[0], *_CODE):
            if _is_file(f"{path}{suffix}"):
                yield Path(f"{path}{suffix}")


def _within(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files))


def _whole(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _is_code(file: Path) -> bool:
    return file.suffix.lower() in _CODE if file.suffix else os.access(file, os.X_OK)


def _digest(file: Path) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError):
        status = file.stat()
        if status.st_size > MAX_HASHED_BYTES or not file.is_file():
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        return _hash(file, status.st_ino, status.st_size, status.st_ctime_ns)
    return ""


@lru_cache(10 * MAX_BOT_FILES)
def _hash(file: Path, *status: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
