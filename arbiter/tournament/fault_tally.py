"""Counts faults by cause and by kind, and says which to keep whole."""

from collections import Counter
from typing import Final

from arbiter.tournament.results import Cause, Fault

# For each entrant and cause: the first few are kept whole, and so is the first of each of so many kinds.
FAULT_EXAMPLES: Final = 3
MAX_KINDS: Final = 10


class FaultTally:
    def __init__(self) -> None:
        # By entrant and cause.
        self.counts: Counter[tuple[int, Cause]] = Counter()
        # For each of those, by the sentence that may be published.
        self.kinds: dict[tuple[int, Cause], Counter[str]] = {}

    def add(self, fault: Fault) -> bool:
        """Whether to keep it whole."""
        key = fault.entrant, fault.cause
        kinds = self.kinds.setdefault(key, Counter())
        self.counts[key] += 1
        kinds[fault.public] += 1
        return self.counts[key] <= FAULT_EXAMPLES or (kinds[fault.public] == 1 and len(kinds) <= MAX_KINDS)
