"""A match's options: what is fixed at its creation, but is in neither its commitment nor its record.

To add one, give MatchOptions a field, and give `matches` a column of that name in a migration. The column's
default must be NULL, '' or 0, or the matches already stored would fail their checksums.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Final


class Origin(StrEnum):
    """How a match was made."""

    OPERATOR = "operator"
    LOBBY = "lobby"
    QUICK_MATCH = "quick-match"
    TOURNAMENT = "tournament"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class MatchOptions:
    origin: Origin = Origin.OPERATOR
    # Who asked for the match: it scopes a request's id, and the limit on live matches.
    creator: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    no_spectators: bool = False
    # The name of the mode that gave the match its terms.
    mode: str = ""
    rated: bool = False
    # Whose ratings a rated match moves. Empty: the game's main pool.
    rating_pool: str = ""
    # A player's deck must be within its collection.
    owned_cards_only: bool = False
    # The record is held back while an unfinished match has the same deal.
    deal: str = ""
    # Abort if the match waits this long for a seat. 0: the server's idle time.
    start_limit_ms: int = 0

    def dump(self) -> list[int | str]:
        """The values of OPTION_COLUMNS."""
        return [_to_column(getattr(self, name)) for name in OPTION_COLUMNS]

    @classmethod
    def load(cls, values: Sequence[int | str | None]) -> "MatchOptions":
        """A NULL stands for the option's default."""
        stored = zip(OPTION_COLUMNS, _READERS, values, strict=True)
        return cls(**{name: read(value) for name, read, value in stored if value is not None})


def _to_column(value: int | str | Mapping[str, str]) -> int | str:
    if isinstance(value, Mapping):
        return json.dumps(value)
    return int(value) if isinstance(value, int) else str(value)


def _reader_of(default: object) -> Callable[[Any], Any]:
    return json.loads if isinstance(default, Mapping) else type(default)


OPTION_COLUMNS: Final = [option.name for option in fields(MatchOptions)]
_READERS: Final = [_reader_of(getattr(MatchOptions(), name)) for name in OPTION_COLUMNS]
