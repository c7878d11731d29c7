"""Copies a stranger's files, which may be of any size or kind, and may change while they are read."""

import errno
import os
import stat
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Final

from arbiter.core.refusal import General, Refusal

MAX_BOT_BYTES: Final = 256 << 20
MAX_BOT_FILES: Final = 2000
MAX_DEPTH: Final = 20
MAX_PATH_BYTES: Final = 1000


def is_hidden(name: str) -> bool:
    """Such files are left by editors, by git and by Python, and are no part of a bot."""
    return name.startswith(".") or name == "__pycache__"


def copy_files(source: Path, target: Path) -> str:
    """Copies a file or a folder to `target`, which is new, and returns a digest of the copy's content.

    A Refusal names files from `source` down, so it shows no local path. An OSError is the target's fault.
    """
    copier = _Copier()
    copier.copy(str(source), None, Path(source.name), target)
    return copier.digest.hexdigest()


class _Copier:
    def __init__(self) -> None:
        self.digest = sha256()
        self._bytes_left = MAX_BOT_BYTES
        self._files_left = MAX_BOT_FILES

    def copy(self, name: str, parent: int | None, shown: Path, target: Path) -> None:
        """Each file is opened within its open parent, so no folder can be swapped for a link meanwhile."""
        if len(os.fsencode(shown)) > MAX_PATH_BYTES:
            raise _refusal(Path(shown.parts[0]), f"holds a path of over {MAX_PATH_BYTES:,} bytes")
        try:
            opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise _refusal(shown, "is a symbolic link; put the file itself there") from None
            raise _refusal(shown, f"cannot be read: {error.strerror}") from None
        try:
            mode = os.fstat(opened).st_mode
            self.digest.update(b"\0".join(map(os.fsencode, shown.parts[1:])) + b"/")
            if stat.S_ISDIR(mode):
                self._copy_folder(opened, shown, target)
            elif stat.S_ISREG(mode):
                self._copy_file(opened, shown, target, executable=bool(mode & stat.S_IXUSR))
            else:
                raise _refusal(shown, "is neither a plain file nor a folder")
        finally:
            os.close(opened)

    def _copy_folder(self, opened: int, shown: Path, target: Path) -> None:
        if len(shown.parts) > MAX_DEPTH:
            raise _refusal(Path(shown.parts[0]), f"has folders over {MAX_DEPTH} deep")
        with os.scandir(opened) as entries:
            names = list(islice((e.name for e in entries if not is_hidden(e.name)), self._files_left + 1))
        self._files_left -= len(names)
        if self._files_left < 0:
            raise _refusal(Path(shown.parts[0]), f"holds over {MAX_BOT_FILES:,} files")
        target.mkdir()
        target.chmod(0o755)
        for name in sorted(names):
            self.copy(name, opened, shown / name, target / name)

    def _copy_file(self, opened: int, shown: Path, target: Path, executable: bool) -> None:
        content = sha256()
        with target.open("xb") as copy:
            while chunk := os.read(opened, 1 << 20):
                self._bytes_left -= len(chunk)
                if self._bytes_left < 0:
                    raise _refusal(Path(shown.parts[0]), f"is over {MAX_BOT_BYTES >> 20} MiB")
                content.update(chunk)
                copy.write(chunk)
        target.chmod(0o755 if executable else 0o644)
        self.digest.update(b"%d" % executable + content.digest())


def _refusal(shown: Path, problem: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, f"{str(shown)!r} {problem}")
