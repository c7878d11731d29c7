"""Copies a stranger's files, which may be of any size or kind, and may change while they are read."""

import errno
import os
import re
import stat
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Final

from arbiter.entrants.misconduct import Misconduct
from arbiter.tournament.results import Cause

MAX_BOT_BYTES: Final = 256 << 20
MAX_BOT_FILES: Final = 2000
MAX_DEPTH: Final = 20
MAX_PATH_BYTES: Final = 1000
LINK: Final = "is a symbolic link; put the file itself there"
_LITTER: Final = re.compile(
    r"\..*|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini|.*:Zone\.Identifier|.*~|~\$.*|#.*#|Icon\r",
    re.IGNORECASE | re.DOTALL,
)
_ENVIRONMENT_MARKS: Final = ("pyvenv.cfg", "conda-meta/history")
_ENVIRONMENT_PARTS: Final = {"pyvenv.cfg", "bin", "scripts", "lib", "lib64", "include", "share"}


def is_litter(name: str, exists: Callable[[str], bool]) -> bool:
    """Whether it is a tool's or a system's, as a virtual environment is. `exists` looks beside it."""
    if _LITTER.fullmatch(name) or (name.lower() in _ENVIRONMENT_PARTS and exists("pyvenv.cfg")):
        return True
    return any(exists(f"{name}/{mark}") for mark in _ENVIRONMENT_MARKS) and not exists(f"{name}/bot.py")


def copy_files(source: Path, target: Path) -> str:
    """Copies a file or a folder to `target`, which is new, and returns a digest of the copy's content.

    What cannot be copied is Misconduct. An OSError is the target's fault.
    """
    copier = _Copier(Allowance(Path(source.name)))
    copier.copy(str(source), None, Path(source.name), target)
    return copier.digest.hexdigest()


def unfit(shown: Path, problem: str) -> Misconduct:
    """`shown` starts at the entry. A site is not told the names within that."""
    subject = "One of its files" if shown.parts[1:] else "It"
    return Misconduct(Cause.NO_START, f"{str(shown)!r} {problem}", f"{subject} {problem}")


class Allowance:
    """What is left of the limits on one entry."""

    def __init__(self, entry: Path) -> None:
        self.files = MAX_BOT_FILES
        self._bytes = MAX_BOT_BYTES
        self._entry = entry

    def spend(self, files: int = 0, size: int = 0) -> None:
        self.files -= files
        self._bytes -= size
        if self.files < 0:
            raise unfit(self._entry, f"holds over {MAX_BOT_FILES:,} files; send only what the bot needs")
        if self._bytes < 0:
            raise unfit(self._entry, f"is over {MAX_BOT_BYTES >> 20} MiB; send only what the bot needs")

    def check_path(self, shown: Path, is_folder: bool = False) -> None:
        if len(os.fsencode(shown)) > MAX_PATH_BYTES:
            raise unfit(self._entry, f"holds a path of over {MAX_PATH_BYTES:,} bytes")
        if len(shown.parts) + is_folder > MAX_DEPTH + 1:
            raise unfit(self._entry, f"has folders over {MAX_DEPTH} deep")


class _Copier:
    def __init__(self, allowance: Allowance) -> None:
        self.digest = sha256()
        self._allowance = allowance

    def copy(self, name: str, parent: int | None, shown: Path, target: Path) -> None:
        """Each file is opened within its open parent, so no folder can be swapped for a link meanwhile."""
        try:
            opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        except OSError as error:
            problem = LINK if error.errno == errno.ELOOP else f"cannot be read: {error.strerror}"
            raise unfit(shown, problem) from None
        try:
            mode = os.fstat(opened).st_mode
            self._allowance.check_path(shown, stat.S_ISDIR(mode))
            self.digest.update(b"\0".join(map(os.fsencode, shown.parts[1:])) + b"/")
            if stat.S_ISDIR(mode):
                self._copy_folder(opened, shown, target)
            elif stat.S_ISREG(mode):
                self._copy_file(opened, target, executable=bool(mode & stat.S_IXUSR))
            else:
                raise unfit(shown, "is neither a plain file nor a folder")
        finally:
            os.close(opened)

    def _copy_folder(self, opened: int, shown: Path, target: Path) -> None:
        exists = partial(os.access, mode=os.F_OK, dir_fd=opened)
        with os.scandir(opened) as entries:
            own = (entry.name for entry in entries if not is_litter(entry.name, exists))
            names = list(islice(own, self._allowance.files + 1))
        self._allowance.spend(files=len(names))
        target.mkdir()
        target.chmod(0o755)
        for name in sorted(names):
            self.copy(name, opened, shown / name, target / name)

    def _copy_file(self, opened: int, target: Path, executable: bool) -> None:
        content = sha256()
        with target.open("xb") as copy:
            while chunk := os.read(opened, 1 << 20):
                self._allowance.spend(size=len(chunk))
                content.update(chunk)
                copy.write(chunk)
        target.chmod(0o755 if executable else 0o644)
        self.digest.update(b"%d" % executable + content.digest())
