"""A finished match as a person reads it, with its decisions numbered."""

from collections.abc import Iterator

from arbiter.games.clash import CLASH
from arbiter.match.events import Departure, StandInDismissed, StandInSeated, TimedOut
from arbiter.match.record import Record
from arbiter.match.referee import Referee
from arbiter.match.replay import steps
from arbiter.reports.clash.battle import battle_text


def replay_text(record: Record, finished: Referee) -> str:
    return "\n".join(_lines(record, finished))


def _lines(record: Record, finished: Referee) -> Iterator[str]:
    game = record.header.setup.game
    # Only `name` is known to be free of control characters.
    names = [seat.name or ascii(seat.house_bot)[1:-1] for seat in finished.seats]
    seats = [f"seat {seat} {name}".strip() for seat, name in enumerate(names)]
    yield f"{game.name}: {', '.join(seats)}"
    for referee, events in steps(record):
        for event in events:
            if isinstance(event, TimedOut):
                yield f"  (seat {event.seat} ran out of time)"
            elif isinstance(event, StandInSeated):
                yield f"  ({record.header.stand_in!a} stands in for seat {event.seat})"
            elif isinstance(event, StandInDismissed):
                yield f"  (seat {event.seat} is back)"
            elif isinstance(event, Departure):
                yield f"  (seat {event.seat} left: {event.cause})"
            if game is not CLASH:
                yield from (f"  {line}" for line in event.lines())
        if game is CLASH and (battle := battle_text(events, names)):
            yield battle
        if referee.to_act:
            yield f"Decision {referee.decision}: {' and '.join(seats[seat] for seat in referee.to_act)}"
