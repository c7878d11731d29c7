"""What a right answer looks like. The scenarios put everything that they are told through these checks."""

from collections.abc import Iterable

from arbiter.match.record import Altered, verify
from arbiter.v1.match_pb2 import Event, Match, MatchView
from arbiter.v1.record_pb2 import Record
from arbiter.wire.record import read_record


class WrongAnswer(Exception):
    """The server refused something, or broke its contract."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise WrongAnswer(otherwise)


class Follower:
    """Follows one match for a seat, or for a spectator if `seat` is None."""

    def __init__(self, seat: int | None) -> None:
        self.seat = seat
        self.revision = 0
        self.view = MatchView()

    @property
    def is_over(self) -> bool:
        return self.view.HasField("result")

    def take(self, events: Iterable[Event], view: MatchView | None) -> None:
        for event in events:
            self.revision += 1
            expect(event.revision == self.revision, "the events have a gap or a repeat")
            drew, taken = event.color_clash.drew, event.color_clash.penalty_taken
            expect(not drew.card or drew.seat == self.seat, "an event shows another seat's card")
            expect(not taken.cards or taken.seat == self.seat, "an event shows another seat's cards")
        if view is not None:
            expect(view.revision == self.revision, "the view does not follow from the events")
            expect((view.seat if view.HasField("seat") else None) == self.seat, "the view is another's")
            if view.HasField("color_clash"):
                table = view.color_clash
                held = 0 if self.seat is None else table.hand_sizes[self.seat]
                expect(len(table.hand) == held, "the view shows cards that the viewer does not hold")
            self.view = view


def count_actions(record: Record) -> int:
    return sum(entry.HasField("act") for entry in record.inputs)


def check_record(record: Record, match: Match, last_view: MatchView, actions: int | None) -> None:
    """Replays the record. `actions` is how many were acknowledged, if the caller knows."""
    try:
        verify(read_record(record), match.commitment)
    except Altered as altered:
        raise WrongAnswer(f"the record does not verify: {altered}") from None
    expect(record.result == last_view.result, "the record's result is not the one that was shown")
    expect(actions in (None, count_actions(record)), "the record has other actions than were acknowledged")
