"""The rule for a walkover, which is a match that was won by forfeit before anyone had moved.

A pairing in which no bot can play has no winner. But a match ends when one seat is left, and that seat may be
just as broken. So the winner of a pairing's first match, if it is a walkover, is asked for one move on
another deal. If it fails this trial, it forfeits the match too.
"""

from collections.abc import Sequence

from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import Kind, Plan
from arbiter.tournament.results import Cause, Fault


def seat_on_trial(plan: Plan, fixture: Fixture, actions: int, faults: Sequence[Fault]) -> int | None:
    """The seat that must show that it can move, given how many actions the match took and its faults."""
    causes = {fault.entrant: fault.cause for fault in faults}
    if fixture.match or actions or Cause.RESIGNED in causes.values():
        return None
    match [seat for seat, entrant in enumerate(fixture.entrants) if entrant not in causes]:
        case [seat] if plan.entrants[fixture.entrants[seat]].kind is not Kind.HOUSE:
            return seat
    return None
