"""Seat tokens and invitation codes: which seat one stands for, and making new ones."""

import asyncio

from arbiter.core.credentials import INVITATION, SEAT, Credential
from arbiter.core.refusal import Refusal
from arbiter.match.inputs import Claim
from arbiter.runtime.lobby.invitation_orders import ClaimOrder
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.match_cache import MatchCache
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.store.matches import MatchStore
from arbiter.store.rows import Tokens


class SeatTokens:
    def __init__(self, store: MatchStore, cache: MatchCache, matches: Matches) -> None:
        self._store = store
        self._cache = cache
        self._matches = matches
        # Each new token is a write of its own, and a burst of them must not queue ahead of the moves.
        self._minting = asyncio.Lock()

    def knows(self, token: Credential) -> bool:
        """Whether memory alone shows the token to be genuine."""
        match = self._cache.by_id.get(token.subject)
        return match is not None and token.hash in match.tokens

    async def seat_of(self, credential: Credential) -> tuple[LiveMatch, int]:
        """The match and seat that a seat token or an invitation code stands for."""
        match = await self._cache.get(credential.subject)
        if credential.hash not in match.tokens:
            match.set_tokens(await self._store.tokens(match.id))
            if credential.hash not in match.tokens:
                raise Refusal(Access.WRONG_TOKEN, "the match does not know this token or code")
        seat = match.tokens[credential.hash]
        if credential.kind == SEAT and match.referee.seats[seat].invited:
            await self._matches.refresh([match])
        return match, seat

    async def invitation(self, code: str, player_id: str) -> tuple[LiveMatch, int]:
        """The match and seat of a code that this player could accept, or has accepted."""
        match, seat = await self._seat_of_code(code)
        await self._matches.refresh([match])
        claim = Claim(seat, "", player_id)
        if match.referee.repeated(claim) < 0:
            match.referee.check(claim)
        return match, seat

    async def accept(
        self, code: str, name: str, player_id: str, request_id: str
    ) -> tuple[LiveMatch, int, str]:
        """The match and seat of a code, once this player has taken it, and the seat's token."""
        match, seat = await self._seat_of_code(code)
        return match, seat, await self.claim(match, seat, name, player_id, request_id and code + request_id)

    async def claim(self, match: LiveMatch, seat: int, name: str, player_id: str, origin: str = "") -> str:
        """Takes an invited seat, and returns its token. With no player, only `origin` can show a repeat."""
        token = Credential.mint(SEAT, match.id, origin)
        refusal = None
        try:
            await self._matches.settle(ClaimOrder(match, Claim(seat, name, player_id), token.hash))
        except Refusal as error:
            refusal = error.with_traceback(None)
        if refusal is not None and not (origin and token.hash in await self._store.tokens(match.id)):
            raise Refusal(refusal.reason, refusal.message)
        match.set_tokens(
            await self._store.tokens(match.id) if player_id else match.tokens | {token.hash: seat}
        )
        # A repeated claim commits nothing, so it needs a token of its own.
        return token.text() if token.hash in match.tokens else await self.new_token(match, seat)

    async def new_token(self, match: LiveMatch, seat: int) -> str:
        token = Credential.mint(SEAT, match.id)
        await self.add(match, {token.hash: seat})
        return token.text()

    async def add(self, match: LiveMatch, tokens: Tokens) -> None:
        async with self._minting:
            match.set_tokens(await self._store.add_tokens(match.id, tokens))

    async def _seat_of_code(self, code: str) -> tuple[LiveMatch, int]:
        invitation = Credential.parse(code.strip())
        if invitation is None or invitation.kind != INVITATION:
            raise Refusal(Access.WRONG_TOKEN, "this is not an invitation code")
        return await self.seat_of(invitation)
