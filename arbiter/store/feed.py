"""The results feed: every ended match once, in the order that their ends were committed.

A sequence would not do, since its numbers can commit out of order, and a reader would pass one for good.
Positions come from one row, which a commit keeps locked from when it takes them until it is visible.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Final, NamedTuple

from arbiter.store.database import Sql, Topic
from arbiter.store.rows import MATCH_COLUMNS, StoredMatch

# The one key of Topic.RESULTS.
NEW_RESULTS: Final = "new"


class Cursor(NamedTuple):
    """A result's place in the feed. The time tells it from one that takes that place after a failover."""

    position: int
    ended_ms: int


class Gap(Enum):
    """Why the feed cannot go on from a cursor."""

    # Retention has deleted results that came after it.
    EXPIRED = auto()
    # The store does not have the result that it stands for.
    UNDONE = auto()


class FeedPage(NamedTuple):
    matches: list[StoredMatch]
    # Stands after the last of them.
    cursor: Cursor


def publish(sql: Sql, ids: Sequence[str]) -> None:
    """Gives a position to each of these matches that has ended and has none. Positions may be skipped."""
    sql.send(
        "INSERT INTO feed (one, newest) VALUES (1, ?)"
        " ON CONFLICT (one) DO UPDATE SET newest = feed.newest + excluded.newest",
        len(ids),
    )
    sql.send_with(
        "behind, wanted",
        list(enumerate(reversed(ids))),
        "UPDATE matches SET feed_position = (SELECT newest FROM feed WHERE one = 1) - behind FROM given"
        " WHERE number ="
        " (SELECT number FROM matches WHERE id = wanted AND result IS NOT NULL AND feed_position IS NULL)",
    )
    sql.notify(Topic.RESULTS, [NEW_RESULTS])


def note_deleted(sql: Sql, newest: Cursor) -> None:
    """The feed starts after `newest` from now on."""
    statement = "UPDATE feed SET deleted = ?, deleted_ms = ? WHERE one = 1 AND deleted < ?"
    sql.send(statement, *newest, newest.position)


def read_feed(sql: Sql, after: Cursor | None, size: int) -> FeedPage | Gap:
    """With no cursor, it starts at the oldest result that is kept."""
    ends = sql.run("SELECT deleted, deleted_ms FROM feed WHERE one = 1")
    start = Cursor(*ends[0]) if ends else Cursor(0, 0)
    after = after or start
    if after.position < start.position:
        return Gap.EXPIRED
    stored = "SELECT ended_ms FROM matches WHERE feed_position = ?"
    if after != start and sql.run(stored, after.position) != [(after.ended_ms,)]:
        return Gap.UNDONE
    rows = sql.last().run(
        f"SELECT feed_position, ended_ms, {MATCH_COLUMNS} FROM matches WHERE feed_position > ?"
        " ORDER BY feed_position LIMIT ?",
        *(after.position, size),
    )
    return FeedPage([StoredMatch.of(row[2:]) for row in rows], Cursor(*rows[-1][:2]) if rows else after)
