"""Token buckets, for rates of calls, rows and time."""

import asyncio
from typing import Final

MAX_BUCKETS: Final = 50_000


class Rate:
    """One bucket for each account, kept as the time at which it will be full again."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._interval = 1 / per_second
        self._window = burst / per_second
        self._full_at: dict[str, float] = {}
        self._clock = asyncio.get_running_loop().time
        self._last_read = 0.0

    def has_room(self, account: str) -> bool:
        return self._full_at.get(account, 0.0) + self._interval - self._now() <= self._window + 1e-9

    def admit(self, account: str) -> bool:
        """Takes one token, if there is one."""
        if not self.has_room(account):
            return False
        self.spend(account, 1)
        return True

    def spend(self, account: str, tokens: float) -> None:
        """Takes tokens, even on credit."""
        now = self._now()
        if len(self._full_at) >= MAX_BUCKETS:
            # Those nearest to full lose the least by being forgotten.
            emptiest = sorted(self._full_at.items(), key=lambda item: item[1])[MAX_BUCKETS // 2 :]
            self._full_at = dict(emptiest)
        self._full_at[account] = max(now, self._full_at.get(account, 0.0)) + tokens * self._interval

    def debt_seconds(self, account: str) -> float:
        """How long it is until what the account took on credit is paid."""
        full_at: float = self._full_at.get(account, 0.0)
        # Most calls are far from any debt, and the clock is slow to read.
        if full_at <= self._last_read + self._window:
            return 0.0
        return max(0.0, full_at - self._now() - self._window)

    def _now(self) -> float:
        self._last_read = self._clock()
        return self._last_read
