"""A user's TOML file, within the limits on a document."""

import re
import tomllib
from pathlib import Path
from typing import Any, Final

from arbiter.text.documents import TOO_DEEP, check_document
from arbiter.text.files import read_text, refuse

MAX_FILE_BYTES: Final = 1 << 20
MAX_DOTS: Final = 50_000
_KEY_PART: Final = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# It matches in comments and strings too, so it allows far more parts than check_document will.
_DEEP_KEY: Final = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{100}}")
_LOOKALIKES: Final = {
    "\N{NO-BREAK SPACE}": "a no-break space, so type a plain one",
    "\r": "a carriage return, so save the file with LF or CRLF line endings",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "a curly quote, so type a straight one"),
}


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_FILE_BYTES)
    # The parser's memory grows with the dots in keys, and with the square of those in one key.
    if _DEEP_KEY.search(text):
        raise refuse(path, TOO_DEEP)
    if text.count(".") > MAX_DOTS:
        raise refuse(path, f"it has over {MAX_DOTS:,} dots")
    try:
        document = tomllib.loads(text)
        check_document(document)
    except tomllib.TOMLDecodeError as error:
        raise refuse(path, f"it is not valid TOML: {error!s:.300}{_lookalike(text, str(error))}") from None
    except RecursionError:
        raise refuse(path, TOO_DEEP) from None
    except ValueError as error:
        raise refuse(path, str(error)) from None
    return document


def _lookalike(text: str, error: str) -> str:
    """Names the character at the error's place, if it only looks like one that TOML allows."""
    place = re.search(r"at line (\d+), column (\d+)\)$", error)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return f"; that is {_LOOKALIKES[found]}" if found in _LOOKALIKES else ""
