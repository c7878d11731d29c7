"""Plays a job's matches. This is what runs in a worker, on this machine or on a Dask cluster."""

import time
from collections import OrderedDict
from typing import Final

from arbiter.analysis.luck import luck_of
from arbiter.bots.loop import SeatedBot, play_on, seat_to_ask
from arbiter.core.refusal import Refusal
from arbiter.entrants.base import TAIL_BYTES, LiveEntrant
from arbiter.entrants.kinds import live_entrant, try_a_move
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.process import pause_bots
from arbiter.entrants.program import Program
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.act import Act
from arbiter.match.header import Setup
from arbiter.match.referee import Referee
from arbiter.offline.headers import Headers
from arbiter.offline.job import Job, PlayedJob
from arbiter.offline.storage.packed_inputs import inputs_text, pack_inputs
from arbiter.tournament.fault_tally import FaultTally
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import Cause, Fault, ResultBatch, Thinking, winner_of
from arbiter.tournament.strikes import WITHDRAWAL, strikes_for
from arbiter.tournament.walkover import seat_on_trial

# A job hands back what it has after this long, so that little is lost to a kill.
_MAX_JOB_SECONDS: Final = 4.0
MAX_KEPT_ENTRANTS: Final = 16

_kept: OrderedDict[int, LiveEntrant] = OrderedDict()


def play(job: Job) -> PlayedJob:
    entrants = _kept if job.keep_bots else OrderedDict()
    for number in job.fixtures.entrants:
        if number not in entrants:
            entrants[number] = _live_entrant(job.context.program(number), job.context.setup)
        entrants.move_to_end(number)
    while len(entrants) > MAX_KEPT_ENTRANTS:
        entrants.popitem(last=False)[1].stop()
    try:
        return _JobRun(job, {number: entrants[number] for number in job.fixtures.entrants}).play()
    finally:
        pause_bots()
        if not job.keep_bots:
            for entrant in entrants.values():
                entrant.stop()


def _live_entrant(program: Program, setup: Setup) -> LiveEntrant:
    if program.entrant.kind is not Kind.COMMAND:
        return live_entrant(program, setup.game)
    # It imports a whole server.
    from arbiter.offline.grpc_bot import CommandEntrant

    return CommandEntrant(program, setup)


class _JobRun:
    def __init__(self, job: Job, entrants: dict[int, LiveEntrant]) -> None:
        plan = job.context.plan
        self._job = job
        self._entrants = entrants
        self._withdrawn = job.withdrawn
        self._users = [number for number in entrants if plan.entrants[number].kind is not Kind.HOUSE]
        self._watches = {number: Stopwatch() for number in entrants}
        self._results = ResultBatch(job.fixtures.pairing, job.matches.start)
        self._output = dict.fromkeys(self._users, "")
        self._began = time.monotonic()
        self._faults = FaultTally()
        self._struck = False

    def play(self) -> PlayedJob:
        job, results = self._job, self._results
        headers, game, texts = Headers(job.context), job.context.setup.game, []
        for index in job.matches:
            fixture = job.fixtures.at(index)
            referee = Referee(headers.of(fixture))
            self._play_match(fixture, referee)
            assert referee.result is not None
            results.winners.append(winner_of(referee.result))
            results.actions.append(_count_actions(referee))
            if not index:
                self._try_winner(fixture, referee)
            if job.context.plan.luck:
                results.luck.append(round(luck_of(referee), 6))
            if job.keep_inputs:
                texts.append(inputs_text(referee.inputs, game))
            for number in self._users:
                self._take_output(number)
            # After a strike it is for the runner to say whether that bot plays on.
            if self._struck or time.monotonic() - self._began > _MAX_JOB_SECONDS:
                break
        for number, watch in self._watches.items():
            results.thinking[number] = Thinking(watch.decisions, watch.seconds, watch.longest)
        inputs = pack_inputs(texts) if texts else b""
        return PlayedJob(results, time.monotonic() - self._began, inputs, self._output)

    def _play_match(self, fixture: Fixture, referee: Referee) -> None:
        bots: list[SeatedBot | None] = [None] * len(fixture.entrants)
        absent = self._seat_bots(fixture, referee, bots)
        for seat, misconduct in absent.items():
            self._note(fixture, seat, misconduct)
        if bots.count(None) > len(absent) and len(bots) - len(absent) > 1:
            self._play_on_server(fixture, referee, bots, absent)
            return
        for seat, misconduct in absent.items():
            if referee.result is None:
                referee.play([misconduct.leave(seat)])
        while referee.result is None:
            try:
                play_on(referee, bots)
            except (Misconduct, Refusal) as error:
                seat, misconduct = seat_to_ask(referee, bots), Misconduct.of(error)
                referee.play([misconduct.leave(seat)])
                self._note(fixture, seat, misconduct)

    def _try_winner(self, fixture: Fixture, referee: Referee) -> None:
        plan, results = self._job.context.plan, self._results
        if (seat := seat_on_trial(plan, fixture, results.actions[0], results.faults)) is not None:
            try:
                try_a_move(self._entrants[fixture.entrants[seat]], referee.header)
            except (Misconduct, Refusal) as error:
                self._note(fixture, seat, Misconduct.of(error))

    def _seat_bots(
        self, fixture: Fixture, referee: Referee, bots: list[SeatedBot | None]
    ) -> dict[int, Misconduct]:
        """Fills in `bots`. Returns the seats that cannot play, since they are withdrawn or did not start."""
        absent: dict[int, Misconduct] = {}
        for seat, number in enumerate(fixture.entrants):
            if number in self._withdrawn:
                absent[seat] = Misconduct(Cause.WITHDRAWN, WITHDRAWAL)
        for seat, number in enumerate(fixture.entrants):
            if seat not in absent:
                try:
                    if number in self._users:
                        self._start(self._entrants[number])
                    bots[seat] = self._entrants[number].sit(referee, seat, self._watches[number])
                except Misconduct as misconduct:
                    absent[seat] = misconduct
        return absent

    def _start(self, entrant: LiveEntrant) -> None:
        began = time.monotonic()
        try:
            entrant.start()
        finally:
            self._began += time.monotonic() - began

    def _play_on_server(
        self, fixture: Fixture, referee: Referee, bots: list[SeatedBot | None], absent: dict[int, Misconduct]
    ) -> None:
        from arbiter.offline.grpc_bot import CommandMatch

        present = {
            seat: self._entrants[who] for seat, who in enumerate(fixture.entrants) if seat not in absent
        }
        for seat, misconduct in CommandMatch(referee, present, bots).play(absent).items():
            self._note(fixture, seat, misconduct)

    def _note(self, fixture: Fixture, seat: int, misconduct: Misconduct) -> None:
        number, cause = fixture.entrants[seat], misconduct.cause
        if strikes_for(cause, misconduct.out_of_step):
            self._entrants[number].stop()
            self._struck = True
        fault = Fault(
            fixture.match, number, cause, public=misconduct.public, out_of_step=misconduct.out_of_step
        )
        output = self._take_output(number)
        if self._faults.add(fault):
            fault = fault._replace(detail=misconduct.detail, output=output)
        self._results.faults.append(fault)

    def _take_output(self, number: int) -> str:
        output = self._entrants[number].take_output()
        if output:
            self._output[number] = (self._output[number] + output)[-TAIL_BYTES:]
        return output


def _count_actions(referee: Referee) -> int:
    count = 0
    for entry in referee.inputs:
        if isinstance(entry, Act):
            count += 1
    return count
