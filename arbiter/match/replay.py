"""Goes through a finished match again, one decision at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from arbiter.core.game import Event
from arbiter.match.record import Record
from arbiter.match.referee import Referee


class Turn(NamedTuple):
    """One seat's part in one decision."""

    decision: int
    seat: int
    # Where the input that ended it is among the record's: as a rule, the seat's own action or forfeit.
    ended_by: int


def turns(record: Record) -> Iterator[Turn]:
    referee = Referee(record.header)
    for index, entry in enumerate(record.inputs):
        decision, owing = referee.decision, referee.to_act
        referee.apply(entry)
        for seat in owing:
            if referee.decision != decision or seat not in referee.to_act:
                yield Turn(decision, seat, index)


def steps(record: Record | Referee) -> Iterator[tuple[Referee, list[Event]]]:
    """Gives the referee as each decision opens and at the end, with the events since the step before.

    It is the same referee each time, so read it before taking the next step. The record must have verified.
    """
    referee, decision, revision = Referee(record.header), 0, 0
    for entry in record.inputs:
        if referee.decision != decision:
            yield referee, referee.events[revision:]
            decision, revision = referee.decision, len(referee.events)
        referee.apply(entry)
    yield referee, referee.events[revision:]
