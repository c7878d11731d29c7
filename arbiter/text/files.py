"""A user's file as text."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final, TextIO

from charset_normalizer import from_bytes

from arbiter.core.refusal import Refusal, invalid_request

# Where several fit a file, the first wins. The library would pick the one that looks most like prose,
# and so misread some valid UTF-8. Its `threshold` is raised for the same reason.
_ENCODINGS: Final = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "latin_1": "Latin-1",
    **dict.fromkeys(("utf_16", "utf_16_le", "utf_16_be"), "UTF-16"),
    **dict.fromkeys(("utf_32", "utf_32_le", "utf_32_be"), "UTF-32"),
}
_ORDER: Final = list(_ENCODINGS.values())
_WORKBOOKS: Final = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A cell or a string that is not all ASCII.
_FOREIGN: Final = re.compile(r"[\w .-]{0,30}[^\0-\x7f][^\0-\x1f,;|'\"]{0,30}")


def refuse(place: str | Path, problem: str) -> Refusal:
    return invalid_request(f"{place}: {problem}")


def read_text(path: Path, max_bytes: int, secret: bool = False) -> str:
    """Warns if the encoding is a guess, and quotes what the guess gives unless the file is `secret`."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise refuse(path, error.strerror or "it cannot be read") from None
    if data.startswith(_WORKBOOKS):
        raise refuse(path, "it is a workbook or an archive; save it as CSV or plain text")
    if len(data) > max_bytes:
        raise refuse(path, f"it is over the limit of {max_bytes:,} bytes")
    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=2, preemptive_behaviour=False)
    reading = min(readings, key=lambda each: _ORDER.index(_ENCODINGS[each.encoding]), default=None)
    if reading is None:
        raise refuse(path, "it is not text; save it as UTF-8")
    # DOS tools end a file with Ctrl-Z.
    text = str(reading).lstrip("\ufeff").removesuffix("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise refuse(f"{path}, line {line}", "it holds a NUL character, which text does not")
    if reading.encoding != "utf_8" and not reading.bom:
        _warn(path, _ENCODINGS[reading.encoding], [] if secret else _FOREIGN.findall(text))
    return text


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Replaces a file in one step, so that neither a reader nor a kill meets half of it."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding="utf-8", newline="") as file:
        yield file
    draft.replace(path)


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def _warn(path: Path, encoding: str, samples: list[str]) -> None:
    quoted = ", ".join(repr(sample.strip()) for sample in list(dict.fromkeys(samples))[:3])
    logging.getLogger(__name__).warning(
        "Notice: %r is not UTF-8, so it was read as %s%s. If that is wrong, save it as UTF-8.",
        str(path),
        encoding,
        quoted and f", which gives {quoted}",
    )
