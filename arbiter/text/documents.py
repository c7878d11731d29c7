"""The limits on a JSON or TOML document, so that later code can walk it and quote it."""

import json
import re
from typing import Any, Final

MAX_DEPTH: Final = 16
MAX_STRING_CHARS: Final = 1 << 20
# The record of the longest match has about a third as many.
MAX_JSON_VALUES: Final = 2_000_000
TOO_DEEP: Final = f"it is nested over {MAX_DEPTH} deep"
_SURROGATE: Final = re.compile(r"[\ud800-\udfff]")


def read_json(data: bytes, has_paths: bool = False) -> Any:
    """Raises ValueError, with the cause. A path has a surrogate for each byte of it that is not UTF-8."""
    # Counted before parsing, since a value of two bytes takes a hundred in memory.
    if sum(map(data.count, b",[{")) > MAX_JSON_VALUES:
        raise ValueError(f"it has over {MAX_JSON_VALUES:,} values")
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is not JSON: {error}") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    check_document(document, has_paths)
    return document


def check_document(value: object, has_paths: bool = False, depth: int = 0) -> None:
    """Raises ValueError, with the cause."""
    if isinstance(value, str):
        if len(value) > MAX_STRING_CHARS:
            raise ValueError(f"it holds a string of over {MAX_STRING_CHARS:,} characters")
        if not has_paths and _SURROGATE.search(value):
            raise ValueError(f"{value[:40]!r} holds half of a surrogate pair, which is not text")
    elif isinstance(value, dict | list):
        if depth == MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_document(part, has_paths, depth + 1)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """With a key given twice, a reader could be shown one value while the other was verified."""
    plain = dict(pairs)
    if len(plain) != len(pairs):
        raise ValueError("an object has the same key twice")
    return plain
