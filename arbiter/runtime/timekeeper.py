"""Fires the timeouts of the matches that this replica drives, and ends those that were abandoned."""

import heapq
from collections.abc import Mapping
from typing import Final

import structlog

from arbiter.match.inputs import Abort, AbortCause, Input, RestartClock, Timeout
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.health import STALL_SECONDS, StoreHealth
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.metrics import Metrics
from arbiter.runtime.orders import ClockOrder
from arbiter.runtime.sequencer import Sequencer

_NEVER: Final = float("inf")

log = structlog.get_logger()


class Timekeeper:
    def __init__(
        self,
        matches: Mapping[str, LiveMatch],
        sequencer: Sequencer,
        time: FairTime,
        health: StoreHealth,
        metrics: Metrics,
        idle_seconds: float,
    ) -> None:
        self._matches = matches
        self._sequencer = sequencer
        self._time = time
        self._health = health
        self._metrics = metrics
        self._idle_seconds = idle_seconds
        # A heap of (time, match id). An alarm may be early, or outlive its match.
        self._alarms: list[tuple[float, str]] = []
        self._stopped = False
        health.on_stall.append(self.restart_all)

    def watch(self, match: LiveMatch) -> None:
        """Sets the match's alarm, if we drive it and it has no earlier one."""
        due_at = self._due_at(match) if match.driven else _NEVER
        if due_at < match.alarm_at:
            match.set_alarm(due_at)
            heapq.heappush(self._alarms, (due_at, match.id))

    def restart(self, match: LiveMatch) -> None:
        """Keeps the arbiter's absence off the match's clock. The input tells other replicas."""
        match.restart_clock(self._time.now())
        if match.restart_due:
            self._sequencer.submit([ClockOrder(match, self._decide)])
        self.watch(match)

    def restart_all(self) -> None:
        for match in self._matches.values():
            if match.referee.decision_ms:
                self.restart(match)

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
                self._ring(self._time.now())

    def _ring(self, now: float) -> None:
        while self._alarms and self._alarms[0][0] <= now:
            alarm_at, match_id = heapq.heappop(self._alarms)
            match = self._matches.get(match_id)
            if match is not None and match.alarm_at == alarm_at:
                match.set_alarm(_NEVER)
                if match.driven and self._due_at(match) <= now:
                    self._fire(match)
                else:
                    self.watch(match)
        if len(self._alarms) > 2 * len(self._matches) + 1024:
            self._alarms = sorted(
                (match.alarm_at, match.id) for match in self._matches.values() if match.alarm_at < _NEVER
            )

    def _fire(self, match: LiveMatch) -> None:
        settled = self._sequencer.submit([ClockOrder(match, self._decide)])
        settled.add_done_callback(lambda _: self.watch(match))

    def _due_at(self, match: LiveMatch) -> float:
        referee = match.referee
        if referee.result is not None:
            return _NEVER
        if referee.position is None and match.start_limit_ms:
            return match.active_at + match.start_limit_ms / 1000
        if referee.position is None or not referee.decision_ms:
            return match.active_at + self._idle_seconds
        return min((self._deadline(match, seat) for seat in referee.to_act), default=_NEVER)

    @staticmethod
    def _deadline(match: LiveMatch, seat: int) -> float:
        # A house bot's thinking is the arbiter's own time.
        if match.referee.seats[seat].house_bot:
            return _NEVER
        return match.opened_at + match.referee.allowance_ms(seat) / 1000

    def _decide(self, match: LiveMatch) -> Input | None:
        referee, now = match.referee, self._time.now()
        if match.restart_due and referee.to_act:
            return RestartClock(referee.decision)
        if not match.driven or self._due_at(match) > now:
            return None
        if referee.position is None or not referee.decision_ms:
            return Abort(AbortCause.IDLE)
        return Timeout(
            referee.decision, tuple(seat for seat in referee.to_act if self._deadline(match, seat) <= now)
        )
