"""A player's side of the invitations that are addressed to it: to list, accept or decline them."""

from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.runtime.costs.slicing import rest
from arbiter.runtime.lobby.invitation_orders import DeclineOrder
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.reasons import Access
from arbiter.store.database import FIRST_PAGE
from arbiter.store.invitations import InvitationStore, StoredInvitation

DECLINED_AT_ONCE: Final = 100


class Invitations:
    """An invitation closes with its match's next summary, so each method waits for that with a flush."""

    def __init__(
        self, store: InvitationStore, matches: Matches, sequencer: Sequencer, seat_tokens: SeatTokens
    ) -> None:
        self._store = store
        self._matches = matches
        self._sequencer = sequencer
        self._seat_tokens = seat_tokens

    async def open_to(self, player_id: str, before: int, limit: int) -> list[StoredInvitation]:
        await self._sequencer.flush()
        return await self._store.open_to(player_id, before, limit)

    async def accept(self, match_id: str, name: str, player_id: str) -> tuple[LiveMatch, int, str]:
        """Takes every seat of the match that is kept for the player. Returns the first, and its token."""
        match, seats = await self._kept_for(match_id, player_id)
        tokens = [await self._seat_tokens.claim(match, seat, name, player_id) for seat in seats]
        await self._sequencer.flush()
        return match, seats[0], tokens[0]

    async def decline(self, match_id: str, player_id: str) -> None:
        match, seats = await self._kept_for(match_id, player_id)
        await self._matches.settle(DeclineOrder(match, seats[0]))
        await self._sequencer.flush()

    async def decline_all(self, player_id: str) -> None:
        before = FIRST_PAGE
        while page := await self.open_to(player_id, before, DECLINED_AT_ONCE):
            seats = {invitation.match.id: invitation.seat for invitation in page}
            orders = [
                DeclineOrder(match, seats[match.id]) for match in await self._matches.read_many([*seats])
            ]
            await self._matches.settle_or_skip(orders)
            before = page[-1].number
            await rest()

    async def _kept_for(self, match_id: str, player_id: str) -> tuple[LiveMatch, list[int]]:
        match = await self._matches.read(match_id)
        addressees = await self._store.addressees(match.id)
        if seats := [seat for seat, addressee in addressees.items() if addressee == player_id]:
            return match, seats
        raise Refusal(Access.NOT_INVITED, "no invitation to this match is addressed to you")
