"""A user's file as text."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, TextIO

import chardet

from arbiter.core.refusal import Refusal, invalid_request

# Plain ASCII, valid UTF-8 and a byte-order mark leave nothing to guess.
_CERTAIN: Final = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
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
    # DOS tools end a file with Ctrl-Z. Older encodings are left out, since a key can look like UTF-7.
    guess = chardet.detect(
        data.removesuffix(b"\x1a"), encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=max_bytes
    )
    encoding = guess["encoding"] or ""
    try:
        text = data.decode(encoding).lstrip("\ufeff").removesuffix("\x1a")
    except (LookupError, UnicodeDecodeError):
        raise refuse(path, "it is not text, or holds control characters; save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise refuse(f"{path}, line {line}", "it holds a NUL character, which text does not")
    if encoding.lower() not in _CERTAIN:
        _warn(path, encoding, [] if secret else _FOREIGN.findall(text))
    return text


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Replaces a file in one step, so that neither a reader nor a kill meets half of it."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(f"cannot write {path}: {error.strerror or error}") from None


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
