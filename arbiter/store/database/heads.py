"""How a copy of a match in memory shows that the store still holds the same match, up to the same input.

A database that fails over to an asynchronous standby loses its last commits, and hands out their match
numbers and input positions again. So a number is trusted only beside the match's id, and a position only
beside the time at which its input was stored. Each input is stored only after the one that it names in this
way, so a head vouches for every input before it too. An input that takes a lost one's place is stored after
the failover, so only a standby whose clock is behind by that whole time could give it the same millisecond.
"""

from enum import StrEnum
from typing import Final, TypeAlias

# A match's id and number, how many inputs the copy has, and when the last of them was stored.
Head: TypeAlias = tuple[str, int, int, int]

HEAD_COLUMNS: Final = "head_id, head_number, head_inputs, head_ms"
# The `summarized_inputs` of a damaged match that has been aborted. No copy can reach it, or add to the match.
WRITTEN_OFF: Final = 10**15
# True of a row with those columns, if the store has that match. `Sql.head_is_stored` is the whole test.
MATCH_IS_STORED: Final = (
    f"(SELECT id FROM matches WHERE number = head_number AND summarized_inputs <> {WRITTEN_OFF}) = head_id"
)


class Loss(StrEnum):
    """What the store lacks, when it does not hold a head."""

    MATCH = "match"
    INPUTS = "inputs"
