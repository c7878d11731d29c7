"""Follows the store's results feed from a caller's cursor."""

import asyncio
import re
from collections.abc import AsyncGenerator
from typing import Final

from arbiter.core.refusal import General, Refusal
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.reasons import Access
from arbiter.runtime.signals import Signals
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import Topic
from arbiter.store.feed import NEW_RESULTS, Cursor, Gap
from arbiter.store.matches import MatchStore
from arbiter.store.rows import StoredMatch

MAX_RESULTS_AT_ONCE: Final = 100
# A reader that has caught up rests this long, so that a busy server's results share a read.
REST_SECONDS: Final = 0.05

_CURSOR: Final = re.compile(r"([0-9]{1,18})-([0-9]{1,18})")


class ResultsFeed:
    def __init__(self, store: MatchStore, signals: Signals, metrics: Metrics) -> None:
        self._store = store
        self._signals = signals
        self._metrics = metrics

    async def follow(self, after: str, wakeup: Wakeup) -> AsyncGenerator[tuple[list[StoredMatch], str]]:
        """Yields the next ended matches and the cursor after them: at once, and then as more end."""
        cursor, first = _read_cursor(after) if after else None, True
        with self._signals.listening(Topic.RESULTS, NEW_RESULTS, wakeup):
            while True:
                page = await self._store.results(cursor, MAX_RESULTS_AT_ONCE)
                if isinstance(page, Gap):
                    raise _refusal_for(page)
                cursor = page.cursor
                if page.matches or first:
                    self._metrics.results_sent.inc(len(page.matches))
                    yield page.matches, f"{cursor.position}-{cursor.ended_ms}"
                first = False
                wakeup.check()
                if len(page.matches) < MAX_RESULTS_AT_ONCE:
                    await asyncio.sleep(REST_SECONDS)
                    await wakeup.wait_up_to(self._signals.quiet_poll_seconds)


def _read_cursor(text: str) -> Cursor:
    if not (parts := _CURSOR.fullmatch(text)):
        raise Refusal(General.INVALID_REQUEST, "after_cursor is not one that WatchResults gave")
    return Cursor(int(parts[1]), int(parts[2]))


def _refusal_for(gap: Gap) -> Refusal:
    if gap is Gap.EXPIRED:
        return Refusal(
            Access.CURSOR_EXPIRED,
            "retention has deleted results that follow this cursor; an empty one starts at the oldest kept",
        )
    return Refusal(
        Access.CURSOR_UNDONE,
        "the store does not have the result at this cursor, as after a failover or a restore;"
        " start from an earlier cursor, or an empty one",
    )
