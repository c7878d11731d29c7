"""A server tournament's pending matches: creating each once, minding it, and reading its result."""

import asyncio
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Final

from arbiter.core.credentials import hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Clock, Seat, Setup
from arbiter.match.inputs import Abort, AbortCause, Leave, LeaveCause
from arbiter.runtime.health import unavailable
from arbiter.runtime.lobby.match_factory import MatchFactory
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.players.registry import Players
from arbiter.runtime.reasons import Access
from arbiter.runtime.tournaments.pending import FinishedMatch, PendingMatch, Trial
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.tournaments import StoredFixture, StoredTournament
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.forfeits import forfeit_of
from arbiter.tournament.hosted import Hosted
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import VOID, Cause, Fault, ResultBatch, winner_of
from arbiter.tournament.strikes import STRIKES_TO_WITHDRAW
from arbiter.tournament.walkover import seat_on_trial

_REVOKED: Final = "its key was revoked"
_STRUCK_OUT: Final = f"it timed out in {STRIKES_TO_WITHDRAW} matches in a row in this pairing"


def fixture_of(row: StoredFixture) -> Fixture:
    return Fixture(row.pairing, row.match, tuple(json.loads(row.seating)), deal=row.match)


async def abort(matches: Matches, match_id: str) -> None:
    """Aborts the match, unless it is over, gone or set aside."""
    try:
        await matches.settle(Order(await matches.get(match_id), Abort(AbortCause.OPERATOR)))
    except Refusal as refusal:
        if refusal.reason is General.STORE_UNAVAILABLE:
            raise


