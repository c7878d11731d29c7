"""Delays a commit so that many lone moves can share it. A commit costs as much as several calls do."""

import asyncio
from collections import deque
from typing import Final

STEP_SECONDS: Final = 0.001
MAX_STEPS: Final = 6
# With so few matches in play, the server would only stand idle while it waited.
_FEW_MATCHES: Final = 6


class CommitDelay:
    def __init__(self) -> None:
        # The calls that have come since the last commit began.
        self._calls = 0
        self._last_matches: deque[str] = deque(maxlen=64)

    def note_call(self, match_id: str) -> None:
        self._calls += 1
        self._last_matches.append(match_id)

    async def wait(self) -> None:
        """Waits until about two thirds of the matches in play have called. A lone call never waits."""
        if self._calls > 1:
            enough = (len(set(self._last_matches)) - _FEW_MATCHES) * 2 // 3
            for _ in range(MAX_STEPS):
                if self._calls >= enough:
                    break
                await asyncio.sleep(STEP_SECONDS)
        self._calls = 0
