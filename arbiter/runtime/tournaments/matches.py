"""A served tournament's matches in flight: creating each once, minding it, and reading its result."""

import asyncio
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Final

from arbiter.core.credentials import hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.match.act import Act
from arbiter.match.header import Clock, Seat, Setup
from arbiter.match.inputs import Abort, AbortCause, Leave, LeaveCause
from arbiter.match.referee import Referee
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches import Matches
from arbiter.runtime.orders import Order
from arbiter.runtime.players import Players
from arbiter.runtime.reasons import Access
from arbiter.runtime.tournaments.terms import Terms, load_entrants
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.tournaments import StoredFixture, StoredTournament
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import VOID, Cause, Fault, Results, winner_of
from arbiter.tournament.strikes import STRIKES_TO_WITHDRAW

MAX_DETAIL_CHARS: Final = 300
_REVOKED: Final = "its key was revoked"
_STRUCK_OUT: Final = f"it timed out in {STRIKES_TO_WITHDRAW} matches in a row at this table"


def fixture_of(row: StoredFixture) -> Fixture:
    return Fixture(row.pairing, row.match, tuple(json.loads(row.seating)), deal=row.match)


async def abort(matches: Matches, match_id: str) -> None:
    """Aborts the match, unless it is over, gone or set aside."""
    try:
        await matches.settle(Order(await matches.get(match_id), Abort(AbortCause.OPERATOR)))
    except Refusal as refusal:
        if refusal.reason is General.STORE_UNAVAILABLE:
            raise


class Flight:
    """One fixture, from when it is stored until its result is."""

    def __init__(self, fixture: Fixture, ended: Wakeup) -> None:
        self.fixture = fixture
        # Empty until the match exists. With an id and no match, it cannot be replayed.
        self.match_id = ""
        self.match: LiveMatch | None = None
        self._ended = ended

    @property
    def over(self) -> bool:
        match = self.match
        return bool(self.match_id) and (match is None or match.set_aside or match.referee.result is not None)

    def follow(self, match: LiveMatch) -> None:
        self.match_id, self.match = match.id, match
        match.add_listener(self)
        self.wake()

    def wake(self) -> None:
        if self.over:
            self._ended.wake()

    def close(self) -> None:
        if self.match is not None:
            self.match.remove_listener(self)

    def results(self) -> Results:
        fixture = self.fixture
        if self.match is None or (result := self.match.referee.result) is None:
            return Results(fixture.pairing, fixture.match, [VOID], [0])
        referee = self.match.referee
        faults = [
            Fault(fixture.match, fixture.entrants[gone.seat], *_fault(referee, gone.seat, gone.cause))
            for gone in result.departures
            if not result.abort_cause
        ]
        actions = sum(type(entry) is Act for entry in referee.inputs)
        return Results(fixture.pairing, fixture.match, [winner_of(result)], [actions], faults)


def _fault(referee: Referee, seat: int, cause: LeaveCause) -> tuple[Cause, str]:
    own = [entry for entry in referee.inputs if isinstance(entry, (Act, Leave)) and entry.seat == seat]
    if cause is LeaveCause.TIMEOUT:
        late = f"it did not answer within {referee.decision_ms / 1000:g} s"
        return Cause.TIMEOUT, late if own else f"{late}, and never acted: is its Play stream open?"
    note = "".join(entry.note for entry in own if isinstance(entry, Leave))[:MAX_DETAIL_CHARS]
    if cause is LeaveCause.BOT_FAULT:
        return Cause.CRASH if referee.seats[seat].house_bot else Cause.WITHDRAWN, note
    return Cause(cause), note or "it resigned"


