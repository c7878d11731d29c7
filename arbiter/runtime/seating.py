"""Creating matches, and getting callers into their seats."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.inputs import Claim
from arbiter.runtime.credentials import INVITATION, SEAT, Credential, hash_of, new_id
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.orders import ClaimOrder
from arbiter.runtime.reasons import Access
from arbiter.runtime.runtime import Runtime
from arbiter.store.rows import Grant, NewMatch, Tokens


@dataclass(frozen=True, repr=False)
class MatchPlan:
    setup: Setup
    seats: tuple[Seat, ...]
    clock: Clock | None = None
    chosen_seed: bytes = b""
    wait_for_joins: bool = False
    no_spectators: bool = False
    strict: bool = False
    # Who asks: it scopes `request_id`, and the limit on live matches.
    creator: str = ""
    request_id: str = ""
    # Hold back the record while the creator has other unfinished matches with this chosen seed.
    guards_deal: bool = False
    # Abort if the match waits this long for a seat. 0: the server's idle time.
    start_limit_ms: int = 0
    secret: bytes = field(default_factory=lambda: os.urandom(SEED_BYTES))

    def another(self, request_id: str) -> "MatchPlan":
        """The same plan, with a secret of its own."""
        return replace(self, request_id=request_id, secret=os.urandom(SEED_BYTES))

    def header(self, match_id: str, secret: bytes) -> Header:
        return Header(
            match_id,
            self.setup,
            self.seats,
            secret,
            self.chosen_seed,
            self.clock,
            self.wait_for_joins,
            self.strict,
        )


class Seating:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # Creations under way, which count towards the limits already.
        self._pending: list[str] = []
        # Each new token is a write of its own, and a burst of them must not queue ahead of the moves.
        self._minting = asyncio.Lock()

    async def create(self, plan: MatchPlan, limited: bool = False) -> tuple[LiveMatch, list[str]]:
        """The match, and for each seat a token, an invitation code, or nothing for a house bot.

        A repeated request gives its first match, with fresh tokens. `limited` applies one caller's limit.
        """
        runtime = self._runtime
        self.check(plan.setup, plan.seats)
        for player_id in {seat.player_id for seat in plan.seats if seat.player_id}:
            if await runtime.players.active(player_id) is None:
                raise Refusal(Access.PLAYER_NOT_FOUND, "a seat's player_id is unknown or revoked")
        minted = {
            number: Credential.mint(INVITATION if seat.invited else SEAT)
            for number, seat in enumerate(plan.seats)
            if not seat.house_bot
        }
        tokens = {credential.hash: number for number, credential in minted.items()}
        try:
            match = await self.store(plan, tokens, limited) or await self._first_match(plan, tokens)
        except Refusal as refusal:
            # A retry must succeed even if its first try filled the last place.
            match = await self._first_match(plan, tokens) if refusal.reason is General.LIMIT_REACHED else None
            if match is None:
                raise
        if match is None:
            raise Refusal(Access.MATCH_NOT_FOUND, "the match of this request_id has just been deleted")
        return match, [
            minted[seat].text(match.id) if seat in minted else "" for seat in range(len(plan.seats))
        ]

    def check(self, setup: Setup, seats: Sequence[Seat]) -> None:
        setup.check_seats(len(seats))
        names = self._runtime.house_bots.names(setup.game.name)
        if any(seat.house_bot and seat.house_bot not in names for seat in seats):
            raise Refusal(
                Access.UNKNOWN_HOUSE_BOT, f"the house bots of {setup.game.name} are {', '.join(names)}"
            )

    def check_room(self, creator: str, limited: bool, count: int = 1) -> None:
        driver, limits = self._runtime.driver, self._runtime.policy.limits
        if driver.count + len(self._pending) + count > limits.live_matches:
            raise limits.reached("live_matches")
        if (
            limited
            and driver.count_by_creator[creator] + self._pending.count(creator) >= limits.caller_live_matches
        ):
            raise limits.reached("caller_live_matches")

    async def store(
        self, plan: MatchPlan, tokens: Tokens, limited: bool = False, tickets: tuple[int, ...] = ()
    ) -> LiveMatch | None:
        """None if the request has been made before, or one of the quick-match tickets is gone."""
        self.check_room(plan.creator, limited)
        header = plan.header(new_id(), plan.secret)
        match = LiveMatch(header, self._runtime.time.now())
        match.tokens, match.creator = tokens, plan.creator
        match.no_spectators, match.start_limit_ms = plan.no_spectators, plan.start_limit_ms
        if plan.guards_deal and plan.chosen_seed:
            match.deal = hash_of(plan.creator, plan.chosen_seed.hex())
        row = NewMatch(
            id=match.id,
            setup_digest=plan.setup.digest,
            setup=plan.setup.text,
            terms=header.terms,
            secret=header.secret.hex(),
            commitment=header.commitment,
            state=match.referee.state.value,
            tokens=tokens,
            no_spectators=plan.no_spectators,
            creator=plan.creator,
            request=hash_of(plan.creator, plan.request_id) if plan.request_id else None,
            deal=match.deal,
            start_limit_ms=plan.start_limit_ms,
            owners=tuple(match.owners()),
            tickets=tickets,
        )
        self._pending.append(plan.creator)
        try:
            # A caller that hangs up cancels only its own wait: the match is still created and driven.
            return await self._runtime.sequencer.create(match, row)
        finally:
            self._pending.remove(plan.creator)

    async def _first_match(self, plan: MatchPlan, tokens: Tokens) -> LiveMatch | None:
        runtime = self._runtime
        match_id = plan.request_id and await runtime.store.id_of_request(
            hash_of(plan.creator, plan.request_id)
        )
        if not match_id:
            return None
        match = await runtime.read(match_id)
        if (
            plan.header(match.id, b"").terms != match.header.terms
            or plan.no_spectators != match.no_spectators
        ):
            raise Refusal(Access.REQUEST_ID_REUSED, "this request_id has already created a different match")
        # Codes for a seat that is taken would be useless, and would push out its player's tokens.
        open_seats = [seat == first for seat, first in zip(match.referee.seats, plan.seats, strict=True)]
        usable = {hash: seat for hash, seat in tokens.items() if open_seats[seat]}
        await self._add_tokens(match, usable)
        return match

    async def seat_of(self, credential: Credential) -> tuple[LiveMatch, int]:
        """The match and seat that a seat token or an invitation code stands for."""
        match = await self._runtime.shelf.get(credential.subject)
        hashed = credential.hash
        if hashed not in match.tokens:
            match.tokens = await self._runtime.store.tokens(match.number)
            if hashed not in match.tokens:
                raise Refusal(Access.WRONG_TOKEN, "the match does not know this token or code")
        seat = match.tokens[hashed]
        if credential.kind == SEAT and match.referee.seats[seat].invited:
            await self._runtime.refresh([match])
        return match, seat

    async def accept(self, code: str, name: str, player_id: str) -> tuple[LiveMatch, int, str]:
        """Takes an invited seat, and returns its token."""
        invitation = Credential.parse(code.strip())
        if invitation is None or invitation.kind != INVITATION:
            raise Refusal(Access.WRONG_TOKEN, "this is not an invitation code")
        match, seat = await self.seat_of(invitation)
        token = Credential.mint(SEAT, match.id)
        await self._runtime.settle(
            ClaimOrder(match, Claim(seat, name, player_id), Grant(token.hash, seat, player_id))
        )
        match.tokens = (
            await self._runtime.store.tokens(match.number) if player_id else match.tokens | {token.hash: seat}
        )
        # A repeated claim commits nothing, so it needs a token of its own.
        return match, seat, token.text() if token.hash in match.tokens else await self.new_token(match, seat)

    async def new_token(self, match: LiveMatch, seat: int) -> str:
        token = Credential.mint(SEAT, match.id)
        await self._add_tokens(match, {token.hash: seat})
        return token.text()

    async def _add_tokens(self, match: LiveMatch, tokens: Tokens) -> None:
        async with self._minting:
            match.tokens = await self._runtime.store.add_tokens(match.number, tokens)
