"""Passes the store's word of other replicas' commits on to whoever waits for it here."""

import asyncio
from contextlib import suppress
from typing import Final

from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.driving.roll_call import RollCall
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.presence import Presence
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.signals import Signals
from arbiter.store.database import StoreError, Topic
from arbiter.store.matches import MatchStore

_PLAYERS_AT_ONCE: Final = 1000


class Notifications:
    def __init__(
        self,
        cache: MatchCache,
        sequencer: Sequencer,
        signals: Signals,
        presence: Presence,
        roll_call: RollCall,
        time: FairTime,
    ) -> None:
        self._cache = cache
        self._sequencer = sequencer
        self._signals = signals
        self._presence = presence
        self._roll_call = roll_call
        self._time = time

    def hear(self, topic: Topic, keys: list[str]) -> None:
        if topic is Topic.PRESENCE:
            self._presence.hear(keys)
            return
        if topic is Topic.ROLL_CALL:
            self._roll_call.answer()
            return
        # A match that has just been used may be about to get a listener.
        lately = self._time.now() - self._signals.poll_seconds
        for key in keys:
            if topic is not Topic.MATCH:
                self._signals.send(topic, key)
            elif match := self._cache.by_id.get(key):
                # With no clock or house bot, a driver can wait for its poll, which reads more at once.
                urgent = match.driven and (match.header.clock or match.has_house_bots)
                if urgent or match.has_listeners or match.used_at > lately:
                    self._sequencer.catch_up(match)

    async def look_for_seats(self, store: MatchStore) -> None:
        """A notification can be lost. One look for all who wait spares each of a crowd its own."""
        known: dict[str, int] = {}
        while True:
            await asyncio.sleep(self._signals.poll_seconds)
            found: dict[str, int] = {}
            with suppress(StoreError):
                async for some in slices(self._signals.keys_heard(Topic.PLAYER), _PLAYERS_AT_ONCE):
                    found |= await store.seat_digests(some)
            for player_id, _ in found.items() - known.items():
                self._signals.send(Topic.PLAYER, player_id)
            known = found
