"""Wires the parts of arbiter.runtime into one replica, and starts and stops their background work."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from arbiter.core.game import AnyGame
from arbiter.match.setup_cache import SetupCache
from arbiter.runtime.background import Background
from arbiter.runtime.costs.accounts import Accounts
from arbiter.runtime.costs.arrivals import Arrivals
from arbiter.runtime.driving.driver import Driver
from arbiter.runtime.driving.house import HouseBots, HouseSeats
from arbiter.runtime.driving.roll_call import RollCall
from arbiter.runtime.driving.timekeeper import Timekeeper
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import StoreHealth
from arbiter.runtime.ids import new_id
from arbiter.runtime.lobby.invitations import Invitations
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.lobby.quick_match import QuickMatch
from arbiter.runtime.lobby.rematches import Rematches
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.notifications import Notifications
from arbiter.runtime.matches.presence import Presence
from arbiter.runtime.matches.reactions import Reactions
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.players.erasure import Eraser
from arbiter.runtime.players.registry import Players
from arbiter.runtime.policy import Policy
from arbiter.runtime.results import retention
from arbiter.runtime.results.feed import ResultsFeed
from arbiter.runtime.results.ratings import count_results
from arbiter.runtime.signals import Signals
from arbiter.runtime.tournaments.driver import TournamentDriver
from arbiter.runtime.tournaments.registry import Tournaments
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.store.collections import CollectionStore
from arbiter.store.database import Database, StoreError
from arbiter.store.erasure import ErasureStore
from arbiter.store.invitations import InvitationStore
from arbiter.store.matches import MatchStore
from arbiter.store.modes import ModeStore
from arbiter.store.players import PlayerStore
from arbiter.store.presence import PresenceStore
from arbiter.store.ratings import RatingStore
from arbiter.store.tickets import TicketStore
from arbiter.store.tournaments import TournamentStore


class Replica:
    """Made and used on one event loop. No part is handed the replica: each gets just what it uses."""

    def __init__(
        self,
        database: Database,
        games: Mapping[str, AnyGame],
        house_bots: HouseBots,
        workers: WorkerPool,
        policy: Policy,
        keyless: bool,
    ) -> None:
        name, shared = new_id(), database.shared
        self.database = database
        self.workers = workers
        self.policy = policy
        self.store = store = MatchStore(database)
        self.setups = setups = SetupCache(games)
        self.background = background = Background()
        self.metrics = metrics = Metrics(games, policy.limits)
        metrics.worker_queue.set_function(lambda: workers.waiting)
        self.time = time = FairTime()
        self.accounts = Accounts(policy.limits, metrics, time, keyless)
        self.arrivals = Arrivals(self.accounts)
        self.health = health = StoreHealth(time, metrics)
        self.signals = signals = Signals(policy.poll_seconds, shared)
        self.players = players = Players(PlayerStore(database), shared)

        self.collections = CollectionStore(database)
        self.sequencer = sequencer = Sequencer(store, self.collections, shared, name, time, health, metrics)
        self.cache = cache = MatchCache(store, shared, setups, sequencer, time, metrics)
        self.matches = matches = Matches(store, shared, cache, sequencer, time)
        self.results = ResultsFeed(store, signals, metrics)
        self.ratings = RatingStore(database)
        self._roll_call = roll_call = RollCall(name, store, time, health)
        self.timekeeper = Timekeeper(
            cache.by_id, sequencer, roll_call, time, health, metrics, policy.idle_seconds
        )
        self._house = HouseSeats(house_bots, sequencer, self.accounts)
        self._driver = Driver(
            name,
            shared,
            store,
            cache,
            sequencer,
            self.timekeeper,
            self._house,
            roll_call,
            time,
            health,
            metrics,
        )
        self._reactions = Reactions(cache, sequencer, self._driver, signals, metrics)
        self.presence = presence = Presence(PresenceStore(database, name), shared, policy.poll_seconds)
        metrics.connected_seats.set_function(presence.count_here)
        self._driver.on_doubt.append(presence.doubt_store)
        self._driver.on_failover.append(players.forget_all)
        self._notifications = Notifications(cache, sequencer, signals, presence, roll_call, time)

        self.seat_tokens = seat_tokens = SeatTokens(store, cache, matches)
        addressed = InvitationStore(database)
        self.factory = factory = MatchFactory(
            matches, sequencer, self._driver, seat_tokens, players, addressed, house_bots, time, policy
        )
        self.invitations = invitations = Invitations(addressed, matches, sequencer, seat_tokens)
        setup_of = partial(setups.fetch, read_text=store.setup)
        self.modes = modes = Modes(ModeStore(database), setups, setup_of, signals)
        self.rematches = Rematches(modes, matches, factory, invitations, seat_tokens)
        self.quick_match = QuickMatch(
            TicketStore(database), modes, matches, factory, signals, background, metrics
        )

        stored = TournamentStore(database)
        self.ledgers = ledgers = WorkerPool(1)
        self._tournament_driver = TournamentDriver(
            name, stored, setup_of, matches, factory, players, ledgers, signals, background, metrics
        )
        self.tournaments = Tournaments(
            stored, self._tournament_driver, setup_of, modes, matches, factory, players, signals
        )
        self.eraser = Eraser(ErasureStore(database), stored, players, invitations, matches, cache, signals)

    async def start(self) -> None:
        """Returns once every match that nobody drives has been resumed."""
        self.database.listen(self._notifications.hear)
        spawn = self.background.spawn
        spawn(self.sequencer.run(self._reactions))
        await self.store.fold_tallies()
        await self.eraser.update_copies()
        await self._driver.renew_lease()
        spawn(self.health.settle_doubts(self.store.probe))
        spawn(self._roll_call.run())
        spawn(self.timekeeper.run())
        spawn(self._driver.run(self.policy.poll_seconds))
        spawn(self.presence.run())
        spawn(self.presence.delete_lapsed())
        spawn(self._tournament_driver.run())
        spawn(self.eraser.make_last_passes())
        spawn(self.eraser.follow_erasures())
        spawn(count_results(self.ratings, self.signals, self.metrics))
        spawn(retention.fold_tallies(self.store))
        spawn(retention.delete_old_guests(self.players))
        if self.database.shared:
            spawn(self._notifications.look_for_seats(self.store))
        if seconds := self.policy.retention_seconds:
            spawn(retention.delete_ended(self.store, seconds))
            spawn(retention.delete_ended(self.tournaments.store, seconds))
            spawn(retention.delete_unused_setups(self.store, seconds))

    async def stop(self) -> None:
        """Only tidies up, since every acknowledged input is durable. It leaves the database open."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.sequencer.flush(), 1)
        await self.background.stop()
        self.ledgers.close()
        await self._house.stop()
        with suppress(StoreError, TimeoutError):
            await asyncio.wait_for(self.store.release_lease(self._driver.name), 1)
