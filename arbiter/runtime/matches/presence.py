"""Which seats have a stream open. It lives beside the matches, and never changes or wakes one.

Opening or closing a stream only counts and logs it. One loop passes the changes on, a few times a second and
all at once: to this replica's watchers and, through a shared store, to the other replicas'.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Final

from arbiter.runtime.bounded_log import BoundedLog, seat_fields
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.wakeup import Listener, Wakeup
from arbiter.store.database import StoreError
from arbiter.store.presence import PresenceStore

# The least time between two passes, so a seat that comes and goes quickly costs its watchers little.
PAUSE_SECONDS: Final = 0.25
MATCHES_AT_ONCE: Final = 1_000


@dataclass(slots=True)
class _Watched:
    # The seats that are connected to other replicas.
    elsewhere: set[int]
    listeners: set[Listener] = field(default_factory=set)


class PresenceWatch:
    """One stream's cursor on a match's connected seats."""

    def __init__(self, latest: Callable[[], list[int]]) -> None:
        self._latest = latest
        self._told: list[int] | None = None

    def news(self) -> list[int] | None:
        """The connected seats, or None if they are the same as when this was last asked."""
        before, self._told = self._told, self._latest()
        return None if self._told == before else self._told


class Presence:
    def __init__(self, store: PresenceStore, shared: bool, poll_seconds: float) -> None:
        self._store = store
        self._shared = shared
        self._poll_seconds = poll_seconds
        # By match id, the seat of each stream that is open here.
        self._here: dict[str, list[int]] = {}
        self._watched: dict[str, _Watched] = {}
        # The ids of the matches that have changed here, and of the watched ones that may have elsewhere.
        self._changed: set[str] = set()
        self._stale: set[str] = set()
        self._store_in_doubt = False
        self._work = Wakeup()
        self._log = BoundedLog()

    def opened(self, match: LiveMatch, seat: int) -> None:
        """A WatchMatch or Play stream now holds the seat. Each call is followed by one of `closed`."""
        self._here.setdefault(match.id, []).append(seat)
        self._note_change(match.id)
        self._log.write("stream opened", **seat_fields(match, seat))

    def closed(self, match: LiveMatch, seat: int) -> None:
        seats = self._here[match.id]
        seats.remove(seat)
        if not seats:
            del self._here[match.id]
        self._note_change(match.id)
        self._log.write("stream closed", **seat_fields(match, seat))

    def count_here(self) -> int:
        return sum(len(set(seats)) for seats in self._here.values())

    async def read(self, match: LiveMatch) -> list[int]:
        """The seats that are connected now."""
        return self._connected(match, (await self._elsewhere([match.id]))[match.id])

    @asynccontextmanager
    async def watching(self, match: LiveMatch, listener: Listener) -> AsyncIterator[PresenceWatch]:
        """`listener` is woken whenever the watch may have news."""
        elsewhere = (await self._elsewhere([match.id]))[match.id]
        watched = self._watched.setdefault(match.id, _Watched(elsewhere))
        watched.listeners.add(listener)
        try:
            yield PresenceWatch(lambda: self._connected(match, watched.elsewhere))
        finally:
            watched.listeners.remove(listener)
            if not watched.listeners:
                del self._watched[match.id]

    def hear(self, match_ids: list[str]) -> None:
        """Another replica has published these matches."""
        if watched := [id for id in match_ids if id in self._watched]:
            self._stale.update(watched)
            self._work.wake()

    def doubt_store(self) -> None:
        """The store may have lost what we published, or kept what we took back."""
        self._store_in_doubt = True

    async def run(self) -> None:
        now, poll_at = asyncio.get_running_loop().time, 0.0
        while True:
            await self._work.wait_up_to(self._poll_seconds)
            changed, self._changed = self._changed, set()
            self._wake([id for id in changed if id in self._watched])
            if self._shared:
                if now() >= poll_at:
                    # A notification can be lost, and a replica that dies sends none.
                    self._stale.update(self._watched)
                    poll_at = now() + self._poll_seconds
                try:
                    await self._publish(changed)
                    await self._read_stale()
                except StoreError:
                    self.doubt_store()
            await asyncio.sleep(PAUSE_SECONDS)

    async def delete_lapsed(self) -> None:
        while self._shared:
            await asyncio.sleep(60)
            with suppress(StoreError):
                while await self._store.delete_lapsed(MATCHES_AT_ONCE):
                    await asyncio.sleep(PAUSE_SECONDS)

    def _note_change(self, match_id: str) -> None:
        if self._shared or match_id in self._watched:
            self._changed.add(match_id)
            self._work.wake()

    def _connected(self, match: LiveMatch, elsewhere: set[int]) -> list[int]:
        if match.referee.result is not None:
            return []
        house_bots = [number for number, seat in enumerate(match.header.seats) if seat.house_bot]
        return sorted(elsewhere.union(self._here.get(match.id, ()), house_bots))

    async def _elsewhere(self, match_ids: Sequence[str]) -> dict[str, set[int]]:
        return await self._store.elsewhere(match_ids) if self._shared else {id: set() for id in match_ids}

    async def _publish(self, match_ids: set[str]) -> None:
        if self._store_in_doubt:
            self._store_in_doubt = False
            match_ids = match_ids.union(await self._store.published(), self._here)
        async for some in slices(list(match_ids), MATCHES_AT_ONCE):
            await self._store.publish({id: sorted(set(self._here.get(id, ()))) for id in some})

    async def _read_stale(self) -> None:
        stale, self._stale = self._stale, set()
        async for some in slices(list(stale), MATCHES_AT_ONCE):
            for id, seats in (await self._elsewhere(some)).items():
                if (watched := self._watched.get(id)) and watched.elsewhere != seats:
                    watched.elsewhere = seats
                    self._wake([id])

    def _wake(self, match_ids: list[str]) -> None:
        for id in match_ids:
            for listener in self._watched[id].listeners:
                listener.wake()
