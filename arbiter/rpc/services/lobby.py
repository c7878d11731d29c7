"""LobbyService."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace

from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Seat
from arbiter.rpc.caller import Caller, pick_seat
from arbiter.rpc.services.match_messages import write_match
from arbiter.rpc.services.pages import MATCHES_A_SLICE, Page, write_page
from arbiter.rpc.services.requests import request_id_of
from arbiter.rpc.services.terms import quick_terms_of, terms_of
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.lobby.invitations import Invitations
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.lobby.quick_match import QuickMatch, Seated
from arbiter.runtime.lobby.rematches import Rematches
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.store.history import MatchFilter
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.rows import Addressed
from arbiter.v1 import lobby_service_pb2 as pb
from arbiter.v1 import match_pb2


def _seating(match: LiveMatch, seat: int, token: str) -> pb.Seating:
    seating = pb.Seating(seat=seat, seat_token=token)
    write_match(Listing.of(match), seating.match)
    return seating


def _seat_for(caller: Caller, name: str) -> Seat:
    """A seat that is the caller's. Only a server without keys seats the anonymous."""
    player, name = caller.player, caller.chosen_name(name)
    return Seat(name or player.name, player_id=player.id) if player else Seat(name)


def _name_of(seat: match_pb2.Seat, caller: Caller) -> str:
    if seat.house_bot and seat.name == seat.house_bot:
        return seat.name
    name = caller.chosen_name(seat.name)
    # Its own name would pass, but is not for another's seat.
    return "" if caller.fixed_names and (seat.house_bot or seat.invited) else name


