"""Finds a user's Python bot from `file.py`, `file.py:Class` or `module:Class`. Loading runs its code.

A class may be followed by literal arguments, as in `file.py:Class(depth=3)`.
"""

import ast
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from types import ModuleType
from typing import Any, Final, NamedTuple

from arbiter.core.game import AnyBot
from arbiter.entrants.misconduct import NoBot
from arbiter.tournament.plan import Entrant, Kind

MAX_SOURCE_BYTES: Final = 4 << 20
MAX_ARGUMENT_CHARS: Final = 4000
_MAX_TRACE_CHARS: Final = 4000
_NAME: Final = r"[^\W\d]\w*"
_CLASS: Final = rf":({_NAME})\s*(\(.*)?"
_FILE: Final = re.compile(rf"(.+?\.(?i:py))(?:{_CLASS})?", re.DOTALL)
_MODULE: Final = re.compile(rf"({_NAME}(?:\.{_NAME})*){_CLASS}", re.DOTALL)


class Reference(NamedTuple):
    # A file, or a module's name.
    place: Path | str
    # Each of these may be empty. The arguments are in their parentheses.
    class_name: str
    arguments: str


def split_reference(text: str) -> Reference | None:
    """None if it is not a Python bot's reference."""
    as_file, as_module = _FILE.fullmatch(text), _MODULE.fullmatch(text)
    if as_file and not (as_module and as_module.end(1) < as_file.end(1)):
        return Reference(Path(as_file[1]), as_file[2] or "", as_file[3] or "")
    return Reference(as_module[1], as_module[2], as_module[3] or "") if as_module else None


def code_of(entrant: Entrant, directory: Path) -> bytes | None:
    """A Python bot's file, if it has one that can be read. Loading says why it has not."""
    reference = split_reference(entrant.source) if entrant.kind is Kind.PYTHON else None
    if reference and isinstance(reference.place, Path):
        with suppress(NoBot, OSError):
            return _read_source(directory / entrant.folder / reference.place)
    return None


def _read_source(path: Path) -> bytes:
    if not path.is_file():
        raise NoBot(f"there is no bot file {path}")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise NoBot(f"{path} is over {MAX_SOURCE_BYTES >> 20} MiB; keep its data in another file")
    return path.read_bytes()


def load_bot(text: str, source: bytes | None = None) -> Callable[[], AnyBot]:
    """A function that makes a new instance of the bot. `source` stands in for the file's contents.

    A reference that leads to no bot raises NoBot. Whatever the bot's own code raises is passed on, except
    that `sys.exit` becomes a RuntimeError.
    """
    reference = split_reference(text)
    if reference is None:
        raise NoBot(f"{text!r} is not of the form file.py, file.py:Class or module:Class")
    place, name = reference.place, reference.class_name
    args, keywords = _read_arguments(reference)
    # A bot that parses its command line must not see the arbiter's.
    sys.argv = [text]
    try:
        module = _run_file(place, source) if isinstance(place, Path) else _import(place)
    except SystemExit as ending:
        error = RuntimeError(f"{place} called sys.exit({ending.code!r:.200}) while it was being imported")
        raise error.with_traceback(ending.__traceback__) from None
    bot: Any = getattr(module, name, None) if name else _only_bot(module, place)
    if not _is_bot(bot):
        raise NoBot(f"{place} has no class {name} with an act(self, view) method")
    try:
        inspect.signature(bot).bind(*args, **keywords)
    except TypeError as error:
        given = reference.arguments or "no arguments"
        advice = "" if reference.arguments else f"; give them as in {place}:{bot.__name__}(depth=3)"
        raise NoBot(f"{bot.__name__} cannot be made with {given}: {error}{advice}") from None
    except ValueError:
        pass  # A compiled class may have no signature.
    # An instance may change a list that it is given, so each gets its own.
    return (lambda: bot(*deepcopy(args), **deepcopy(keywords))) if args or keywords else bot


def traceback_of(error: BaseException) -> str:
    """The end of its traceback, from the first frame that is the bot's own."""
    frames = error.__traceback__
    while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith(
        ("arbiter.", "arbiter_client.")
    ):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))[-_MAX_TRACE_CHARS:].rstrip()


def _read_arguments(reference: Reference) -> tuple[list[Any], dict[str, Any]]:
    """Nothing in them is run."""
    if len(reference.arguments) > MAX_ARGUMENT_CHARS:
        raise NoBot(
            f"the arguments of {reference.class_name} are over {MAX_ARGUMENT_CHARS:,} characters",
        )
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        match ast.parse(f"bot{reference.arguments or '()'}", mode="eval").body:
            case ast.Call(ast.Name(), args, keywords):
                named = {each.arg: ast.literal_eval(each.value) for each in keywords if each.arg}
                if len(named) == len(keywords):
                    return [ast.literal_eval(each) for each in args], named
    raise NoBot(
        f"cannot read the arguments of {reference.class_name}{reference.arguments}: each must be a Python "
        "literal, given once, as in (depth=3, style='bold')",
    )


def _is_bot(candidate: object) -> bool:
    return isinstance(candidate, type) and callable(getattr(candidate, "act", None))


def _run_file(path: Path, source: bytes | None) -> ModuleType:
    whole = path.absolute()
    try:
        code = compile(_read_source(path) if source is None else source, whole, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise NoBot(f"{path} is not valid Python: {error}") from None
    except (RecursionError, MemoryError):
        raise NoBot(f"{path} is too large or too deeply nested for Python to compile") from None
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
            raise NoBot(f"there is no module {name}, installed or in {Path.cwd()}") from None
        raise


def _only_bot(module: ModuleType, place: Path | str) -> type:
    bots = {bot for bot in vars(module).values() if _is_bot(bot) and bot.__module__ == module.__name__}
    leaves: list[type] = [bot for bot in bots if not any(bot in other.__mro__[1:] for other in bots)]
    if not leaves:
        raise NoBot(f"{place} defines no class with an act(self, view) method")
    if len(leaves) > 1:
        names = sorted(bot.__name__ for bot in leaves)
        raise NoBot(f"{place} defines {' and '.join(names)}; name one, as in {place}:{names[0]}")
    return leaves[0]
