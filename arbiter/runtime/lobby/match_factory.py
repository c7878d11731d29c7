"""Creates matches from plans: once for each request, and within the limits on live matches."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from arbiter.core.credentials import INVITATION, SEAT, Credential
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Seat, Setup
from arbiter.runtime.costs.paying import charge_rows
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.driving.driver import Driver
from arbiter.runtime.driving.house import HouseBots
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.lobby.match_plan import MatchPlan, cannot_be_rated
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Draft
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.matches.sequencer import Sequencer
from arbiter.runtime.players.registry import Players
from arbiter.runtime.policy import Policy
from arbiter.runtime.reasons import Access
from arbiter.store.invitations import MAX_OPEN_FROM_SENDER, InvitationStore
from arbiter.store.rows import Tokens

DRAFTED_AT_ONCE: Final = 64


class MatchFactory:
    def __init__(
        self,
        matches: Matches,
        sequencer: Sequencer,
        driver: Driver,
        seat_tokens: SeatTokens,
        players: Players,
        invitations: InvitationStore,
        house_bots: HouseBots,
        time: FairTime,
        policy: Policy,
    ) -> None:
        self._matches = matches
        self._sequencer = sequencer
        self._driver = driver
        self._seat_tokens = seat_tokens
        self._players = players
        self._invitations = invitations
        self._house_bots = house_bots
        self._time = time
        self._limits = policy.limits
        self._private = policy.private_matches

    async def create(self, plan: MatchPlan, limited: bool = False) -> tuple[LiveMatch, list[str]]:
        """The match, and each seat's token or invitation code. A house bot, fixed deck or addressee has none.

        A repeated request gives its first match, with fresh tokens. `limited` applies one caller's limit.
        """
        return (await self.create_many([plan], limited))[0]

    async def create_many(
        self, plans: list[MatchPlan], limited: bool = False
    ) -> list[tuple[LiveMatch, list[str]]]:
        """As `create`, for plans that `MatchPlan.another` made from one. All are created, or none."""
        seats, addressees = plans[0].seats, plans[0].addressed.players
        self.check(plans[0].setup, seats, plans[0].stand_in)
        await self.check_players(
            [*seats, *(Seat(player_id=id) for id in addressees.values())], plans[0].options.rated
        )
        kinds = {
            n: INVITATION if seat.invited else SEAT
            for n, seat in enumerate(seats)
            if not seat.house_bot and not seat.fixed_action and n not in addressees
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

    def check(self, setup: Setup, seats: Sequence[Seat], stand_in: str = "") -> None:
        setup.check_seats(len(seats))
        names = self._house_bots.names(setup.game.name)
        if {stand_in, *(seat.house_bot for seat in seats)}.difference(names, [""]):
            raise Refusal(
                Access.UNKNOWN_HOUSE_BOT, f"the house bots of {setup.game.name} are {', '.join(names)}"
            )

    async def check_players(self, seats: Sequence[Seat], rated: bool) -> None:
        for player_id in {seat.player_id for seat in seats if seat.player_id}:
            if (player := await self._players.active(player_id)) is None:
                raise Refusal(Access.PLAYER_NOT_FOUND, "a seat's player_id is unknown or revoked")
            if rated and player.guest:
                raise cannot_be_rated("seats no guests")

    def check_room(self, creator: str, limited: bool, count: int = 1) -> None:
        driver, creating, limits = self._driver, self._sequencer.creating, self._limits
        if driver.count + creating.total() + count > limits.live_matches:
            raise limits.reached("live_matches")
        if (
            limited
            and driver.count_by_creator[creator] + creating[creator] + count > limits.caller_live_matches
        ):
            raise limits.reached("caller_live_matches")

    async def store(self, plan: MatchPlan, tokens: Tokens, tickets: tuple[str, ...] = ()) -> LiveMatch | None:
        """None if the request has been made before, or one of the quick-match tickets is gone."""
        return (await self._store_all([plan], [tokens], False, tickets))[0]

    async def _store_or_find(
        self, plans: list[MatchPlan], tokens: list[Tokens], limited: bool
    ) -> list[LiveMatch]:
        missing = Refusal(Access.MATCH_NOT_FOUND, "the match of this request_id has just been deleted")
        if plans[0].addressed.players:
            too_many = f"a player may have at most {MAX_OPEN_FROM_SENDER} open invitations from one sender"
            missing = Refusal(General.LIMIT_REACHED, too_many)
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
        self, plans: list[MatchPlan], tokens: list[Tokens], limited: bool, tickets: tuple[str, ...] = ()
    ) -> list[LiveMatch | None]:
        now = self._time.now()
        drafts: list[Draft] = []
        async for some in slices(list(zip(plans, tokens, strict=True)), DRAFTED_AT_ONCE):
            drafts += [self._with_policy(plan).draft(each, tickets, now) for plan, each in some]
        self.check_room(plans[0].options.creator, limited, len(plans))
        charge_rows(len(drafts))
        creation = self._sequencer.create(drafts)
        # Or asyncio would log a failure that nobody waits for.
        creation.add_done_callback(asyncio.Future.exception)
        # A caller that hangs up cancels only its own wait: the matches still count, and are created.
        return await asyncio.shield(creation)

    def _with_policy(self, plan: MatchPlan) -> MatchPlan:
        if self._private and not plan.allow_spectators:
            return replace(plan, options=replace(plan.options, no_spectators=True))
        return plan

    async def _first_match(self, plan: MatchPlan, tokens: Tokens) -> LiveMatch | None:
        match_id = plan.request_id and await self._matches.id_of_request(plan.request)
        if not match_id:
            return None
        match = await self._matches.read(match_id)
        if not self._with_policy(plan).gave(match) or (
            any(seat.invited for seat in plan.seats)
            and plan.addressed.players != await self._invitations.addressees(match.id)
        ):
            raise Refusal(Access.REQUEST_ID_REUSED, "this request_id has already created a different match")
        # Codes for a seat that is taken would be useless, and would push out its player's tokens.
        open_seats = [seat == first for seat, first in zip(match.referee.seats, plan.seats, strict=True)]
        usable = {hash: seat for hash, seat in tokens.items() if open_seats[seat]}
        await self._seat_tokens.add(match, usable)
        return match