class LobbyService:
    descriptor = pb.DESCRIPTOR.services_by_name["LobbyService"]

    def __init__(
        self,
        matches: Matches,
        factory: MatchFactory,
        seat_tokens: SeatTokens,
        quick_match: QuickMatch,
        invitations: Invitations,
        rematches: Rematches,
        modes: Modes,
    ) -> None:
        self._matches = matches
        self._factory = factory
        self._seat_tokens = seat_tokens
        self._quick_match = quick_match
        self._invitations = invitations
        self._rematches = rematches
        self._modes = modes

    async def quick_match(
        self, request: pb.QuickMatchRequest, caller: Caller
    ) -> AsyncIterator[pb.QuickMatchResponse]:
        seat, mode = _seat_for(caller, request.name), await quick_terms_of(request, self._modes)
        self._factory.check_room(caller.creator, limited=caller.limited)
        waiting = self._quick_match.wait(mode, seat, request.wait_for_joins, caller.wakeup)
        async with aclosing(waiting) as updates:
            async for update in updates:
                if isinstance(update, Seated):
                    yield pb.QuickMatchResponse(seating=_seating(update.match, update.seat, update.token))
                else:
                    yield pb.QuickMatchResponse(waiting=update)

    async def create_table(self, request: pb.CreateTableRequest, caller: Caller) -> pb.CreateTableResponse:
        own, mode = _seat_for(caller, ""), await terms_of(request, self._modes)
        mode.setup.check_seats(len(request.seats))
        if any(seat.HasField("fixed_deck") for seat in request.seats):
            raise Refusal(Access.OPERATOR_ONLY, "only an operator fixes a deck, with CreateMatch")
        # An addressee has no name in the match until it accepts, since DeletePlayer could not find one.
        seats = [
            Seat("" if seat.player_id else _name_of(seat, caller), seat.house_bot, invited=seat.invited)
            for seat in request.seats
        ]
        addressees = {number: seat.player_id for number, seat in enumerate(request.seats) if seat.player_id}
        if not all(seats[number].invited for number in addressees):
            raise Refusal(General.INVALID_REQUEST, "a table's seat takes a player_id only if it is invited")
        if own.player_id in addressees.values():
            raise Refusal(
                General.INVALID_REQUEST, "a seat that is not invited is yours, so do not invite yourself"
            )
        if all(seat.house_bot for seat in seats):
            raise Refusal(General.INVALID_REQUEST, "a table needs a seat that is not a house bot's")
        # Or the sender could not withdraw it, and deleting the sender would leave it open.
        if addressees and all(seat.house_bot or seat.invited for seat in seats):
            raise Refusal(General.INVALID_REQUEST, "to invite a player by id, keep a seat for yourself")
        plan = mode.plan(
            tuple(
                seat if seat.house_bot or seat.invited else replace(own, name=seat.name or own.name)
                for seat in seats
            ),
            MatchOptions(origin=Origin.LOBBY, creator=caller.creator, no_spectators=request.no_spectators),
            allow_spectators=request.allow_spectators,
            addressed=Addressed(addressees, own.player_id),
            request_id=request_id_of(request, caller),
        )
        match, secrets = await self._factory.create(plan, limited=caller.limited)
        response = pb.CreateTableResponse()
        write_match(Listing.of(match), response.match)
        for seat, secret, now in zip(seats, secrets, match.referee.seats, strict=True):
            response.seat_tokens.append("" if seat.invited else secret)
            response.invitation_codes.append(secret if now.invited else "")
        return response

    async def get_invitation(
        self, request: pb.GetInvitationRequest, caller: Caller
    ) -> pb.GetInvitationResponse:
        match, seat = await self._seat_tokens.invitation(
            request.invitation_code, _seat_for(caller, "").player_id
        )
        response = pb.GetInvitationResponse(seat=seat)
        write_match(Listing.of(match), response.match)
        return response

    async def list_invitations(
        self, request: pb.ListInvitationsRequest, caller: Caller
    ) -> pb.ListInvitationsResponse:
        player, asked = caller.require_player(), Page(request)
        rows = await self._invitations.open_to(player.id, asked.before, asked.rows_to_read)
        response = pb.ListInvitationsResponse(next_page_token=asked.next_token(rows))
        async for some in slices(rows[: asked.size], MATCHES_A_SLICE):
            for row in some:
                for listing in await self._matches.listings([row.match]):
                    out = response.invitations.add(
                        seat=row.seat,
                        sender_id=row.sender_id,
                        sender_name=row.sender_name,
                        rematch_of=row.rematch_of,
                    )
                    write_match(listing, out.match)
        return response

    async def accept_invitation(
        self, request: pb.AcceptInvitationRequest, caller: Caller
    ) -> pb.AcceptInvitationResponse:
        own = _seat_for(caller, request.name)
        if not request.match_id:
            request_id = "" if own.player_id else request_id_of(request, caller)
            taken = await self._seat_tokens.accept(
                request.invitation_code, own.name, own.player_id, request_id
            )
        elif not request.invitation_code:
            taken = await self._invitations.accept(request.match_id, own.name, caller.require_player().id)
        else:
            raise Refusal(General.INVALID_REQUEST, "set only one of invitation_code and match_id")
        return pb.AcceptInvitationResponse(seating=_seating(*taken))

    async def decline_invitation(
        self, request: pb.DeclineInvitationRequest, caller: Caller
    ) -> pb.DeclineInvitationResponse:
        await self._invitations.decline(request.match_id, caller.require_player().id)
        return pb.DeclineInvitationResponse()

    async def rematch(self, request: pb.RematchRequest, caller: Caller) -> pb.RematchResponse:
        player = caller.require_player()
        taken = await self._rematches.seat(request.match_id, player, caller.limited, caller.fixed_names)
        return pb.RematchResponse(seating=_seating(*taken))

    async def list_my_matches(
        self, request: pb.ListMyMatchesRequest, caller: Caller
    ) -> pb.ListMyMatchesResponse:
        player, asked = caller.require_player(), Page(request)
        if request.include_ended:
            page = await self._matches.page(
                MatchFilter(player.id, with_hidden=True), asked.before, asked.size
            )
        else:
            page = await self._matches.page_of_player(player.id, asked.before, asked.size)
        response = pb.ListMyMatchesResponse()
        await write_page(self._matches, page, caller, response)
        return response

    async def retake_seat(self, request: pb.RetakeSeatRequest, caller: Caller) -> pb.RetakeSeatResponse:
        player = caller.require_player()
        match = await self._matches.read(request.match_id)
        seat = pick_seat(match.seats_of(player.id), request)
        return pb.RetakeSeatResponse(
            seating=_seating(match, seat, await self._seat_tokens.new_token(match, seat))
        )
