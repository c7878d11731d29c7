"""Finds a user's Python bot from `file.py`, `file.py:Class` or `module:Class`. Loading runs its code."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Final

from arbiter.core.game import AnyBot
from arbiter.core.refusal import General, Refusal

MAX_SOURCE_BYTES: Final = 4 << 20
_FILE: Final = re.compile(r"(.+\.py)(?::([^\W\d]\w*))?", re.DOTALL)
_MODULE: Final = re.compile(r"([^\W\d]\w*(?:\.[^\W\d]\w*)*):([^\W\d]\w*)")


def split_reference(reference: str) -> tuple[Path | str, str] | None:
    """The file or module, and the class's name or "". None if it is not a Python bot's reference."""
    if found := _FILE.fullmatch(reference):
        return Path(found[1]), found[2] or ""
    if found := _MODULE.fullmatch(reference):
        return found[1], found[2]
    return None


def read_source(path: Path) -> bytes:
    if not path.is_file():
        raise _unloadable(f"there is no bot file {path}")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise _unloadable(f"{path} is over {MAX_SOURCE_BYTES >> 20} MiB; keep its data in another file")
    return path.read_bytes()


def load_bot(reference: str, source: bytes | None = None) -> Callable[[], AnyBot]:
    """The bot's class. `source` stands in for the file's contents.

    A reference that leads to no bot is a Refusal. Whatever the bot's own code raises is passed on.
    """
    parts = split_reference(reference)
    if parts is None:
        raise _unloadable(f"{reference!r} is not of the form file.py, file.py:Class or module:Class")
    place, name = parts
    module = _run_file(place, source) if isinstance(place, Path) else _import(place)
    bot = getattr(module, name, None) if name else _only_bot(module, place)
    if not _is_bot(bot):
        raise _unloadable(f"{place} has no class {name} with an act(self, view) method")
    assert isinstance(bot, type)
    try:
        inspect.signature(bot).bind()
    except TypeError as error:
        raise _unloadable(f"{bot.__name__} must be made with no arguments: {error}") from None
    except ValueError:
        pass  # A compiled class may have no signature.
    return bot


def _unloadable(message: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, message)


def _is_bot(candidate: object) -> bool:
    return isinstance(candidate, type) and callable(getattr(candidate, "act", None))


def _run_file(path: Path, source: bytes | None) -> ModuleType:
    whole = path.absolute()
    try:
        code = compile(read_source(path) if source is None else source, whole, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise _unloadable(f"{path} is not valid Python: {error}") from None
    # A bot in random.py must not take the place of the standard module.
    taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    module = ModuleType(f"_bot_{path.stem}" if taken else path.stem)
    module.__file__ = str(whole)
    sys.modules[module.__name__] = module
    sys.path.insert(len(sys.path) if taken else 0, str(whole.parent))
    exec(code, vars(module))
    return module


def _import(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise _unloadable(f"there is no module {name}, installed or in {Path.cwd()}") from None
        raise


def _only_bot(module: ModuleType, place: Path | str) -> type:
    bots = {bot for bot in vars(module).values() if _is_bot(bot) and bot.__module__ == module.__name__}
    leaves: list[type] = [bot for bot in bots if not any(bot in other.__mro__[1:] for other in bots)]
    if not leaves:
        raise _unloadable(f"{place} defines no class with an act(self, view) method")
    if len(leaves) > 1:
        names = sorted(bot.__name__ for bot in leaves)
        raise _unloadable(f"{place} defines {' and '.join(names)}; name one, as in {place}:{names[0]}")
    return leaves[0]