class Flights:
    def __init__(
        self,
        matches: Matches,
        factory: MatchFactory,
        players: Players,
        row: StoredTournament,
        setup: Setup,
        ended: Wakeup,
    ) -> None:
        self.terms = Terms.load(row.terms)
        self.entrants = load_entrants(row.entrants)
        self.all: list[Flight] = []
        self.revoked: frozenset[int] = frozenset()
        self._matches = matches
        self._factory = factory
        self._players = players
        self._setup = setup
        self._secret = bytes.fromhex(row.secret)
        # No caller has such an account, so none can take one of these requests first.
        self._creator = f"tournament:{row.id}"
        self._ended = ended

    def request_of(self, fixture: Fixture) -> str:
        return hash_of(self._creator, fixture.key)

    def add(self, fixture: Fixture) -> None:
        self.all.append(Flight(fixture, self._ended))

    def take_over(self) -> list[Flight]:
        """Removes and returns those that are over."""
        over = [flight for flight in self.all if flight.over]
        for flight in over:
            flight.close()
            self.all.remove(flight)
        return over

    def close(self) -> None:
        for flight in self.all:
            flight.close()

    async def look_for_revocations(self) -> None:
        players = {
            entrant.source: n for n, entrant in enumerate(self.entrants) if entrant.kind is Kind.REMOTE
        }
        active = await self._players.read_active(list(players))
        self.revoked = frozenset(number for player_id, number in players.items() if player_id not in active)

    async def launch(self, withdrawn: Mapping[int, Collection[int]]) -> None:
        """Gives each fixture its match, if the server has room, and takes the absent off their seats."""
        launches = [self._launch(flight, withdrawn.get(flight.fixture.pairing, ())) for flight in self.all]
        for outcome in await asyncio.gather(*launches, return_exceptions=True):
            if outcome is not None:
                raise outcome

    async def find(self) -> None:
        """Picks up the matches that exist already."""
        for flight in self.all:
            if not flight.match_id:
                await self._find(flight)

    async def abort(self) -> None:
        await self.find()
        for flight in self.all:
            if flight.match is not None and not flight.over:
                await abort(self._matches, flight.match_id)

    async def _launch(self, flight: Flight, withdrawn: Collection[int]) -> None:
        if not flight.match_id:
            try:
                created = await self._factory.store(self._plan(flight.fixture, withdrawn), {})
            except Refusal as refusal:
                if refusal.reason is not General.LIMIT_REACHED:
                    raise
            else:
                flight.follow(created) if created else await self._find(flight)
        if (match := flight.match) is None:
            return
        for number, (seat, entrant) in enumerate(
            zip(match.header.seats, flight.fixture.entrants, strict=True)
        ):
            absent = entrant in self.revoked or not (seat.house_bot or seat.player_id)
            if absent and not flight.over and not match.referee.has_left(number):
                leave = Leave(
                    number, LeaveCause.BOT_FAULT, _REVOKED if entrant in self.revoked else _STRUCK_OUT
                )
                # If it was not committed and is still needed, the next launch sends it again.
                with suppress(Refusal):
                    await self._matches.settle(Order(match, leave))

    async def _find(self, flight: Flight) -> None:
        if match_id := await self._matches.id_of_request(self.request_of(flight.fixture)):
            try:
                flight.follow(await self._matches.read(match_id))
            except Refusal as refusal:
                if refusal.reason not in (Access.MATCH_SET_ASIDE, Access.MATCH_NOT_FOUND):
                    raise
                flight.match_id = match_id
                flight.wake()

    def _plan(self, fixture: Fixture, withdrawn: Collection[int]) -> MatchPlan:
        seats = []
        for number in fixture.entrants:
            entrant = self.entrants[number]
            if entrant.kind is Kind.HOUSE:
                seats.append(Seat(entrant.name, house_bot=entrant.source))
            else:
                # A seat with no owner is one that must forfeit, which the next driver can see too.
                absent = number in withdrawn or number in self.revoked
                seats.append(Seat(entrant.name, player_id="" if absent else entrant.source))
        chosen = bytes.fromhex(self.terms.chosen_seed)
        return MatchPlan(
            self._setup,
            tuple(seats),
            Clock(self.terms.decision_ms),
            chosen_seed=fixture.seed(chosen) if chosen else b"",
            strict=True,
            creator=self._creator,
            request_id=fixture.key,
            secret=fixture.secret(self._secret),
        )
