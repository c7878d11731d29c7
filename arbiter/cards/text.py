"""A card file's bytes as text."""

import codecs
from pathlib import Path
from typing import Final

from arbiter.cards.entry import refuse

MAX_FILE_BYTES: Final = 2 * 1024 * 1024

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS: Final = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WORKBOOKS: Final = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise refuse(str(path), error.strerror or "it cannot be read") from None
    if data.startswith(_WORKBOOKS):
        raise refuse(str(path), "it is a workbook or an archive; save the sheet as CSV")
    if len(data) > MAX_FILE_BYTES:
        raise refuse(str(path), f"a card file has at most {MAX_FILE_BYTES:,} bytes")
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise refuse(f"{path}, line {line}", "it holds a NUL character, which text does not")
        # DOS tools end a file with Ctrl-Z.
        return text.lstrip("\ufeff").removesuffix("\x1a")
    raise refuse(str(path), "it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    # With no mark, UTF-16 still shows: every other byte of its ASCII is 0.
    if data.count(0) > len(data) // 4:
        return ["utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"]
    # Windows-1252 is what Excel's plain "CSV" is in the West. Only a name can be other than ASCII.
    return ["utf-8", "cp1252"]
