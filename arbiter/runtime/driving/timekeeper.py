"""Fires the timeouts of the matches that this replica drives, and ends those that were abandoned."""

import heapq
from collections import deque
from collections.abc import Mapping
from typing import Final

import structlog

from arbiter.match.inputs import Abort, AbortCause, Input, RestartClock, Timeout
from arbiter.runtime.driving.roll_call import RollCall
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import STALL_SECONDS, StoreHealth
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import ClockOrder
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.metrics import Metrics

# A tick restarts at most this many clocks and rings as many alarms, once those before are committed.
CLOCKS_PER_TICK: Final = 500
# How many old alarms a tick sorts out, when most have outlived their matches.
_ALARMS_SIFTED_PER_TICK: Final = 4_000
# The share of its idle time that a match still has when the arbiter is back from an outage.
IDLE_SHARE_KEPT: Final = 0.1
_NEVER: Final = float("inf")

log = structlog.get_logger()


class Timekeeper:
    def __init__(
        self,
        matches: Mapping[str, LiveMatch],
        sequencer: Sequencer,
        roll_call: RollCall,
        time: FairTime,
        health: StoreHealth,
        metrics: Metrics,
        idle_seconds: float,
    ) -> None:
        self._matches = matches
        self._sequencer = sequencer
        self._roll_call = roll_call
        self._time = time
        self._health = health
        self._metrics = metrics
        self._idle_seconds = idle_seconds
        # A heap of (time, match id). An alarm may be early, or outlive its match.
        self._alarms: list[tuple[float, str]] = []
        self._unsifted: deque[tuple[float, str]] = deque()
        # The matches that have yet to be restarted after a stall. None of them times out before it is.
        self._stalled: dict[str, LiveMatch] = {}
        self._uncommitted = 0
        self._stopped = False
        self._back_at = time.now()
        health.on_stall.append(self._note_stall)
        health.on_change.append(self._note_outage)

    def watch(self, match: LiveMatch) -> None:
        """Sets the match's alarm, if we drive it and it has no earlier one."""
        due_at = self._due_at(match) if match.driven else _NEVER
        if due_at < match.alarm_at:
            match.set_alarm(due_at)
            heapq.heappush(self._alarms, (due_at, match.id))

    def resume(self, match: LiveMatch) -> None:
        """Takes up a match whose last driver is gone."""
        self._note_outage()
        self._restart(match)

    def _restart(self, match: LiveMatch) -> None:
        """Keeps the arbiter's absence off the match's clock. The input tells other replicas."""
        self._stalled.pop(match.id, None)
        match.restart_clock(self._time.now())
        if match.restart_due:
            self._fire(match)
        self.watch(match)

    def stop(self) -> None:
        """For when calls are refused. Whoever drives the matches next starts their clocks again."""
        self._stopped = True

    async def run(self) -> None:
        while True:
            lag = await self._time.tick()
            self._metrics.lag_seconds.observe(lag)
            if lag > STALL_SECONDS:
                log.warning("arbiter stalled", seconds=round(lag, 3))
                self._health.stalled()
            if self._health.up and not self._stopped:
                self._sift_alarms()
                self._ring(self._time.now())
                self._restart_some()

    def _note_outage(self) -> None:
        self._back_at = self._time.now()

    def _note_stall(self) -> None:
        self._stalled = dict(self._matches)

    def _restart_some(self) -> None:
        for _ in range(min(len(self._stalled), CLOCKS_PER_TICK - self._uncommitted)):
            match = self._stalled.popitem()[1]
            if match.referee.decision_ms:
                self._restart(match)

    def _ring(self, now: float) -> None:
        for _ in range(CLOCKS_PER_TICK - self._uncommitted):
            if not self._alarms or self._alarms[0][0] > now:
                return
            if match := self._match_of(heapq.heappop(self._alarms)):
                match.set_alarm(_NEVER)
                if not match.driven or (due_at := self._due_at(match)) > now:
                    self.watch(match)
                elif due_at <= self._roll_call.all_present_at:
                    self._fire(match)
                else:
                    # Every later alarm would have to wait too.
                    self._roll_call.call()
                    self.watch(match)
                    return

    def _sift_alarms(self) -> None:
        if not self._unsifted and len(self._alarms) > 2 * len(self._matches) + 1024:
            self._unsifted, self._alarms = deque(self._alarms), []
        for _ in range(min(len(self._unsifted), _ALARMS_SIFTED_PER_TICK)):
            if self._match_of(alarm := self._unsifted.popleft()):
                heapq.heappush(self._alarms, alarm)

    def _match_of(self, alarm: tuple[float, str]) -> LiveMatch | None:
        """None if the match is gone, or has set another alarm."""
        match = self._matches.get(alarm[1])
        return match if match is not None and match.alarm_at == alarm[0] else None

    def _fire(self, match: LiveMatch) -> None:
        def settled(_: object) -> None:
            self._uncommitted -= 1
            self.watch(match)

        self._uncommitted += 1
        self._sequencer.submit([ClockOrder(match, self._decide)]).add_done_callback(settled)

    def _due_at(self, match: LiveMatch) -> float:
        referee = match.referee
        if referee.result is not None:
            return _NEVER
        if referee.position is None and match.options.start_limit_ms:
            return self._idle_at(match, match.options.start_limit_ms / 1000)
        if referee.position is None or not referee.decision_ms:
            return self._idle_at(match, self._idle_seconds)
        return min((self._deadline(match, seat) for seat in referee.to_act), default=_NEVER)

    def _idle_at(self, match: LiveMatch, seconds: float) -> float:
        return max(match.active_at + seconds, self._back_at + IDLE_SHARE_KEPT * seconds)

    def _deadline(self, match: LiveMatch, seat: int) -> float:
        # A house bot's thinking is the arbiter's own time.
        if match.referee.house_bot_at(seat):
            return _NEVER
        return (
            match.opened_at
            + self._time.extra_seconds(match.opened_at)
            + match.referee.allowance_ms(seat) / 1000
        )

    def _decide(self, match: LiveMatch) -> Input | None:
        referee, now = match.referee, self._time.now()
        if self._stalled.pop(match.id, None) and referee.decision_ms:
            match.restart_clock(now)
        if match.restart_due and referee.to_act:
            return RestartClock(referee.decision)
        now = min(now, self._roll_call.all_present_at)
        if not match.driven or self._due_at(match) > now:
            return None
        if referee.position is None or not referee.decision_ms:
            return Abort(AbortCause.IDLE)
        return Timeout(
            referee.decision, tuple(seat for seat in referee.to_act if self._deadline(match, seat) <= now)
        )
