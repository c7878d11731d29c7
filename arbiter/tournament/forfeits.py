"""Why a seat left a match that a server refereed."""

from typing import Final

from arbiter.match.act import Act
from arbiter.match.inputs import Leave, LeaveCause
from arbiter.match.referee import Referee
from arbiter.tournament.results import Cause

MAX_DETAIL_CHARS: Final = 300


def forfeit_of(referee: Referee, seat: int, left_by: LeaveCause) -> tuple[Cause, str]:
    """The cause, and a line for the bot's author."""
    own = [entry for entry in referee.inputs if isinstance(entry, (Act, Leave)) and entry.seat == seat]
    if left_by is LeaveCause.TIMEOUT:
        late = f"it did not answer within {referee.decision_ms / 1000:g} s"
        return Cause.TIMEOUT, late if own else f"{late}, and never acted: is its Play stream open?"
    note = "".join(entry.note for entry in own if isinstance(entry, Leave))[:MAX_DETAIL_CHARS]
    if left_by is LeaveCause.BOT_FAULT:
        return Cause.CRASH if referee.seats[seat].house_bot else Cause.WITHDRAWN, note
    return Cause(left_by), note or "it resigned"
