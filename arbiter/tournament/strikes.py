"""When a bot that keeps failing is withdrawn from a pairing, so that it does not fail slowly every time."""

from collections import Counter
from itertools import groupby
from typing import Final

from arbiter.tournament.results import Cause, ResultBatch

STRIKES_TO_WITHDRAW: Final = 3
# The faults that cost a wait or a new process. An exception or an illegal move costs neither.
_STRIKES: Final = {Cause.TIMEOUT: 1, Cause.EXIT: 1, Cause.FLOOD: 1, Cause.NO_START: STRIKES_TO_WITHDRAW}
WITHDRAWAL: Final = (
    "in this pairing it did not start,"
    f" or it hung, exited, flooded or wrote nonsense in {STRIKES_TO_WITHDRAW} matches in a row"
)


def strikes_for(cause: Cause, out_of_step: bool) -> int:
    return _STRIKES.get(cause, int(out_of_step))


class Strikes:
    """Follows one pairing's results in order, so the outcome does not depend on the number of workers."""

    def __init__(self) -> None:
        self.withdrawn: frozenset[int] = frozenset()
        self._strikes: Counter[int] = Counter()
        self._last_struck = -1

    def add(self, results: ResultBatch) -> None:
        for match, faults in groupby(results.faults, lambda fault: fault.match):
            struck = +Counter(
                {fault.entrant: strikes_for(fault.cause, fault.out_of_step) for fault in faults}
            )
            if struck:
                # Another's strike does not clear a bot's own, or two that always hang would take turns.
                if match != self._last_struck + 1:
                    self._strikes.clear()
                self._last_struck = match
                self._strikes.update(struck)
                self.withdrawn |= {who for who in struck if self._strikes[who] >= STRIKES_TO_WITHDRAW}
