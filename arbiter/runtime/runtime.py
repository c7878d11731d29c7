"""One replica's live matches: the parts put together, and what callers may ask of them."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import structlog

from arbiter.core.credentials import Credential
from arbiter.core.game import AnyGame
from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Claim, Input, Timeout
from arbiter.match.record import Record, record_of
from arbiter.runtime import retention
from arbiter.runtime.driver import Driver
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import StoreHealth
from arbiter.runtime.house import House, HouseBots
from arbiter.runtime.ids import new_id
from arbiter.runtime.limits import Limits
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.match_cache import MatchCache
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.orders import Order
from arbiter.runtime.players import Players
from arbiter.runtime.reasons import Access
from arbiter.runtime.sequencer import Sequencer
from arbiter.runtime.signals import Signals
from arbiter.runtime.timekeeper import Timekeeper
from arbiter.store.database import Database, StoreError, Topic
from arbiter.store.matches import MatchStore
from arbiter.store.players import PlayerStore

log = structlog.get_logger()


@dataclass(frozen=True)
class Policy:
    limits: Limits = field(default_factory=Limits)
    # A match with no running clock is aborted after this long with no input.
    idle_seconds: float = 24 * 3600
    # Matches are deleted this long after they end. None keeps them.
    retention_seconds: float | None = None
    # How often to renew the lease, and to look for what a lost notification would have said.
    poll_seconds: float = 1.0


class Runtime:
    """Made and used on one event loop. A method that needs the store raises StoreError when it fails."""

    def __init__(
        self, database: Database, games: Mapping[str, AnyGame], house_bots: HouseBots, policy: Policy
    ) -> None:
        self.database = database
        self.games = games
        self.house_bots = house_bots
        self.policy = policy
        # How often to look for news unprompted. On a store of our own, none should be missed.
        self.look_seconds = policy.poll_seconds * (1 if database.shared else 30)
        self.store = store = MatchStore(database)
        self.metrics = metrics = Metrics(games, policy.limits)
        self.time = time = FairTime()
        self.health = health = StoreHealth(time, metrics)
        self.signals = Signals()
        self.players = Players(PlayerStore(database), self.signals)
        name, shared = new_id(), database.shared
        self.sequencer = sequencer = Sequencer(store, shared, name, time, health, metrics, self)
        self.cache = cache = MatchCache(store, games, sequencer, time, metrics)
        self._timekeeper = Timekeeper(cache.by_id, sequencer, time, health, metrics, policy.idle_seconds)
        self._house = House(house_bots, sequencer)
        self.driver = Driver(
            name, shared, store, cache, sequencer, self._timekeeper, self._house, health, metrics
        )
        # The exception of a background task that died. The server cannot go on without any of them.
        self.crashed: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        """Returns once every match that nobody drives has been resumed."""
        self.database.listen(self._hear)
        await self.driver.hold()
        self.spawn(self.sequencer.run())
        self.spawn(self._timekeeper.run())
        self.spawn(self.driver.run(self.policy.poll_seconds))
        self.spawn(retention.delete_old_guests(self.players))
        if seconds := self.policy.retention_seconds:
            self.spawn(retention.delete_ended(self.store, seconds))
            self.spawn(retention.delete_unused_setups(self.store, seconds))

    def stop_clocks(self) -> None:
        """For when calls are refused. Whoever drives the matches next starts their clocks again."""
        self._timekeeper.stopped = True

    async def stop(self) -> None:
        """Only tidies up, since every acknowledged input is durable. It leaves the database open."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.sequencer.flush(), 1)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._house.stop()
        with suppress(StoreError, TimeoutError):
            await asyncio.wait_for(self.store.release(self.driver.name), 1)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs `work` until it returns or the runtime stops."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not self.crashed.done():
                self.crashed.set_result(error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    def knows(self, credential: Credential) -> bool:
        """Whether memory alone shows the token or key to be genuine."""
        match = self.cache.by_id.get(credential.subject)
        return credential.hash in match.tokens if match else self.players.knows(credential)

    async def read(self, match_id: str) -> LiveMatch:
        """The match, with everything that any replica has acknowledged."""
        match = await self.cache.get(match_id)
        await self.refresh([match])
        match.check_usable()
        return match

    async def refresh(self, matches: Iterable[LiveMatch]) -> None:
        shared = self.database.shared
        orders = [
            Order(match, None) for match in matches if (shared or match.behind) and not match.referee.result
        ]
        for order in orders:
            # Or the cache might forget a copy that is about to be listened to.
            order.match.used_at = self.time.now()
            self.sequencer.catch_up(order.match)
        await self.sequencer.submit(orders)
        if any(order.refusal and not order.match.set_aside for order in orders):
            raise StoreError("could not read the newest inputs")

    async def settle(self, order: Order) -> int:
        """Commits one input and returns its index in the match, or raises its Refusal."""
        await self.sequencer.submit_call(order)
        if order.refusal is not None:
            raise Refusal(order.refusal.reason, order.refusal.message)
        order.match.check_usable()
        return order.index

    async def record(self, match: LiveMatch) -> Record:
        record = record_of(match.referee)
        if match.deal:
            await self.sequencer.flush()
            if await self.store.deal_in_play(match.deal):
                raise Refusal(
                    Access.DEAL_IN_PLAY, "the record is released when every match with this seed is over"
                )
        return record

    # The sequencer's audience.

    def created(self, match: LiveMatch) -> LiveMatch:
        match = self.cache.keep(match)
        self.driver.take(match)
        log.info("match created", match_id=match.id, game=match.game_name, seats=len(match.header.seats))
        if match.referee.position is not None:
            self.metrics.matches_started.labels(match.game_name).inc()
        for owner in match.owners():
            self.signals.send(Topic.PLAYER, owner)
        return match

    def changed(self, match: LiveMatch, was_waiting: bool, entry: Input | None) -> None:
        referee = match.referee
        match.wake_listeners()
        if was_waiting or referee.result is not None:
            self._changed_state(match, was_waiting, entry)
        if match.driven and (was_waiting or referee.decision_ms or match.has_house_bots):
            self.driver.attend(match)
        if type(entry) is Timeout:
            self.metrics.timeouts.labels(match.game_name).inc(len(entry.seats))

    def summarized(self, match: LiveMatch) -> None:
        if match.referee.result is not None:
            self.cache.forget(match)
        else:
            # This may be the first that we know of a seat, if its commit lost its reply.
            for owner in match.owners():
                self.signals.send(Topic.PLAYER, owner)

    def lease_lost(self, match: LiveMatch) -> None:
        self.driver.drop(match)
        self.driver.doubt()

    def set_aside(self, match: LiveMatch, error: Exception) -> None:
        match.set_aside = True
        self.cache.report(match.id, error, len(match.revisions))
        self.driver.drop(match)
        self.cache.forget(match)
        # If its stored inputs still replay, the match needs a driver again.
        self.driver.doubt()
        match.wake_listeners()

    def _changed_state(self, match: LiveMatch, was_waiting: bool, entry: Input | None) -> None:
        result, game = match.referee.result, match.game_name
        self.sequencer.summarize(match)
        if result is not None:
            self.driver.drop(match)
        if entry is None:
            return
        if type(entry) is Claim:
            self.signals.send(Topic.PLAYER, entry.player_id)
        if was_waiting and match.referee.position is not None:
            self.metrics.matches_started.labels(game).inc()
        if result is not None and result.abort_cause:
            self.metrics.matches_aborted.labels(game).inc()
            log.info("match aborted", match_id=match.id, game=game, cause=result.abort_cause.value)
        elif result is not None:
            self.metrics.matches_finished.labels(game).inc()
            log.info("match finished", match_id=match.id, game=game, winner=result.winner)

    def _hear(self, topic: Topic, keys: list[str]) -> None:
        # A match that has just been used may be about to get a listener.
        lately = self.time.now() - self.policy.poll_seconds
        for key in keys:
            if topic is not Topic.MATCH:
                self.signals.send(topic, key)
            elif key.isdecimal() and (match := self.cache.by_number.get(int(key))):
                # With no clock or house bot, a driver can wait for its poll, which reads more at once.
                urgent = match.driven and (match.header.clock or match.has_house_bots)
                if urgent or match.listeners or match.used_at > lately:
                    self.sequencer.catch_up(match)