class PendingMatches:
    def __init__(
        self,
        matches: Matches,
        factory: MatchFactory,
        players: Players,
        row: StoredTournament,
        setup: Setup,
        ended: Wakeup,
    ) -> None:
        self.hosted = Hosted.load(row.terms, row.entrants)
        self.entrants = self.hosted.plan.entrants
        self.all: list[PendingMatch] = []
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
        self.all.append(PendingMatch(fixture, self._ended))

    def pop_ended(self) -> list[FinishedMatch]:
        self._put_winners_on_trial()
        return self._pop([pending for pending in self.all if pending.over])

    def close(self) -> None:
        for pending in self.all:
            pending.close()

    async def look_for_revocations(self) -> None:
        players = {
            entrant.source: n for n, entrant in enumerate(self.entrants) if entrant.kind is Kind.REMOTE
        }
        active = await self._players.read_active(list(players))
        self.revoked = frozenset(number for player_id, number in players.items() if player_id not in active)

    async def launch(self, withdrawn: Mapping[int, Collection[int]]) -> None:
        """Gives each fixture its match, if the server has room, and takes the absent off their seats."""
        launches = [self._launch(pending, withdrawn.get(pending.fixture.pairing, ())) for pending in self.all]
        for outcome in await asyncio.gather(*launches, return_exceptions=True):
            if outcome is not None:
                raise outcome

    async def find(self) -> None:
        """Picks up the matches that exist already."""
        for pending in self.all:
            if not pending.match_id:
                await self._find(pending)

    async def abort(self) -> list[FinishedMatch]:
        """Ends every match, and returns their outcomes. A walkover needs no trial now."""
        await self.find()
        # A trial is found only once its walkover has been.
        self._put_winners_on_trial()
        await self.find()
        for pending in self.all:
            if pending.match is not None and not pending.over:
                await abort(self._matches, pending.match_id)
        return self._pop([pending for pending in self.all if pending.over or isinstance(pending, Trial)])

    def _pop(self, over: list[PendingMatch]) -> list[FinishedMatch]:
        for pending in over:
            pending.close()
            self.all.remove(pending)
        return [one.judged() if isinstance(one, Trial) else self._finished(one) for one in over]

    async def _launch(self, pending: PendingMatch, withdrawn: Collection[int]) -> None:
        if not pending.match_id:
            plan = pending.plan if isinstance(pending, Trial) else self._plan(pending.fixture, withdrawn)
            try:
                created = await self._factory.store(plan, {})
            except Refusal as refusal:
                if refusal.reason is not General.LIMIT_REACHED:
                    raise
            else:
                if created:
                    pending.follow(created)
                else:
                    await self._find(pending)
        if (match := pending.match) is None:
            return
        if not isinstance(pending, Trial):
            await self._forfeit(match, self._absent(pending.fixture, match))
        elif pending.actions:
            await abort(self._matches, match.id)
        elif pending.entrant in self.revoked:
            await self._forfeit(match, {0: _REVOKED})

    async def _forfeit(self, match: LiveMatch, absent: Mapping[int, str]) -> None:
        for seat, why in absent.items():
            if not (match.set_aside or match.referee.result) and not match.referee.has_left(seat):
                # If it was not committed and is still needed, the next launch sends it again.
                with suppress(Refusal):
                    await self._matches.settle(Order(match, Leave(seat, LeaveCause.BOT_FAULT, why)))

    def _absent(self, fixture: Fixture, match: LiveMatch) -> dict[int, str]:
        """The seats that must forfeit without playing, and why."""
        return {
            number: _REVOKED if entrant in self.revoked else _STRUCK_OUT
            for number, (seat, entrant) in enumerate(zip(match.header.seats, fixture.entrants, strict=True))
            if entrant in self.revoked or not (seat.house_bot or seat.player_id)
        }

    def _finished(self, pending: PendingMatch) -> FinishedMatch:
        results = replace(self._results(pending), match_id=pending.match_id)
        return FinishedMatch(pending.fixture, results, pending.head())

    def _results(self, pending: PendingMatch) -> ResultBatch:
        fixture, match = pending.fixture, pending.match
        if match is None or (result := match.referee.result) is None:
            return ResultBatch(fixture.pairing, fixture.match, [VOID], [0])
        left = () if result.abort_cause else result.departures
        forfeits = {gone.seat: forfeit_of(match.referee, gone.seat, gone.cause) for gone in left}
        if forfeits:
            # The last seat never gets to leave, but if it is absent too then nobody could play.
            for seat, why in self._absent(fixture, match).items():
                forfeits.setdefault(seat, (Cause.WITHDRAWN, why))
        faults = [Fault(fixture.match, fixture.entrants[seat], *why) for seat, why in forfeits.items()]
        return ResultBatch(fixture.pairing, fixture.match, [winner_of(result)], [pending.actions], faults)

    def _put_winners_on_trial(self) -> None:
        for index, pending in enumerate(self.all):
            fixture = pending.fixture
            if pending.over and not isinstance(pending, Trial):
                first = self._finished(pending)
                seat = seat_on_trial(
                    self.hosted.plan, fixture, first.results.actions[0], first.results.faults
                )
                if seat is not None:
                    pending.close()
                    self.all[index] = Trial(first, seat, self._plan(fixture, ()), self._ended)

    async def _find(self, pending: PendingMatch) -> None:
        if match_id := await self._matches.id_of_request(hash_of(self._creator, pending.request_id)):
            try:
                pending.follow(await self._matches.read(match_id))
            except Refusal as refusal:
                if refusal.reason is not Access.MATCH_SET_ASIDE:
                    # Retention keeps a match until it is counted, so the store has just failed over.
                    raise unavailable() from None
                pending.match_id = match_id
                pending.wake()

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
        chosen = bytes.fromhex(self.hosted.chosen_seed)
        return MatchPlan(
            self._setup,
            tuple(seats),
            Clock(self.hosted.plan.decision_ms, self.hosted.reserve_ms),
            chosen_seed=fixture.seed(chosen) if chosen else b"",
            strict=True,
            options=MatchOptions(
                origin=Origin.TOURNAMENT,
                creator=self._creator,
                mode=self.hosted.mode,
                owned_cards_only=self.hosted.owned_cards_only,
            ),
            request_id=fixture.key,
            secret=fixture.secret(self._secret),
        )
