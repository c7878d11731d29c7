"""Goes through a finished match again, one decision at a time."""

from collections.abc import Iterator

from arbiter.core.game import Event
from arbiter.match.record import Record
from arbiter.match.referee import Referee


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
