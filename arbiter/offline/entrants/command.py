"""Matches with a command at the table. They are played on a real server, one for each worker.

A worker plays one match at a time, so a bot's clock never runs while it thinks about another match,
and there is no doubt about which match a crash belongs to.
"""

import asyncio
import shlex
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Final

from arbiter.core.game import View
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import Input, Leave, LeaveCause
from arbiter.match.referee import Referee
from arbiter.offline.entrants.house import Player
from arbiter.offline.entrants.process import START_SECONDS, Child, Misconduct
from arbiter.offline.job import Tournament
from arbiter.offline.loop import Stopwatch
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.orders import Order
from arbiter.runtime.wakeup import Wakeup
from arbiter.server.private import host
from arbiter.store.database import Topic
from arbiter.tournament.results import Cause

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


class CommandPlayer:
    def __init__(self, tournament: Tournament, entrant: int) -> None:
        self.server = _server(tournament.setup)
        self.child: Child | None = None
        self.player_id = ""
        self._tournament = tournament
        self._entrant = tournament.plan.entrants[entrant]
        self._output = ""

    def start(self) -> None:
        if self.child is None:
            self.server.run(self._start())

    def sit(self, seed: bytes, seat: int) -> Callable[[View], Any]:
        raise TypeError("the server prompts a command")

    def take_output(self) -> str:
        output, self._output = self._output, ""
        return self.child.take_output() if self.child else output

    def stop(self) -> None:
        if self.child:
            self._output = self.child.take_output()
            self.child.close()
            self.child = None

    async def _start(self) -> None:
        """Waits for its stream, so that starting up is on nobody's clock."""
        replica = self.server.replica
        player, key = await replica.players.create(self._entrant.name)
        self.player_id = player.id
        environment = {"ARBITER_ADDRESS": self.server.address, "ARBITER_KEY": key}
        self.child = Child(shlex.split(self._entrant.source), self._tournament.directory, environment)
        limit = max(START_SECONDS, self._tournament.plan.decision_ms / 1000)
        deadline = replica.time.now() + limit
        while not replica.signals.is_heard(Topic.PLAYER, player.id):
            if replica.time.now() > deadline:
                raise Misconduct(
                    Cause.NO_START, f"it did not open BotService.Play with its key within {limit:g} s"
                )
            try:
                self.child.drain()
            except Misconduct as misconduct:
                raise Misconduct(Cause.NO_START, f"before it connected, {misconduct.detail}") from None
            await asyncio.sleep(_POLL_SECONDS)


class HostedMatch:
    """The runtime keeps the clocks and judges actions. This plays the other seats, and minds the children."""

    def __init__(self, header: Header, players: Mapping[int, Player], watches: list[Stopwatch]) -> None:
        """`players` has the seats that are present."""
        self._header = header
        self._commands = {seat: who for seat, who in players.items() if isinstance(who, CommandPlayer)}
        self._acts = {
            seat: who.sit(header.chosen_seed, seat)
            for seat, who in players.items()
            if seat not in self._commands
        }
        self._server = next(iter(self._commands.values())).server
        self._watches = watches
        self._news = Wakeup()
        self._decision, self._opened_at = 0, 0.0
        self._match: LiveMatch
        # By seat, what was seen here. The referee's departures have the rest.
        self.misconduct: dict[int, Misconduct] = {}

    def play(self, inputs: list[Input]) -> Referee:
        """Plays from `inputs` to the end."""
        return self._server.run(self._play(inputs))

    def wake(self) -> None:
        """The runtime calls this after each input."""
        referee, now = self._match.referee, time.perf_counter()
        if referee.inputs and isinstance(last := referee.inputs[-1], Act) and last.seat in self._commands:
            self._watches[last.seat].add(now - self._opened_at)
        if referee.decision != self._decision:
            self._decision, self._opened_at = referee.decision, now
        self._news.wake()

    async def _play(self, inputs: list[Input]) -> Referee:
        header, loop = self._header, asyncio.get_running_loop()
        seats = [Seat(seat.name) for seat in header.seats]
        for seat, command in self._commands.items():
            seats[seat] = replace(seats[seat], player_id=command.player_id)
        plan = MatchPlan(
            header.setup, tuple(seats), header.clock, header.chosen_seed, no_spectators=True, strict=True
        )
        self._match, _ = await self._server.replica.factory.create(plan)
        referee = self._match.referee
        self._match.add_listener(self)
        self.wake()
        children = {seat: command.child for seat, command in self._commands.items() if command.child}
        for seat, child in children.items():
            child.begin_match()
            loop.add_reader(child.output_fd, self._drain, seat, child)
        try:
            for entry in inputs:
                await self._submit(entry)
            while referee.result is None:
                await self._step(referee)
        finally:
            self._match.remove_listener(self)
            for child in children.values():
                loop.remove_reader(child.output_fd)
        return referee

    async def _step(self, referee: Referee) -> None:
        for seat, misconduct in self.misconduct.items():
            if not referee.has_left(seat):
                return await self._submit(misconduct.leave(seat))
        for seat in referee.to_act:
            if seat in self._acts:
                return await self._ask(referee, seat)
        if self._server.replica.background.crashed.done():
            raise self._server.replica.background.crashed.result()
        return await self._news.wait_up_to(1)

    async def _ask(self, referee: Referee, seat: int) -> None:
        def think(view: View) -> Any:
            began = time.perf_counter()
            action = self._acts[seat](view)
            self._watches[seat].add(time.perf_counter() - began)
            return action

        decision = referee.decision
        try:
            action = await asyncio.to_thread(think, referee.bot_view(seat))
        except Misconduct as misconduct:
            self.misconduct[seat] = misconduct
        else:
            await self._submit(Act(seat, decision, action))

    async def _submit(self, entry: Input) -> None:
        """A refusal needs no answer: the match has moved on, or the runtime has made a forfeit of it."""
        await self._server.replica.matches.submit([Order(self._match, entry)])

    def _drain(self, seat: int, child: Child) -> None:
        try:
            child.drain()
        except Misconduct as misconduct:
            asyncio.get_running_loop().remove_reader(child.output_fd)
            self.misconduct[seat] = misconduct
            self._news.wake()

    def fault_of(self, seat: int, cause: LeaveCause) -> Misconduct:
        """Why a seat left."""
        if seat in self.misconduct and (seat in self._acts or cause is LeaveCause.BOT_FAULT):
            return self.misconduct[seat]
        if cause is LeaveCause.TIMEOUT:
            return Misconduct.timeout(self._match.referee.decision_ms / 1000)
        notes = [
            entry.note
            for entry in self._match.referee.inputs
            if isinstance(entry, Leave) and entry.seat == seat
        ]
        return Misconduct(Cause(cause), notes[0] or "it resigned")
