"""Creating matches, and getting callers into their seats."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from arbiter.core.credentials import INVITATION, SEAT, Credential, hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Seat, Setup
from arbiter.match.inputs import Claim
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.orders import ClaimOrder
from arbiter.runtime.reasons import Access
from arbiter.runtime.runtime import Runtime
from arbiter.store.rows import Grant, Tokens


class Seating:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # Creations under way, by creator. They count towards the limits already.
        self._pending: Counter[str] = Counter()
        # Each new token is a write of its own, and a burst of them must not queue ahead of the moves.
        self._minting = asyncio.Lock()

    async def create(self, plan: MatchPlan, limited: bool = False) -> tuple[LiveMatch, list[str]]:
        """The match, and for each seat a token, an invitation code, or nothing for a house bot.

        A repeated request gives its first match, with fresh tokens. `limited` applies one caller's limit.
        """
        return (await self.create_many([plan], limited))[0]

    async def create_many(
        self, plans: list[MatchPlan], limited: bool = False
    ) -> list[tuple[LiveMatch, list[str]]]:
        """As `create`, for plans that `MatchPlan.another` made from one. All are created, or none."""
        seats = plans[0].seats
        self.check(plans[0].setup, seats)
        for player_id in {seat.player_id for seat in seats if seat.player_id}:
            if await self._runtime.players.active(player_id) is None:
                raise Refusal(Access.PLAYER_NOT_FOUND, "a seat's player_id is unknown or revoked")
        kinds = {
            n: INVITATION if seat.invited else SEAT for n, seat in enumerate(seats) if not seat.house_bot
        }
        minted = [{seat: Credential.mint(kind) for seat, kind in kinds.items()} for _ in plans]
        tokens = [{credential.hash: seat for seat, credential in each.items()} for each in minted]
        matches: list[LiveMatch] = []
        if len(plans) > 1:
            # A repeat may ask for more, which must wait until its terms are known to be the same.
            for plan, each in zip(plans, tokens, strict=True):
                if (match := await self._first_match(plan, each)) is None:
                    break
                matches.append(match)
        if rest := plans[len(matches) :]:
            matches += await self._store_or_find(rest, tokens[len(matches) :], limited)
        return [
            (match, [credentials[n].text(match.id) if n in kinds else "" for n in range(len(seats))])
            for match, credentials in zip(matches, minted, strict=True)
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
        if driver.count + self._pending.total() + count > limits.live_matches:
            raise limits.reached("live_matches")
        if (
            limited
            and driver.count_by_creator[creator] + self._pending[creator] + count > limits.caller_live_matches
        ):
            raise limits.reached("caller_live_matches")

    async def store(self, plan: MatchPlan, tokens: Tokens, tickets: tuple[int, ...] = ()) -> LiveMatch | None:
        """None if the request has been made before, or one of the quick-match tickets is gone."""
        return (await self._store_all([plan], [tokens], False, tickets))[0]

    async def _store_or_find(
        self, plans: list[MatchPlan], tokens: list[Tokens], limited: bool
    ) -> list[LiveMatch]:
        missing = Refusal(Access.MATCH_NOT_FOUND, "the match of this request_id has just been deleted")
        try:
            stored = await self._store_all(plans, tokens, limited)
        except Refusal as refusal:
            if refusal.reason is not General.LIMIT_REACHED:
                raise
            # A retry must succeed even if its first try filled the last place.
            stored, missing = [None] * len(plans), refusal
        matches = []
        for new, plan, each in zip(stored, plans, tokens, strict=True):
            if (match := new or await self._first_match(plan, each)) is None:
                raise missing
            matches.append(match)
        return matches

    async def _store_all(
        self, plans: list[MatchPlan], tokens: list[Tokens], limited: bool, tickets: tuple[int, ...] = ()
    ) -> list[LiveMatch | None]:
        self.check_room(plans[0].creator, limited, len(plans))
        now = self._runtime.time.now()
        drafts = [plan.draft(each, tickets, now) for plan, each in zip(plans, tokens, strict=True)]
        pending = Counter({plans[0].creator: len(plans)})
        self._pending += pending

        def settled(creation: asyncio.Future[list[LiveMatch | None]]) -> None:
            self._pending -= pending
            # Or asyncio would log a failure that nobody waits for.
            creation.exception()

        creation = self._runtime.sequencer.create(drafts)
        creation.add_done_callback(settled)
        # A caller that hangs up cancels only its own wait: the matches still count, and are created.
        return await asyncio.shield(creation)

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
        match = await self._runtime.cache.get(credential.subject)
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
