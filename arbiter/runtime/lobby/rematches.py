"""A rematch is a table like an earlier match, with an invitation addressed to each of its other players.

Its request is filed under the earlier match, and not under whoever asks. So the store creates it only once,
however many players ask at a time, and on whichever replicas.
"""

from dataclasses import replace
from typing import Final

from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Seat
from arbiter.runtime.lobby.invitations import Invitations
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import MatchPlan, rematch_request
from arbiter.runtime.lobby.mode import Mode
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.players import StoredPlayer
from arbiter.store.rows import Addressed

# How many times one match's rematch may be offered, if each offer is declined or withdrawn.
MAX_OFFERS: Final = 5


class Rematches:
    def __init__(
        self,
        modes: Modes,
        matches: Matches,
        factory: MatchFactory,
        invitations: Invitations,
        seat_tokens: SeatTokens,
    ) -> None:
        self._modes = modes
        self._matches = matches
        self._factory = factory
        self._invitations = invitations
        self._seat_tokens = seat_tokens

    async def seat(
        self, match_id: str, player: StoredPlayer, limited: bool, fixed_names: bool
    ) -> tuple[LiveMatch, int, str]:
        """The rematch, the player's first seat in it, and that seat's token."""
        earlier = await self._matches.read(match_id)
        _check_played(earlier, player)
        if not fixed_names:
            # A guest may have no name but the one on its seat.
            sat_as = earlier.referee.seats[earlier.seats_of(player.id)[0]].name
            player = player._replace(name=sat_as or player.name)
        for offer in range(MAX_OFFERS):
            match = await self._find_or_create(earlier, player, str(offer), limited)
            never_started = match.referee.result is not None and match.referee.position is None
            if never_started:
                continue
            seats = match.seats_of(player.id)
            if seats and not match.header.seats[seats[0]].invited:
                return match, seats[0], await self._seat_tokens.new_token(match, seats[0])
            return await self._invitations.accept(match.id, player.name, player.id)
        raise Refusal(General.LIMIT_REACHED, f"a match's rematch may be offered {MAX_OFFERS} times at most")

    async def _find_or_create(
        self, earlier: LiveMatch, player: StoredPlayer, offer: str, limited: bool
    ) -> LiveMatch:
        request = rematch_request(earlier.id, offer)
        match_id = await self._matches.id_of_request(request)
        if match_id is None:
            try:
                return (await self._factory.create(await self._plan(earlier, player, offer), limited))[0]
            except Refusal:
                # Another player may have asked at the same moment.
                if (match_id := await self._matches.id_of_request(request)) is None:
                    raise
        return await self._matches.read(match_id)

    async def _plan(self, earlier: LiveMatch, player: StoredPlayer, offer: str) -> MatchPlan:
        """On the terms that the earlier match would get today."""
        header, (seats, addressed) = earlier.header, _seating(earlier, player)
        mode = await self._modes.renewed(
            Mode(
                earlier.options.mode,
                header.setup,
                seat_count=len(seats),
                clock=header.clock,
                stand_in=header.stand_in,
            )
        )
        if (mode.setup.game, mode.seat_count) != (earlier.game, len(seats)):
            raise Refusal(Access.NO_REMATCH, f"the mode {mode.name} now has another game or number of seats")
        mode = replace(mode, wait_for_joins=mode.wait_for_joins or header.wait_for_joins)
        options = MatchOptions(
            origin=Origin.LOBBY, creator=player.id, no_spectators=earlier.options.no_spectators
        )
        return mode.plan(seats, options, addressed=addressed, request_id=offer)


def _check_played(earlier: LiveMatch, player: StoredPlayer) -> None:
    if not earlier.seats_of(player.id):
        raise Refusal(Access.NOT_YOUR_SEAT, "you had no seat in this match")
    if earlier.referee.result is None:
        raise Refusal(Refereeing.MATCH_NOT_OVER, "a rematch waits for the match's end")


def _seating(earlier: LiveMatch, player: StoredPlayer) -> tuple[tuple[Seat, ...], Addressed]:
    old = earlier.referee.seats
    seats: list[Seat] = []
    addressees: dict[int, str] = {}
    # Everyone moves up one seat, so that the first turn goes round.
    for seat in *old[1:], old[0]:
        if seat.house_bot:
            seats.append(seat)
        elif seat.player_id == player.id:
            # A player with several seats has named each.
            seats.append(
                Seat(seat.name if earlier.seats_of(player.id)[1:] else player.name, player_id=player.id)
            )
        elif seat.player_id:
            addressees[len(seats)] = seat.player_id
            seats.append(Seat(invited=True))
        else:
            raise Refusal(
                Access.NO_REMATCH, "a seat had no player to invite; use CreateTable and share a code"
            )
    return tuple(seats), Addressed(addressees, player.id, earlier.id)
