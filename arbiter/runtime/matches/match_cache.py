"""The matches that this replica has in memory, and the way to fetch any other."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Final

import structlog

from arbiter.core.credentials import is_id
from arbiter.core.refusal import General, Refusal
from arbiter.match.setup_cache import SetupCache
from arbiter.runtime.costs.accounts import Account
from arbiter.runtime.costs.paying import PAYER, spawn
from arbiter.runtime.costs.slicing import rest, slices
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.finished_matches import FinishedMatches
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import BYTES_PER_INPUT, LiveMatch, damaged, not_found
from arbiter.runtime.matches.restoring import before_inputs, cause_of, check_replayed, header_of
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.metrics import Metrics
from arbiter.store.database import StoreError
from arbiter.store.matches import PAGE_INPUTS, MatchStore
from arbiter.store.rows import StoredInput, StoredMatch

# A match that another replica drives is forgotten when nobody here has used it for this long.
UNUSED_SECONDS: Final = 60.0
LOADED_AT_ONCE: Final = 50
MAX_DAMAGED: Final = 10_000

log = structlog.get_logger()


@dataclass
class _Fetch:
    """One replay for all who ask at once. It ends when the last of them hangs up."""

    task: asyncio.Task[LiveMatch]
    payer: Account | None
    callers: int = 0


class MatchCache:
    """Only unfinished matches are kept. One that is over is replayed from the store when it is needed."""

    def __init__(
        self,
        store: MatchStore,
        shared: bool,
        setups: SetupCache,
        sequencer: Sequencer,
        time: FairTime,
        metrics: Metrics,
    ) -> None:
        self.by_id: dict[str, LiveMatch] = {}
        self._store = store
        self._shared = shared
        self._setups = setups
        self._sequencer = sequencer
        self._time = time
        self._metrics = metrics
        self._fetches: dict[str, _Fetch] = {}
        self._finished = FinishedMatches(time)
        # The ids of matches whose replay has failed, and would again.
        self._damaged: set[str] = set()

    def keep(self, match: LiveMatch) -> LiveMatch:
        """Returns the kept copy, which is another one if it got here first."""
        return self.by_id.setdefault(match.id, match)

    def forget(self, match: LiveMatch) -> None:
        if self.by_id.get(match.id) is match:
            del self.by_id[match.id]

    def forget_unused(self) -> None:
        cutoff = self._time.now() - UNUSED_SECONDS
        for match in list(self.by_id.values()):
            if not match.driven and not match.has_listeners and match.used_at < cutoff:
                self.forget(match)
        self._finished.forget_old()

    def doubt_store(self) -> None:
        """After a failover, forgets what is not compared with the store at each use, as inputs are."""
        self._damaged.clear()
        for match in self.by_id.values():
            match.set_tokens({})

    async def get(self, match_id: str) -> LiveMatch:
        """The match, which may be behind the store. Matches.read gives one that is not."""
        match = self.by_id.get(match_id)
        if match is not None and match.referee.result is None:
            match.note_use(self._time.now())
            return match
        if match := match or self._finished.get(match_id):
            # Nothing else would notice that a failover has lost its end.
            if not self._shared or await self._store.inputs_page(match.head()) is not None:
                return match
            self.forget(match)
            self._finished.forget(match)
        if match_id in self._damaged:
            raise damaged()
        fetch = self._fetches.get(match_id)
        if fetch is None or fetch.task.done():
            fetch = self._fetches[match_id] = _Fetch(spawn(self._fetch(match_id)), PAYER.get())
        fetch.callers += 1
        try:
            return await asyncio.shield(fetch.task)
        except Refusal as refusal:
            if refusal.reason is not General.LIMIT_REACHED or fetch.payer is PAYER.get():
                raise
        finally:
            fetch.callers -= 1
            if not fetch.callers:
                if self._fetches.get(match_id) is fetch:
                    del self._fetches[match_id]
                if not fetch.task.cancel() and not fetch.task.cancelled():
                    # Marks a failure as seen, in case its callers went just then.
                    fetch.task.exception()
        # The limit was another caller's.
        return await self.get(match_id)

    async def _fetch(self, match_id: str) -> LiveMatch:
        loaded = await self._store.load([match_id]) if is_id(match_id) else []
        if not loaded:
            raise not_found()
        [(row, inputs)] = loaded
        if row.result and (payer := PAYER.get()):
            # An input's stored line takes twice what the input does.
            with payer.holding(3 * BYTES_PER_INPUT * len(inputs)):
                await payer.wait_turn()
                match = await self._rebuild(row, inputs)
        else:
            # Its seats may be waiting for this same fetch, so no caller's debt may slow it.
            PAYER.set(None)
            match = await self._rebuild(row, inputs)
        if match is None:
            raise damaged() if match_id in self._damaged else not_found()
        return match

    async def get_many(self, ids: Sequence[str]) -> list[LiveMatch]:
        """Those of the matches that exist and can be replayed."""
        matches = [self.by_id[id] for id in ids if id in self.by_id]
        missing = [id for id in ids if id not in self.by_id and id not in self._damaged]
        async for some in slices(missing, LOADED_AT_ONCE):
            replayed = 0
            for row, inputs in await self._store.load(some):
                if (replayed := replayed + len(inputs)) > 2 * PAGE_INPUTS:
                    await rest()
                    replayed = len(inputs)
                if (match := await self._rebuild(row, inputs)) is not None:
                    matches.append(match)
        return matches

    async def listings(self, rows: Sequence[StoredMatch]) -> list[Listing]:
        """Leaves out a row that is too damaged to show."""
        listings = []
        for row in rows:
            try:
                listings.append(Listing.of_row(row, await header_of(row, self._setups, self._store)))
            except StoreError:
                raise
            except Exception as error:
                self.report(row.true_id(), error)
        return listings

    async def reread_names(self, ids: Sequence[str]) -> None:
        """Has the copies of these matches drop the names that the store has erased."""
        copies = {id: copy for id in ids if (copy := self.by_id.get(id) or self._finished.get(id))}
        async for some in slices(list(copies), LOADED_AT_ONCE):
            for stored in await self.listings(await self._store.rows(some)):
                copies[stored.header.match_id].erase_names(
                    stored.header, [number for number, seat in enumerate(stored.seats) if not seat.name]
                )

    def try_again(self, match_id: str) -> None:
        """Forgets that the match was damaged, since it may have been mended."""
        self._damaged.discard(match_id)

    def report(self, match_id: str, error: Exception, inputs_applied: int = 0) -> None:
        log.error("match set aside", match_id=match_id, cause=cause_of(error), inputs_applied=inputs_applied)
        self._metrics.matches_set_aside.inc()

    async def _rebuild(self, row: StoredMatch, inputs: list[StoredInput]) -> LiveMatch | None:
        match = None
        try:
            header = await header_of(row, self._setups, self._store)
            now = self._time.now()
            match = before_inputs(row, header, now)
            match.replay(inputs, now)
            if len(inputs) == PAGE_INPUTS and not await self._replay_rest(match):
                again = await self._store.load([row.id])
                return await self._rebuild(*again[0]) if again else None
            check_replayed(row, match)
        except (StoreError, MemoryError):
            raise
        except Exception as error:
            self.report(row.true_id(), error, len(match.revisions) if match else 0)
            if len(self._damaged) >= MAX_DAMAGED:
                self._damaged.pop()
            self._damaged.add(row.id)
            return None
        if match.referee.result is not None:
            if len(match.revisions) > PAGE_INPUTS:
                self._finished.keep(match)
            return match
        if match.id not in self.by_id:
            # Inputs may have been committed since the read began.
            self._sequencer.catch_up(match)
        return self.keep(match)

    async def _replay_rest(self, match: LiveMatch) -> bool:
        """Reads and replays a long match a page at a time. False if the store lost some of it meanwhile."""
        async with AsyncExitStack() as stack:
            if payer := PAYER.get():
                await stack.enter_async_context(payer.place("replay", 1))
            while inputs := await self._store.inputs_page(match.head()):
                if payer:
                    # It counts, but is never refused, since other callers may be waiting for it too.
                    payer.hold(size := BYTES_PER_INPUT * len(inputs))
                    stack.callback(payer.release, size)
                await rest()
                match.replay(inputs, self._time.now())
        return inputs is not None
