"""The long finished matches that a replica keeps for their next reader, since a replay is costly."""

from typing import Final

from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.live_match import LiveMatch

STAY_SECONDS: Final = 10.0
# For all those that nobody watches. The longest match fits.
MAX_UNWATCHED_BYTES: Final = 16 << 20


class FinishedMatches:
    """One that is being watched stays, so that all its watchers share a copy. They are charged for it."""

    def __init__(self, time: FairTime) -> None:
        self._time = time
        self._kept: dict[str, LiveMatch] = {}

    def get(self, match_id: str) -> LiveMatch | None:
        return self._kept.get(match_id)

    def keep(self, match: LiveMatch) -> None:
        match.note_use(self._time.now())
        self._kept.setdefault(match.id, match)
        self.forget_old()

    def forget_old(self) -> None:
        room, cutoff = MAX_UNWATCHED_BYTES, self._time.now() - STAY_SECONDS
        for match in reversed(list(self._kept.values())):
            if not match.has_listeners:
                room -= match.approximate_bytes
                if room < 0 or match.used_at < cutoff:
                    del self._kept[match.id]

    def forget(self, match: LiveMatch) -> None:
        if self._kept.get(match.id) is match:
            del self._kept[match.id]
