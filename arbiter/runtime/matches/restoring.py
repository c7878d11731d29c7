"""Rebuilds stored matches. Any error but the store's own means that the match is damaged."""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Final, NamedTuple

from arbiter.core.game import AnyGame
from arbiter.core.refusal import Refusal
from arbiter.match.header import Header
from arbiter.match.outcome import Result
from arbiter.match.setup_cache import SetupCache
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.store.database import StoreError
from arbiter.store.matches import PAGE_INPUTS, MatchStore
from arbiter.store.options import MatchOptions
from arbiter.store.rows import Damaged, StoredInput, StoredMatch

CHECKED_AT_ONCE: Final = 50


class Finding(NamedTuple):
    row: StoredMatch
    cause: str


async def header_of(row: StoredMatch, setups: SetupCache, store: MatchStore) -> Header:
    row.check()
    setup = await setups.fetch(row.setup_digest, store.setup)
    header = Header.load(row.terms, setup, bytes.fromhex(row.secret))
    if header.commitment != row.commitment:
        raise Damaged("its header does not match its commitment")
    return header


def before_inputs(row: StoredMatch, header: Header, now: float) -> LiveMatch:
    match = LiveMatch(header, MatchOptions.load(row.options), dict(json.loads(row.tokens)), now)
    match.note_stored(row.number, row.created_ms, now - row.age_ms / 1000)
    return match


def check_replayed(row: StoredMatch, match: LiveMatch) -> None:
    row.check_input_count(len(match.revisions))
    if row.result and match.referee.result != Result.load(row.result):
        raise Damaged("its inputs do not give its result")


def cause_of(error: Exception) -> str:
    """Any other message is left out, since it could name a card."""
    if isinstance(error, Damaged):
        return str(error)
    return (
        f"its replay fails with {error.reason.name if isinstance(error, Refusal) else type(error).__name__}"
    )


async def find_damage(store: MatchStore, games: Mapping[str, AnyGame]) -> AsyncIterator[Finding]:
    """Replays every match in the store."""
    setups, reached = SetupCache(games), -(2**63)
    await store.fold_tallies()
    while loaded := await store.load_after(reached, CHECKED_AT_ONCE):
        reached = loaded[-1][0].number
        for row, inputs in loaded:
            try:
                await _replay(row, inputs, setups, store)
            except (StoreError, MemoryError):
                raise
            except Exception as error:
                # Retention may have deleted the match meanwhile.
                if row.number in [still.number for still, _ in await store.load_after(row.number - 1, 1)]:
                    yield Finding(row, cause_of(error))


async def _replay(row: StoredMatch, page: list[StoredInput], setups: SetupCache, store: MatchStore) -> None:
    match = before_inputs(row, await header_of(row, setups, store), 0)
    match.replay(page, 0)
    while len(page) == PAGE_INPUTS:
        page = await store.inputs_page(match.head()) or []
        match.replay(page, 0)
    check_replayed(row, match)
