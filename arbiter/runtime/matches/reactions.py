"""What follows from a change to a match: its streams wake, its driver acts, and it is counted and logged."""

import structlog

from arbiter.match.events import Departure
from arbiter.match.inputs import Claim, Input, Leave, Timeout
from arbiter.runtime.bounded_log import BoundedLog, seat_fields
from arbiter.runtime.driving.driver import Driver
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.results.ratings import RATED_RESULTS
from arbiter.runtime.signals import ANYWHERE, Signals
from arbiter.store.database import Topic
from arbiter.store.database.heads import Loss
from arbiter.store.feed import NEW_RESULTS

log = structlog.get_logger()


class Reactions:
    """The sequencer's Observer."""

    def __init__(
        self, cache: MatchCache, sequencer: Sequencer, driver: Driver, signals: Signals, metrics: Metrics
    ) -> None:
        self._cache = cache
        self._sequencer = sequencer
        self._driver = driver
        self._signals = signals
        self._metrics = metrics
        self._log = BoundedLog()

    def created(self, match: LiveMatch) -> LiveMatch:
        match = self._cache.keep(match)
        self._driver.take(match)
        log.info("match created", match_id=match.id, game=match.game_name, seats=len(match.header.seats))
        if match.referee.position is not None:
            self._metrics.matches_started[match.game_name].inc()
        self._signal_owners(match, match.id)
        if match.referee.result is not None:
            self._changed_state(match, False, None)
            self._report_end(match)
        return match

    def changed(self, match: LiveMatch, was_waiting: bool, entry: Input | None) -> None:
        referee = match.referee
        match.wake_listeners()
        if type(entry) is Timeout or type(entry) is Leave:
            self._report_setback(match, entry)
        if was_waiting or referee.result is not None:
            self._changed_state(match, was_waiting, entry)
        if match.driven and (was_waiting or referee.decision_ms or match.has_house_bots):
            self._driver.attend(match)

    def summarized(self, match: LiveMatch) -> None:
        if match.referee.result is not None:
            self._cache.forget(match)
            self._signals.send(Topic.RESULTS, NEW_RESULTS)
            if match.options.rated:
                self._signals.send(Topic.RESULTS, RATED_RESULTS)
        else:
            # This may be the first that we know of a seat, if its commit lost its reply.
            self._signal_owners(match)

    def lease_lost(self, match: LiveMatch) -> None:
        self._driver.drop(match)
        self._driver.recheck()

    def set_aside(self, match: LiveMatch, error: Exception) -> None:
        match.put_aside()
        self._cache.report(match.id, error, len(match.revisions))
        self._let_go(match)

    def lost(self, match: LiveMatch, loss: Loss) -> None:
        match.put_aside(loss)
        event = "match rewound" if loss is Loss.INPUTS else "match lost"
        log.error(event, match_id=match.id, inputs_applied=len(match.revisions))
        self._metrics.store_losses[loss.value].inc()
        self._let_go(match)

    def _let_go(self, match: LiveMatch) -> None:
        self._driver.drop(match)
        self._cache.forget(match)
        # If its stored inputs still replay, the match needs a driver again.
        self._driver.recheck()
        match.wake_listeners()
        self._signal_owners(match)

    def _signal_owners(self, match: LiveMatch, where: str = ANYWHERE) -> None:
        for owner in match.owners():
            self._signals.send(Topic.PLAYER, owner, where)

    def _report_setback(self, match: LiveMatch, entry: Timeout | Leave) -> None:
        """A forfeit's note stays out of the log, since it may name a card."""
        if isinstance(entry, Timeout):
            self._metrics.timeouts[match.game_name].inc(len(entry.seats))
            for seat in entry.seats:
                self._log.write("seat timed out", **seat_fields(match, seat), decision=entry.decision)
        for event in match.referee.events[match.revisions[-1] :]:
            if isinstance(event, Departure):
                self._metrics.departures[event.cause.value].inc()
                self._log.write("seat left", **seat_fields(match, event.seat), cause=event.cause.value)

    def _changed_state(self, match: LiveMatch, was_waiting: bool, entry: Input | None) -> None:
        self._sequencer.summarize(match)
        if match.referee.result is not None:
            self._driver.drop(match)
        if entry is None:
            return
        if type(entry) is Claim:
            self._signals.send(Topic.PLAYER, entry.player_id)
        if was_waiting and match.referee.position is not None:
            self._metrics.matches_started[match.game_name].inc()
        self._report_end(match)

    def _report_end(self, match: LiveMatch) -> None:
        result, game = match.referee.result, match.game_name
        if result is not None and result.abort_cause:
            self._metrics.matches_aborted[game].inc()
            log.info("match aborted", match_id=match.id, game=game, cause=result.abort_cause.value)
        elif result is not None:
            self._metrics.matches_finished[game].inc()
            log.info("match finished", match_id=match.id, game=game, winner=result.winner)
