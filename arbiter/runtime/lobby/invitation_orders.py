"""The two answers to an invitation, as orders for the sequencer."""

from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Claim, Leave
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.store.rows import Batch, Grant


class ClaimOrder(Order):
    """A claim, whose token and owner are committed with it."""

    def __init__(self, match: LiveMatch, claim: Claim, token_hash: str) -> None:
        super().__init__(match, claim)
        self._grant = Grant(token_hash, claim.seat, claim.player_id)

    def add_to(self, batch: Batch) -> None:
        batch.grants[self.match.id] = self._grant


class DeclineOrder(Order):
    """A leave that holds only while its seat is still invited, so that it can never resign a seat in play."""

    def __init__(self, match: LiveMatch, seat: int) -> None:
        super().__init__(match, Leave(seat))
        self._seat = seat

    def add_to(self, batch: Batch) -> None:
        if not self.match.referee.seats[self._seat].invited:
            raise Refusal(
                Refereeing.INVITATION_USED, "you have accepted the invitation; Resign leaves the match"
            )
