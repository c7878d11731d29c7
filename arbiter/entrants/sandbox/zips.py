"""Unpacks a stranger's zip, within the limits on a bot's files. No path in it leads out of its folder."""

import io
import re
import shutil
import stat
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Final
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from arbiter.entrants.sandbox.files import LINK, Allowance, is_litter, unfit

# Its list of files is read at once, litter and all. This is room for about 100,000.
_MAX_LIST_BYTES: Final = 16 << 20
_MAX_NAME_BYTES: Final = 255
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_AGAIN: Final = "zip the bot's folder again"


class _SmallReads(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        if size and size > _MAX_LIST_BYTES:
            raise unfit(Path(Path(self.name).name), "lists too many files")
        return super().read(size)


def unzip(source: Path, target: Path) -> None:
    """`target` is new. Every file is made executable, since a zip from Windows cannot say which are."""
    shown = Path(source.name)
    target.mkdir()
    try:
        with _SmallReads(io.FileIO(source)) as file, ZipFile(file) as archive:
            for path, member in _members(archive, shown).items():
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, (target / path).open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                (target / path).chmod(0o755)
    except (FileExistsError, NotADirectoryError):
        raise unfit(shown, f"has two files of one name; {_AGAIN}") from None
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError):
        raise unfit(shown, f"is damaged, or is not a zip; {_AGAIN}") from None


def _members(archive: ZipFile, shown: Path) -> dict[PurePosixPath, ZipInfo]:
    """The files that are the bot's, once all of them have passed. Of two with one name, the later counts."""
    named = {_name(member): member for member in archive.infolist()}
    files = {PurePosixPath(name): member for name, member in named.items() if not name.endswith("/")}
    allowance, kept, counted = Allowance(shown), {}, {PurePosixPath()}
    for path, member in files.items():
        if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:/", str(path)):
            raise unfit(shown, f"has a path that leads out of it; {_AGAIN}")
        allowance.check_path(shown / path)
        steps = [path, *path.parents][:-1]
        if not steps or any(is_litter(s.name, lambda other, s=s: s.parent / other in files) for s in steps):  # type: ignore[misc]
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise unfit(shown / path, LINK)
        # Python unpacks the other methods with no limit on memory.
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise unfit(shown, f"has a password, or unusual compression; {_AGAIN} with the default settings")
        if member.header_offset < 0 or max(len(step.name.encode()) for step in steps) > _MAX_NAME_BYTES:
            raise BadZipFile
        # No more than the size that it states is ever unpacked.
        allowance.spend(files=len(set(steps) - counted), size=max(member.file_size, member.compress_size))
        counted.update(steps)
        kept[path] = member
    return kept


def _name(member: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and PowerShell writes backslashes."""
    name = member.filename
    if not member.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")
