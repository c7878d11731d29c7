"""MatchService."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, contextmanager, nullcontext
from itertools import islice
from typing import Any, Final

import structlog

from arbiter.core.credentials import hash_of
from arbiter.core.game import SPECTATOR
from arbiter.core.refusal import General, Refusal
from arbiter.match.inputs import Abort, AbortCause, DismissStandIn, Leave
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.match_messages import pack_update, write_match
from arbiter.rpc.services.pages import MATCHES_A_SLICE, Page, write_page
from arbiter.rpc.services.prompts import MAX_EVENTS_PER_MESSAGE, action_order
from arbiter.rpc.services.records import key_in, write_signed_record
from arbiter.rpc.services.requests import (
    chosen_seed_of,
    game_name_of,
    join_of,
    labels_of,
    request_id_of,
    seats_of,
)
from arbiter.rpc.services.terms import terms_of
from arbiter.rpc.services.timeline import write_entries
from arbiter.runtime.costs.slicing import rest, slices
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.presence import Presence, PresenceWatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.runtime.results.feed import ResultsFeed
from arbiter.store.history import MatchFilter
from arbiter.store.options import MatchOptions
from arbiter.store.signing_key import SigningKeyStore
from arbiter.v1 import match_service_pb2 as pb
from arbiter.v1.match_pb2 import MATCH_STATE_ABORTED, Match
from arbiter.wire.replay import replay_steps
from arbiter.wire.values import STATE_OF

MAX_MATCHES_AT_ONCE: Final = 256
# A watcher that is further behind takes turns with other long work.
_FEW_EVENTS: Final = 100
_STEPS_PER_MESSAGE: Final = 20

log = structlog.get_logger()


def _write_created(match: LiveMatch, tokens: list[str], out: pb.CreateMatchResponse) -> None:
    out.seat_tokens.extend(tokens)
    write_match(Listing.of(match), out.match, with_labels=True)


@contextmanager
def _following(match: LiveMatch, caller: Caller) -> Iterator[None]:
    """A finished match stays in memory for those who listen to it, so they are charged for it."""
    with caller.account.sharing(match, match.approximate_bytes) if match.referee.result else nullcontext():
        match.add_listener(caller.wakeup)
        try:
            yield
        finally:
            match.remove_listener(caller.wakeup)


def _news_of(presence: PresenceWatch | None) -> bytes:
    """A WatchMatchResponse, which is empty unless the presence has changed."""
    if presence is None or (seats := presence.news()) is None:
        return b""
    return pb.WatchMatchResponse(presence=pb.Presence(connected_seats=seats)).SerializeToString()


def _filter_of(request: pb.ListMatchesRequest, caller: Caller) -> MatchFilter:
    state = STATE_OF.get(request.state)
    if request.state and state is None:
        raise Refusal(General.INVALID_REQUEST, f"no state has the number {request.state}")
    game = request.game and game_name_of(request)
    if request.labels and not caller.stands_for_operator:
        raise Refusal(Access.OPERATOR_ONLY, "only operators may list matches by label")
    own_id, player_id = caller.player.id if caller.player else None, request.player_id
    if not caller.may_list_all:
        player_id = player_id or caller.require_player().id
        if player_id != own_id:
            raise Refusal(
                Access.OPERATOR_ONLY,
                "only operators list others' matches, since the server was not started with --public",
            )
    return MatchFilter(player_id, labels_of(request), game, state, caller.operator or player_id == own_id)


class MatchService:
    descriptor = pb.DESCRIPTOR.services_by_name["MatchService"]

    def __init__(
        self,
        matches: Matches,
        results: ResultsFeed,
        factory: MatchFactory,
        modes: Modes,
        presence: Presence,
        time: FairTime,
        signing_key: SigningKeyStore,
    ) -> None:
        self._matches = matches
        self._results = results
        self._factory = factory
        self._modes = modes
        self._presence = presence
        self._time = time
        self._signing_key = signing_key

    async def create_match(self, request: pb.CreateMatchRequest, caller: Caller) -> pb.CreateMatchResponse:
        response = pb.CreateMatchResponse()
        _write_created(*await self._factory.create(await self._plan(request, caller)), response)
        return response

    async def create_matches(
        self, request: pb.CreateMatchesRequest, caller: Caller
    ) -> pb.CreateMatchesResponse:
        template, request_id = await self._plan(request.template, caller), request_id_of(request, caller)
        if template.chosen_seed or template.request_id:
            raise Refusal(General.INVALID_REQUEST, "the template takes no seed and no request_id")
        if not 1 <= request.count <= MAX_MATCHES_AT_ONCE:
            raise Refusal(General.INVALID_REQUEST, f"count runs from 1 to {MAX_MATCHES_AT_ONCE}")
        response = pb.CreateMatchesResponse()
        plans = [
            template.another(request_id and f"{request_id}\0{number}") for number in range(request.count)
        ]
        for match, tokens in await self._factory.create_many(plans):
            _write_created(match, tokens, response.created.add())
        return response

    async def get_match(self, request: pb.GetMatchRequest, caller: Caller) -> bytes:
        match = await self._matches.read(request.match_id)
        view = pack_update(pb.GetMatchResponse, match, caller.viewpoint_in(match, request), self._time)
        response = pb.GetMatchResponse()
        write_match(Listing.of(match), response.match, caller.stands_for_operator)
        if request.with_presence and caller.may_see_presence:
            response.presence.CopyFrom(pb.Presence(connected_seats=await self._presence.read(match)))
        return view + response.SerializeToString()

    async def list_matches(self, request: pb.ListMatchesRequest, caller: Caller) -> pb.ListMatchesResponse:
        asked, response = Page(request), pb.ListMatchesResponse()
        page = await self._matches.page(_filter_of(request, caller), asked.before, asked.size)
        await write_page(self._matches, page, caller, response)
        return response

    async def watch_results(
        self, request: pb.WatchResultsRequest, caller: Caller
    ) -> AsyncIterator[pb.WatchResultsResponse]:
        async with aclosing(self._results.follow(request.after_cursor, caller.wakeup)) as pages:
            async for rows, cursor in pages:
                response = pb.WatchResultsResponse(cursor=cursor)
                async for some in slices(rows, MATCHES_A_SLICE):
                    for row in some:
                        # A damaged or hidden match keeps its place, so that the feed has no silent gap.
                        out = response.matches.add(id=row.id)
                        for listing in await self._matches.listings([row]):
                            if listing.options.no_spectators and not caller.operator:
                                out.no_spectators = True
                            else:
                                write_match(listing, out, caller.stands_for_operator)
                yield response

    async def join_match(self, request: pb.JoinMatchRequest, caller: Caller) -> bytes:
        match, seat = await self._seat(request, caller)
        await self._matches.settle(Order(match, join_of(request, match.header, seat)))
        return pack_update(pb.JoinMatchResponse, match, seat, self._time)

    async def submit_action(self, request: pb.SubmitActionRequest, caller: Caller) -> bytes:
        match, seat = await self._seat(request, caller)
        index = await self._matches.settle(action_order(match, seat, request))
        return pack_update(pb.SubmitActionResponse, match, seat, self._time, *match.revisions_of(index))

    async def resign(self, request: pb.ResignRequest, caller: Caller) -> bytes:
        match, seat = await self._seat(request, caller)
        index = await self._matches.settle(Order(match, Leave(seat)))
        return pack_update(pb.ResignResponse, match, seat, self._time, *match.revisions_of(index))

    async def dismiss_stand_in(self, request: pb.DismissStandInRequest, caller: Caller) -> bytes:
        match = await self._matches.read(request.match_id)
        seat = caller.seat_in(match, request)
        if seat in match.referee.stood_in and match.referee.result is None:
            await self._matches.settle(Order(match, DismissStandIn(seat)))
        return pack_update(pb.DismissStandInResponse, match, seat, self._time)

    async def abort_match(self, request: pb.AbortMatchRequest, caller: Caller) -> pb.AbortMatchResponse:
        match = await self._matches.get_or_write_off(request.match_id)
        if match is None:
            return pb.AbortMatchResponse(match=Match(id=request.match_id, state=MATCH_STATE_ABORTED))
        caller.require_sight_of(match)
        await self._matches.settle(Order(match, Abort(AbortCause.OPERATOR)))
        response = pb.AbortMatchResponse()
        write_match(Listing.of(match), response.match, caller.stands_for_operator)
        return response

    async def watch_match(self, request: pb.WatchMatchRequest, caller: Caller) -> AsyncIterator[bytes]:
        match = await self._matches.read(request.match_id)
        seat, referee, seen = caller.viewpoint_in(match, request), match.referee, request.after_revision
        if seen > len(referee.events):
            raise Refusal(
                General.INVALID_REQUEST, f"after_revision is past the latest, {len(referee.events)}"
            )
        async with AsyncExitStack() as stack:
            stack.enter_context(_following(match, caller))
            if seat != SPECTATOR:
                self._presence.opened(match, seat)
                stack.callback(self._presence.closed, match, seat)
            presence = None
            if request.with_presence and caller.may_see_presence:
                presence = await stack.enter_async_context(self._presence.watching(match, caller.wakeup))
            while True:
                if len(referee.events) - seen > _FEW_EVENTS:
                    await rest()
                    caller.wakeup.check()
                after, seen = seen, min(len(referee.events), seen + MAX_EVENTS_PER_MESSAGE)
                time = self._time if seen == len(referee.events) else None
                yield pack_update(pb.WatchMatchResponse, match, seat, time, after, seen) + _news_of(presence)
                while seen == len(referee.events):
                    if referee.result is not None:
                        return
                    if news := _news_of(presence):
                        # With no view, since a client may answer each one that names its turn.
                        yield news
                    else:
                        await caller.wakeup.wait()
                        # One move can wake all of a caller's streams at once.
                        await caller.account.wait_turn()
                        match.check_usable()

    async def get_record(self, request: pb.GetRecordRequest, caller: Caller) -> pb.GetRecordResponse:
        match = await self._matches.read(request.match_id)
        caller.require_sight_of(match)
        response = pb.GetRecordResponse()
        await write_signed_record(match, self._matches, self._signing_key, response.record)
        return response

    async def get_public_key(
        self, request: pb.GetPublicKeyRequest, caller: Caller
    ) -> pb.GetPublicKeyResponse:
        return pb.GetPublicKeyResponse(public_key=(await key_in(self._signing_key)).public_key)

    async def replace_signing_key(
        self, request: pb.ReplaceSigningKeyRequest, caller: Caller
    ) -> pb.ReplaceSigningKeyResponse:
        public_key = await self._signing_key.replace()
        log.warning("signing key replaced", public_key=public_key)
        return pb.ReplaceSigningKeyResponse(public_key=public_key)

    async def replay_match(
        self, request: pb.ReplayMatchRequest, caller: Caller
    ) -> AsyncIterator[pb.ReplayMatchResponse]:
        match = await self._matches.read(request.match_id)
        caller.require_sight_of(match)
        # The stream builds a second copy of the match, which shares the first one's inputs.
        with _following(match, caller), caller.account.holding(match.approximate_bytes // 2):
            await self._matches.check_released(match)
            steps = replay_steps(match.referee)
            for first in steps:
                yield pb.ReplayMatchResponse(steps=[first, *islice(steps, _STEPS_PER_MESSAGE - 1)])
                await rest()
                caller.wakeup.check()

    async def get_timeline(self, request: pb.GetTimelineRequest, caller: Caller) -> pb.GetTimelineResponse:
        match = await self._matches.read(request.match_id)
        caller.require_sight_of(match)
        hidden = match.referee.result is None or await self._matches.deal_in_play(match)
        response = pb.GetTimelineResponse(secrets_hidden=hidden)
        write_match(Listing.of(match), response.match, caller.stands_for_operator)
        await write_entries(match, await self._matches.input_times(match), response)
        return response

    async def _plan(self, request: pb.CreateMatchRequest, caller: Caller) -> MatchPlan:
        mode, seed = await terms_of(request, self._modes), chosen_seed_of(request)
        seats = seats_of(request, mode.setup)
        plan = mode.plan(
            seats,
            MatchOptions(
                creator=caller.creator,
                labels=labels_of(request),
                no_spectators=request.no_spectators,
                rated=request.rated or (mode.rated and all(seat.player_id for seat in seats)),
                deal=hash_of(caller.creator, seed.hex()) if seed and caller.operator else "",
            ),
            chosen_seed=seed,
            allow_spectators=request.allow_spectators,
            request_id=request_id_of(request, caller),
        )
        if any(seat.invited for seat in plan.seats):
            raise Refusal(General.INVALID_REQUEST, "invited seats are for LobbyService.CreateTable")
        return plan

    async def _seat(self, request: Any, caller: Caller) -> tuple[LiveMatch, int]:
        match = caller.token_match
        if match is None or match.id != request.match_id:
            match = await self._matches.get(request.match_id)
            if match.referee.position is None:
                # Another replica may just have given the caller a seat.
                await self._matches.refresh([match])
        return match, caller.seat_in(match, request)
