"""The limits on a parsed JSON or TOML document, so that later code can walk it and quote it."""

from typing import Final

MAX_DEPTH: Final = 16
MAX_STRING_CHARS: Final = 100_000
TOO_DEEP: Final = f"it is nested over {MAX_DEPTH} deep"


def check_document(value: object, depth: int = 0) -> None:
    """Raises ValueError, with the cause."""
    if isinstance(value, str):
        if len(value) > MAX_STRING_CHARS:
            raise ValueError(f"it holds a string of over {MAX_STRING_CHARS:,} characters")
        if not value.isascii() and any("\ud800" <= each <= "\udfff" for each in value):
            raise ValueError(f"{value[:40]!r} holds half of a surrogate pair, which is not text")
    elif isinstance(value, dict | list):
        if depth == MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_document(part, depth + 1)
