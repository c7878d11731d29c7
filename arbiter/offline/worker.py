"""Plays a job's matches. This is what runs in a worker, on this machine or on a Dask cluster."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any, Final

from arbiter.bots import HOUSE_BOTS
from arbiter.core.game import View
from arbiter.core.refusal import Refusal
from arbiter.match.referee import Referee
from arbiter.offline.entrants.house import HousePlayer, Player
from arbiter.offline.entrants.process import TAIL_BYTES, Misconduct
from arbiter.offline.entrants.python import PythonPlayer
from arbiter.offline.headers import Headers
from arbiter.offline.job import Done, Job, Tournament
from arbiter.offline.loop import Stopwatch, count_actions, play_on
from arbiter.offline.packed_inputs import inputs_text, pack_inputs
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.pairing import FAULT_EXAMPLES
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import Cause, Fault, Results, Thinking, winner_of
from arbiter.tournament.strikes import STRIKES, WITHDRAWAL

# A job hands back what it has after this long, so that little is lost to a kill.
_MAX_JOB_SECONDS: Final = 4.0
_MAX_KEPT_PLAYERS: Final = 16
# Reading the clock costs as much as a quick house bot's decision, so few of their matches are timed.
_TIMED_ONE_IN: Final = 17

_kept: OrderedDict[int, Player] = OrderedDict()


def play(job: Job) -> Done:
    players = _kept if job.keep_bots else OrderedDict()
    for entrant in job.fixtures.entrants:
        if entrant not in players:
            players[entrant] = _player(job.tournament, entrant)
        players.move_to_end(entrant)
    while len(players) > _MAX_KEPT_PLAYERS:
        players.popitem(last=False)[1].stop()
    try:
        return _JobRun(job, {entrant: players[entrant] for entrant in job.fixtures.entrants}).play()
    finally:
        if not job.keep_bots:
            for player in players.values():
                player.stop()


def _player(tournament: Tournament, number: int) -> Player:
    entrant = tournament.plan.entrants[number]
    if entrant.kind is Kind.HOUSE:
        return HousePlayer(HOUSE_BOTS[tournament.setup.game.name][entrant.source])
    if entrant.kind is Kind.PYTHON:
        return PythonPlayer(tournament, number)
    # Only now is there any need to import a server.
    from arbiter.offline.entrants.command import CommandPlayer

    return CommandPlayer(tournament, number)


def _absent(view: View) -> Any:
    raise AssertionError("a seat that has left was asked to act")


class _JobRun:
    def __init__(self, job: Job, players: dict[int, Player]) -> None:
        self._job = job
        self._players = players
        self._users = {e: player for e, player in players.items() if not isinstance(player, HousePlayer)}
        entrants = job.tournament.plan.entrants
        self._commands = {player for e, player in players.items() if entrants[e].kind is Kind.COMMAND}
        house = [player for player in players.values() if isinstance(player, HousePlayer)]
        self._quick = not self._users and not any(player.slow for player in house)
        self._with_history = bool(self._users) or any(player.reads_history for player in house)
        self._watches = {entrant: Stopwatch() for entrant in players}
        self._results = Results(job.fixtures.pairing, job.matches.start)
        self._output = dict.fromkeys(self._users, "")
        self._began = time.monotonic()
        self._faults: Counter[tuple[int, Cause]] = Counter()
        self._struck = False

    def play(self) -> Done:
        job, results = self._job, self._results
        headers, game, texts = Headers(job.tournament), job.tournament.setup.game, []
        for index in job.matches:
            fixture = job.fixtures.at(index)
            referee = Referee(headers.of(fixture))
            if self._users:
                self._gather(fixture, referee)
            if self._commands and self._commands & set(self._present(fixture, referee).values()):
                referee = self._play_hosted(fixture, referee)
            elif referee.result is None:
                self._play_here(fixture, referee)
            assert referee.result is not None
            results.winners.append(winner_of(referee.result))
            results.actions.append(count_actions(referee))
            if job.keep_inputs:
                texts.append(inputs_text(referee.inputs, game))
            for entrant in self._users:
                self._take_output(entrant)
            # After a strike it is for the runner to say whether that bot plays on.
            if self._struck or time.monotonic() - self._began > _MAX_JOB_SECONDS:
                break
        for entrant, watch in self._watches.items():
            results.thinking[entrant] = Thinking(watch.decisions, watch.seconds, watch.longest)
        inputs = pack_inputs(texts) if texts else b""
        return Done(results, time.monotonic() - self._began, inputs, self._output)

    def _present(self, fixture: Fixture, referee: Referee) -> dict[int, Player]:
        seats = [] if referee.result else enumerate(fixture.entrants)
        return {seat: self._players[entrant] for seat, entrant in seats if not referee.has_left(seat)}

    def _play_hosted(self, fixture: Fixture, begun: Referee) -> Referee:
        from arbiter.offline.entrants.command import HostedMatch

        present = self._present(fixture, begun)
        match = HostedMatch(begun.header, present, [self._watches[entrant] for entrant in fixture.entrants])
        referee = match.play(begun.inputs)
        for departure in referee.departures:
            if departure.seat in present:
                self._note(fixture, departure.seat, match.fault_of(departure.seat, departure.cause))
        for seat, misconduct in match.misconduct.items():
            # It may have failed once its match was decided, which costs it nothing but a new start.
            if misconduct.cause in STRIKES:
                present[seat].stop()
        return referee

    def _play_here(self, fixture: Fixture, referee: Referee) -> None:
        seed = referee.header.chosen_seed
        bots: list[Callable[[View], Any]] = [
            _absent
            if referee.departures and referee.has_left(seat)
            else self._players[entrant].sit(seed, seat)
            for seat, entrant in enumerate(fixture.entrants)
        ]
        timed = not self._quick or fixture.match % _TIMED_ONE_IN == 0
        watches = [self._watches[entrant] for entrant in fixture.entrants] if timed else None
        while referee.result is None:
            try:
                play_on(referee, bots, watches, self._with_history)
            except Misconduct as misconduct:
                self._forfeit(fixture, referee, referee.to_act[0], misconduct)
            except Refusal as refusal:
                self._forfeit(
                    fixture, referee, referee.to_act[0], Misconduct(Cause.ILLEGAL_ACTION, refusal.message)
                )

    def _gather(self, fixture: Fixture, referee: Referee) -> None:
        """Starts the users' bots. One that is withdrawn, or does not start, leaves at once."""
        began = time.monotonic()
        for seat, entrant in enumerate(fixture.entrants):
            if entrant in self._job.withdrawn and referee.result is None:
                self._forfeit(fixture, referee, seat, Misconduct(Cause.WITHDRAWN, WITHDRAWAL))
        for seat, entrant in enumerate(fixture.entrants):
            if entrant not in self._job.withdrawn and referee.result is None:
                try:
                    self._players[entrant].start()
                except Misconduct as misconduct:
                    self._forfeit(fixture, referee, seat, misconduct)
        self._began += time.monotonic() - began

    def _forfeit(self, fixture: Fixture, referee: Referee, seat: int, misconduct: Misconduct) -> None:
        referee.play([misconduct.leave(seat)])
        self._note(fixture, seat, misconduct)

    def _note(self, fixture: Fixture, seat: int, misconduct: Misconduct) -> None:
        entrant, cause = fixture.entrants[seat], misconduct.cause
        if cause in STRIKES:
            self._players[entrant].stop()
            self._struck = True
        fault = Fault(fixture.match, entrant, cause, misconduct.detail, self._take_output(entrant))
        self._faults[entrant, cause] += 1
        if self._faults[entrant, cause] > FAULT_EXAMPLES:
            fault = Fault(fixture.match, entrant, cause)
        self._results.faults.append(fault)

    def _take_output(self, entrant: int) -> str:
        output = self._players[entrant].take_output()
        if output:
            self._output[entrant] = (self._output[entrant] + output)[-TAIL_BYTES:]
        return output
