"""How many inputs each unfinished match has, kept apart from them, so that losing the last is noticed.

Counting in a row for each match would double a commit's writes. So a commit adds one *tally*, which lists the
match number and position of each of its inputs. Later, many tallies are folded into `input_counts` at once.
A finished match needs neither, since its summary has the count.
"""

from hashlib import md5
from typing import Final

from arbiter.store.database import Sql

FOLDED_AT_ONCE: Final = 5_000


def tally_checksum(text: str) -> str:
    """MD5, since PostgreSQL has it too."""
    return md5(text.encode(), usedforsecurity=False).hexdigest()


def fold_tallies(sql: Sql) -> bool:
    """True if there may be more. A damaged tally is dropped, since its inputs are still there."""
    as_text = "place || ',' || checksum || ',' || positions"
    [(places, text)] = sql.run(
        f"SELECT {sql.lines_of('CAST(place AS TEXT)')}, {sql.lines_of(as_text)}"
        " FROM (SELECT * FROM tallies ORDER BY place LIMIT ?) AS oldest",
        FOLDED_AT_ONCE,
    )
    tallies = [parts for line in (text or "").split("\n") if len(parts := line.split(",")) == 3]
    whole = sorted(
        (int(place), body) for place, checksum, body in tallies if checksum == tally_checksum(body)
    )
    words = " ".join(body for _, body in whole).split()
    # In order, so that each match's latest stands, and so that every replica locks alike.
    latest = dict(zip(words[::2], words[1::2], strict=True))
    counts = sorted((int(number), int(position) + 1) for number, position in latest.items())
    sql.send_with(
        "wanted, counted",
        counts,
        "INSERT INTO input_counts SELECT wanted, counted FROM given"
        " WHERE (SELECT 1 FROM matches WHERE number = wanted AND result IS NULL) = 1"
        " ON CONFLICT (match_number) DO UPDATE SET inputs = excluded.inputs"
        " WHERE input_counts.inputs < excluded.inputs",
    )
    sql.send_with(
        "wanted, counted",
        counts,
        "DELETE FROM input_counts WHERE match_number IN"
        " (SELECT (SELECT number FROM matches WHERE number = wanted AND result IS NOT NULL) FROM given)",
    )
    folded = [(int(place),) for place in (places or "").split()]
    sql.send_with("folded", folded, "DELETE FROM tallies WHERE place IN (SELECT folded FROM given)")
    return len(folded) == FOLDED_AT_ONCE
