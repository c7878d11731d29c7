"""The long finished matches that a replica keeps for their next reader, since a replay is costly."""

from typing import Final

from arbiter.runtime.costs.accounts import Account
from arbiter.runtime.costs.paying import PAYER
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.live_match import LiveMatch

STAY_SECONDS: Final = 10.0
# For all those that nobody watches. The longest match fits.
MAX_UNWATCHED_BYTES: Final = 24 << 20


class FinishedMatches:
    """The caller that had one replayed is charged for its memory."""

    def __init__(self, time: FairTime) -> None:
        self._time = time
        self._kept: dict[str, tuple[LiveMatch, Account | None]] = {}

    def get(self, match_id: str) -> LiveMatch | None:
        return self._kept[match_id][0] if match_id in self._kept else None

    def keep(self, match: LiveMatch) -> None:
        if match.id not in self._kept:
            if payer := PAYER.get():
                payer.hold(match.approximate_bytes)
            match.note_use(self._time.now())
            self._kept[match.id] = match, payer
            self.forget_old()

    def forget_old(self) -> None:
        """One that is being watched stays, so that all its watchers share a copy."""
        room, cutoff = MAX_UNWATCHED_BYTES, self._time.now() - STAY_SECONDS
        for match, _ in reversed(list(self._kept.values())):
            if not match.has_listeners:
                room -= match.approximate_bytes
                if room < 0 or match.used_at < cutoff:
                    self._forget(match.id)

    def forget_all(self) -> None:
        for match_id in list(self._kept):
            self._forget(match_id)

    def _forget(self, match_id: str) -> None:
        match, payer = self._kept.pop(match_id)
        if payer:
            payer.release(match.approximate_bytes)
