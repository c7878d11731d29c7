"""A queue for something scarce, in which one account's backlog does not delay another account."""

import asyncio
from collections import deque


class Turns:
    """A free place goes to the waiting account that has used the least time (start-time fair queueing)."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        self._used: dict[str, float] = {}
        # What the last account to get a turn had used. Newcomers start here, so idling saves nothing up.
        self._least_used = 0.0

    @property
    def waiting(self) -> int:
        return sum(not turn.done() for turns in self._waiting.values() for turn in turns)

    def is_wanted_by_others(self, account: str) -> bool:
        return len(self._waiting) > (account in self._waiting)

    async def take(self, account: str) -> None:
        """Waits for a place, which the caller must `release`."""
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        self._waiting.setdefault(account, deque()).append(turn)
        loop.call_soon(self._hand_out)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            elif turn in self._waiting.get(account, ()):
                self._leave_queue(account, turn)
            raise

    def charge(self, account: str, seconds: float) -> None:
        self._used[account] = self._used_by(account) + seconds

    def release(self) -> None:
        self._free += 1
        # Not at once, so that an account that works in slices can first queue for its next one.
        asyncio.get_running_loop().call_soon(self._hand_out)

    def _used_by(self, account: str) -> float:
        return self._used.get(account, self._least_used)

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            account = min(self._waiting, key=self._used_by)
            turn = self._waiting[account][0]
            self._leave_queue(account, turn)
            if not turn.cancelled():
                turn.set_result(None)
                self._free -= 1
                self._least_used = self._used_by(account)
                self._used = {name: used for name, used in self._used.items() if used > self._least_used}

    def _leave_queue(self, account: str, turn: asyncio.Future[None]) -> None:
        turns = self._waiting.pop(account)
        turns.remove(turn)
        if turns:
            # At the back, so that accounts that are level take turns.
            self._waiting[account] = turns
