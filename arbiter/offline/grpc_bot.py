"""A command bot, which plays over gRPC. Its matches are played on a real server, one for each worker.

A worker plays one match at a time, so a bot's clock never runs while it thinks about another match,
and there is no doubt about which match a crash belongs to.
"""

import asyncio
import os
import shlex
import time
from collections.abc import Mapping
from functools import cache
from typing import Final

from arbiter.bots.loop import SeatedBot, next_action, seat_to_ask
from arbiter.core.refusal import Refusal
from arbiter.entrants.base import LiveEntrant, ProcessEntrant
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.own_time import OwnClock
from arbiter.entrants.process import BotProcess
from arbiter.entrants.program import Program
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.act import Act
from arbiter.match.header import Seat, Setup
from arbiter.match.inputs import Input, LeaveCause
from arbiter.match.referee import Referee
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.wakeup import Wakeup
from arbiter.server.private import host
from arbiter.store.database import Topic
from arbiter.store.options import MatchOptions
from arbiter.tournament.forfeits import forfeit_of
from arbiter.tournament.results import Cause
from arbiter.tournament.strikes import strikes_for

_POLL_SECONDS: Final = 0.01


class _Server:
    """It runs only while the worker waits for it, and ends with the worker."""

    def __init__(self, setup: Setup) -> None:
        self.run = asyncio.new_event_loop().run_until_complete
        self._serving = host(setup)
        self.replica, self.address = self.run(self._serving.__aenter__())


@cache
def _server(setup: Setup) -> _Server:
    return _Server(setup)


class CommandEntrant(ProcessEntrant):
    def __init__(self, program: Program, setup: Setup) -> None:
        super().__init__(program)
        self.server = _server(setup)
        self.player_id = ""
        self.watch = Stopwatch()

    def start(self) -> None:
        if self.process is None:
            self.server.run(self._start())

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> None:
        self.watch = watch

    async def _start(self) -> None:
        """Waits for its stream, so that starting up is on nobody's clock."""
        replica = self.server.replica
        player, key = await replica.players.create(self.program.entrant.name)
        self.player_id = player.id
        variables = {"ARBITER_ADDRESS": self.server.address, "ARBITER_KEY": key, **_bypass_proxies()}
        process = self.launch(shlex.split(self.program.entrant.source), variables, piped=False)
        clock = process.clock(self.start_seconds, time.monotonic(), starting=True)
        while not replica.signals.is_heard(Topic.PLAYER, player.id):
            if not clock.next_wait():
                late = f"it did not open BotService.Play with its key within {self.start_seconds:g} s"
                raise Misconduct(Cause.NO_START, late)
            try:
                process.drain()
            except Misconduct as misconduct:
                when = "before it connected over gRPC (for a stdio bot, put stdio: before the command)"
                raise misconduct.at_start(when) from None
            await asyncio.sleep(_POLL_SECONDS)


def _bypass_proxies() -> dict[str, str]:
    """gRPC dials `http_proxy` even for loopback. It reads this variable in place of `no_proxy`."""
    others = os.environ.get("no_grpc_proxy") or os.environ.get("no_proxy")  # noqa: SIM112
    return {"no_grpc_proxy": f"{others},127.0.0.1" if others else "127.0.0.1"}


