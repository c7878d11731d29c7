"""Gives each bot a folder that holds a copy of its own files, and nothing else."""

import os
import shlex
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from arbiter.core.refusal import invalid_request
from arbiter.entrants.loading import split_reference
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.sandbox.bubblewrap import BOT_FOLDER, PROGRAM_PATH, Sandbox, shared_folder_of
from arbiter.entrants.sandbox.files import LINK, copy_files
from arbiter.entrants.unpacking import unpack
from arbiter.tournament.plan import Entrant, Kind
from arbiter.tournament.results import Cause


class _Files(NamedTuple):
    # The folder that the copy stands for, and those of its files and folders that are the bot's.
    base: Path
    paths: set[Path]
    # The entrant's source, as it reads within the copy.
    source: str


class Copy(NamedTuple):
    # The bot that is run in place of the original.
    entrant: Entrant
    # Of its files' names and contents.
    digest: str


@contextmanager
def private_copies(
    entrants: Sequence[Entrant],
    directory: Path,
    sandbox: Sandbox | None,
    secrets: Collection[Path],
    within: Path | None = None,
) -> Iterator[dict[int, Copy | Misconduct]]:
    """By number, for each user's bot. No copy holds any of `secrets`, or another bot's files.

    The entrants' paths start from `directory`. It refuses if the sandbox does not work, or cannot hide those.
    """
    directory = directory.resolve()
    files = {n: _files_of(each, directory) for n, each in enumerate(entrants) if each.kind is not Kind.HOUSE}
    everyones = {path for each in files.values() for path in each.paths}
    if sandbox:
        sandbox.check(directory, *secrets, *map(_real, everyones))
    with TemporaryDirectory(prefix="arbiter-bots-", dir=within) as temporary:
        private = {path.resolve() for path in (*secrets, Path(temporary))}
        copies: dict[int, Copy | Misconduct] = {}
        for number, own in files.items():
            entrant, folder = entrants[number], Path(temporary, str(number)).absolute()
            try:
                _check(own, directory, private | set(map(_real, everyones - own.paths)))
                if entrant.folder:
                    copies[number] = Copy(*unpack(entrant.name, own.base, folder))
                else:
                    copied = replace(entrant, source=own.source, folder=str(folder))
                    copies[number] = Copy(copied, _copy(own, folder))
            except Misconduct as misconduct:
                copies[number] = misconduct
        yield copies


def _files_of(entrant: Entrant, directory: Path) -> _Files:
    if entrant.folder:
        folder = _whole(entrant.folder, directory)
        return _Files(folder, {folder}, entrant.source)
    if entrant.kind is Kind.STDIO:
        return _named_files(shlex.split(entrant.source), directory)
    reference = split_reference(entrant.source)
    assert reference is not None
    if isinstance(reference.place, Path):
        file = _whole(reference.place, directory)
        which = reference.class_name and f":{reference.class_name}{reference.arguments}"
        return _Files(file.parent, {file}, file.name + which)
    # Looked for by name alone, since importing a module's package would run its code.
    top = reference.place.partition(".")[0]
    local = filter(os.path.lexists, (directory / top, directory / f"{top}.py"))
    return _Files(directory, set(local), entrant.source)


def _named_files(words: list[str], directory: Path) -> _Files:
    """Any word of a command may name a file, alone or as in `--weights=net.bin`."""
    if "/" not in words[0] and not shutil.which(words[0], path=PROGRAM_PATH):
        raise invalid_request(
            f"the sandbox has no program {words[0]!r} in {PROGRAM_PATH}; name it by its path"
        )
    names = [word.partition("=")[2] if word.startswith("-") else word for word in words]
    found = {
        index: _whole(name, directory)
        for index, name in enumerate(names)
        if name and (index or "/" in name) and os.path.lexists(directory / name)
    }
    own = {path for path in found.values() if not shared_folder_of(path) and path.parent != Path("/dev")}
    base = Path(os.path.commonpath([directory, *own]))
    for index, path in found.items():
        inside = BOT_FOLDER / path.relative_to(base) if path in own else path
        if BOT_FOLDER / names[index] != inside:
            words[index] = words[index].removesuffix(names[index]) + str(inside)
    return _Files(base, own, shlex.join(words))


def _whole(name: str | Path, directory: Path) -> Path:
    """Links are not followed."""
    return Path(os.path.normpath(directory / name))


def _real(path: Path) -> Path:
    """A link that is itself a bot's file is not followed."""
    return path.parent.resolve() / path.name


def _check(files: _Files, directory: Path, private: set[Path]) -> None:
    for path in files.paths:
        # The links above the directory are the organizer's own.
        for part in path.parents:
            if directory in part.parents and part.is_symlink():
                raise Misconduct(Cause.NO_START, f"{part} {LINK}", f"Its folder {LINK}")
        real = _real(path)
        if held := [other for other in private if other.is_relative_to(real)]:
            detail = f"giving it {path} would let it read {min(held)}"
            raise Misconduct(Cause.NO_START, detail, "Its folder holds files that are not its own")


def _copy(files: _Files, folder: Path) -> str:
    if files.base not in files.paths:
        folder.mkdir()
    digests = []
    for path in sorted(files.paths):
        if files.paths.isdisjoint(path.parents):
            target = folder / path.relative_to(files.base)
            target.parent.mkdir(parents=True, exist_ok=True)
            digests.append(copy_files(path, target))
    # Whatever our umask, since the bot may run as another user.
    for made, _, _ in os.walk(folder):
        Path(made).chmod(0o755)
    return " ".join(digests)
