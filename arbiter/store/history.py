"""Lists of matches, newest first, at a cost that does not grow with the store.

A page walks one index, and tries the rest of its filter on at most MAX_SCANNED matches.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from arbiter.match.outcome import MatchState
from arbiter.store.database import Row, Sql
from arbiter.store.rows import MATCH_COLUMNS, StoredMatch

MAX_SCANNED: Final = 2000


@dataclass(frozen=True)
class MatchFilter:
    """A match must fit every part that is set."""

    player_id: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    game: str = ""
    state: MatchState | None = None
    # Also those with no spectators.
    with_hidden: bool = False


class MatchPage(NamedTuple):
    matches: list[StoredMatch]
    # The next page is of the matches numbered below this. 0: there is none.
    next_before: int

    @classmethod
    def of(cls, rows: list[Row], size: int, next_before: int = 0) -> "MatchPage":
        """One row more than `size` shows that another page follows."""
        matches = [StoredMatch.of(row) for row in rows[:size]]
        return cls(matches, matches[-1].number if len(rows) > size else next_before)


def player_tag(player_id: str) -> str:
    return f"player {player_id}"


def label_tags(labels: Mapping[str, str]) -> list[str]:
    return [f"label {json.dumps(label, ensure_ascii=False)}" for label in sorted(labels.items())]


def read_page(sql: Sql, wanted: MatchFilter, before: int, size: int) -> MatchPage:
    tags = ([player_tag(wanted.player_id)] if wanted.player_id else []) + label_tags(wanted.labels)
    # Most matches are finished, so that state narrows a list less than a game does.
    by_game, by_state = ("game", wanted.game), ("state", wanted.state or "")
    columns = (by_game, by_state) if wanted.state is MatchState.FINISHED else (by_state, by_game)
    tests = [("tag", tag) for tag in tags] + [(column, str(value)) for column, value in columns if value]

    # The first test chooses the index.
    table, number = ("tags", "match_number") if tags else ("matches", "number")
    walked = f"{tests[0][0]} = ? AND {number} < ?" if tests else f"{number} < ?"
    values = [value for _, value in tests]
    last_scanned = sql.run(
        f"SELECT {number} FROM {table} WHERE {walked} ORDER BY {number} DESC LIMIT 1 OFFSET ?",
        *(*values[:1], before, MAX_SCANNED - 1),
    )
    floor: int = last_scanned[0][0] if last_scanned else 0

    source = "tags CROSS JOIN matches WHERE number = match_number AND" if tags else "matches WHERE"
    rest = "".join(f" AND {_TESTS[column]}" for column, _ in tests[1:])
    rest += "" if wanted.with_hidden else " AND no_spectators = 0"
    rows = sql.last().run(
        f"SELECT {MATCH_COLUMNS} FROM {source} {walked} AND {number} >= ?{rest}"
        f" ORDER BY {number} DESC LIMIT ?",
        *(*values[:1], before, floor, *values[1:], size + 1),
    )
    return MatchPage.of(rows, size, floor)


# Written so that no planner can walk their indexes instead.
_TESTS: Final = {
    "tag": "(SELECT 1 FROM tags AS other WHERE other.tag = ? AND other.match_number = number) = 1",
    "game": "game || '' = ?",
    "state": "state || '' = ?",
}