class CommandMatch:
    """The server keeps the clocks and commits every input, and the worker's own referee follows it."""

    def __init__(
        self, referee: Referee, entrants: Mapping[int, LiveEntrant], bots: list[SeatedBot | None]
    ) -> None:
        """`entrants` has the seats that are present, and `bots` those of them that the worker asks itself."""
        self._referee = referee
        self._entrants = entrants
        self._bots = bots
        self._commands = {seat: who for seat, who in entrants.items() if isinstance(who, CommandEntrant)}
        any_command = next(iter(self._commands.values()))
        self._server = any_command.server
        self._in_process = any_command.program.in_process
        self._news = Wakeup()
        self._time = self._server.replica.time
        self._decision, self._opened_at = 0, 0.0
        # By seat, for the commands that have been waited for in this decision.
        self._clocks: dict[int, OwnClock] = {}
        self._match: LiveMatch
        # By seat, what was seen here. The server sees a command's timeouts and illegal actions.
        self._misconduct: dict[int, Misconduct] = {}

    def play(self, absent: Mapping[int, Misconduct]) -> dict[int, Misconduct]:
        """Plays to the end, with the `absent` seats leaving first. Returns why each other seat left."""
        self._misconduct = dict(absent)
        self._server.run(self._play())
        for seat, misconduct in self._misconduct.items():
            # It may have failed once its match was decided, which costs it nothing but a new start.
            if seat in self._entrants and strikes_for(misconduct.cause, misconduct.out_of_step):
                self._entrants[seat].stop()
        departures = [gone for gone in self._referee.departures if gone.seat not in absent]
        return {gone.seat: self._fault_of(gone.seat, gone.cause) for gone in departures}

    def wake(self) -> None:
        """The server calls this after each input."""
        referee, now = self._match.referee, time.monotonic()
        if referee.inputs and isinstance(last := referee.inputs[-1], Act) and last.seat in self._commands:
            clock = self._clocks.get(last.seat)
            self._commands[last.seat].watch.add(now - self._opened_at - (clock.delay if clock else 0))
        if referee.decision != self._decision:
            self._decision, self._opened_at, self._clocks = referee.decision, now, {}
        self._news.wake()

    async def _play(self) -> None:
        header, loop = self._referee.header, asyncio.get_running_loop()
        seats = [Seat(seat.name) for seat in header.seats]
        for seat, command in self._commands.items():
            seats[seat] = Seat(seats[seat].name, player_id=command.player_id)
        plan = MatchPlan(
            header.setup,
            tuple(seats),
            header.clock,
            header.chosen_seed,
            strict=True,
            options=MatchOptions(no_spectators=True),
        )
        self._match, _ = await self._server.replica.factory.create(plan)
        self._match.add_listener(self)
        self.wake()
        processes = {seat: command.process for seat, command in self._commands.items() if command.process}
        for seat, process in processes.items():
            process.begin_match()
            loop.add_reader(process.output_fd, self._drain, seat, process)
        try:
            while self._referee.result is None:
                if entry := await self._next_input():
                    # A refusal needs no answer: it means that the match has moved on.
                    await self._server.replica.matches.submit([Order(self._match, entry)])
                self._referee.play(self._match.referee.inputs[len(self._referee.inputs) :])
        finally:
            self._time.paused = False
            self._match.remove_listener(self)
            for process in processes.values():
                loop.remove_reader(process.output_fd)

    async def _next_input(self) -> Input | None:
        referee, crashed = self._referee, self._server.replica.background.crashed
        for seat, misconduct in self._misconduct.items():
            if not referee.has_left(seat):
                return misconduct.leave(seat)
        if (seat := seat_to_ask(referee, self._bots)) >= 0:
            # The worker times this bot itself.
            self._time.paused = True
            try:
                # A bot in this process needs the main thread.
                if self._in_process:
                    return next_action(referee, self._bots)
                return await asyncio.to_thread(next_action, referee, self._bots)
            except (Misconduct, Refusal) as error:
                self._misconduct[seat] = Misconduct.of(error)
        elif crashed.done():
            raise crashed.result()
        elif len(referee.inputs) == len(self._match.referee.inputs):
            await self._news.wait_up_to(self._hold_clocks())
        return None

    def _hold_clocks(self) -> float:
        """Holds the server's clocks while they are ahead of a command's own time. Returns a time to wait."""
        limit, charged = self._referee.decision_ms / 1000, self._match.elapsed_ms(self._time.now()) / 1000
        waits, self._time.paused = [], False
        for seat in self._referee.to_act:
            process = self._commands[seat].process
            assert process is not None
            clock = self._clocks.setdefault(seat, process.clock(limit, self._opened_at, starting=False))
            if wait := clock.next_wait():
                waits.append(wait)
                self._time.paused |= charged > max(clock.used, limit / 2)
        return min(waits, default=1)

    def _drain(self, seat: int, process: BotProcess) -> None:
        try:
            process.drain()
        except Misconduct as misconduct:
            asyncio.get_running_loop().remove_reader(process.output_fd)
            self._misconduct[seat] = misconduct
            self._news.wake()

    def _fault_of(self, seat: int, cause: LeaveCause) -> Misconduct:
        if seat in self._misconduct and (seat not in self._commands or cause is LeaveCause.BOT_FAULT):
            return self._misconduct[seat]
        if cause is LeaveCause.TIMEOUT:
            self._commands[seat].watch.add(self._commands[seat].decision_seconds)
        return Misconduct(*forfeit_of(self._referee, seat, cause))
