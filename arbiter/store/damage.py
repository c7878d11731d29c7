"""What the store does about damage that has been found."""

from collections.abc import Sequence

from arbiter.match.inputs import AbortCause
from arbiter.match.outcome import MatchState, Result
from arbiter.store.database import Sql, Topic
from arbiter.store.database.checksums import summary_checksum
from arbiter.store.database.heads import WRITTEN_OFF
from arbiter.store.database.input_text import DAMAGED, ROW_AS_TEXT, checked_input
from arbiter.store.feed import publish


def write_off(sql: Sql, number: int) -> bool:
    """Aborts the match in its summary alone. Its inputs stay as they are, and it never has a record."""
    state, result = MatchState.ABORTED.value, Result(None, abort_cause=AbortCause.OPERATOR).dump()
    now_ms = sql.now_ms()
    ended = sql.run(
        "UPDATE matches SET summarized_inputs = ?, last_input_ms = ?, state = ?, result = ?,"
        " summary_checksum = ?, ended_ms = ?, rating_due = 0"
        " WHERE number = ? AND ended_ms IS NULL RETURNING id",
        *(summary := (WRITTEN_OFF, now_ms, state, result)),
        *(summary_checksum(*summary), now_ms, number),
    )
    if ended:
        ids = [str(ended[0][0])]
        # There is no index by match, and no player's id can be trusted.
        sql.send("DELETE FROM owners WHERE match_number = ?", number)
        sql.send("UPDATE invitations SET is_open = 0 WHERE match_number = ?", number)
        sql.notify(Topic.MATCH, ids)
        publish(sql, ids)
    return bool(ended)


def drop_strays(sql: Sql, numbers: Sequence[int]) -> None:
    """Deletes the damaged rows that lie past each match's last input, where they would block its next.

    Only another match's row can be there, so the tallies must have been folded.
    """
    packed = "hex(earlier)" if sql.packs_inputs else "''"
    rows = sql.run_with(
        "wanted",
        [(number,) for number in numbers],
        f"SELECT wanted, position, checksum, {ROW_AS_TEXT}, {packed}"
        " FROM given CROSS JOIN inputs WHERE match_number = wanted"
        " AND position >= coalesce((SELECT inputs FROM input_counts WHERE match_number = wanted), 0)"
        " AND position >= (SELECT summarized_inputs FROM matches WHERE number = wanted)",
    )
    for number, position, checksum, text, earlier in rows:
        if checked_input(number, text or "", bytes.fromhex(earlier)) == DAMAGED:
            statement = "DELETE FROM inputs WHERE match_number = ? AND position = ? AND checksum = ?"
            sql.send(statement, number, position, checksum)
