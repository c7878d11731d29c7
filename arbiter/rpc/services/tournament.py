"""TournamentService."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.pages import Page
from arbiter.rpc.services.requests import SetupReader, chosen_seed_of, request_id_of
from arbiter.rpc.services.tournament_messages import (
    read_entrant,
    read_state,
    read_terms,
    write_fixture,
    write_tournament,
)
from arbiter.runtime.costs.paying import slices
from arbiter.runtime.tournaments.registry import Tournaments, reading
from arbiter.runtime.tournaments.terms import MAX_ENTRANTS, load_entrants
from arbiter.store.tournaments import StoredTournament
from arbiter.tournament.plan import Kind
from arbiter.v1 import tournament_service_pb2 as pb

MAX_CACHED: Final = 128
SLICE_TOURNAMENTS: Final = 20


def _as_seen_by(caller: Caller, tournament: pb.Tournament) -> pb.Tournament:
    """Less the ids of the matches in which other entrants failed."""
    if caller.may_list_all or not tournament.report.faults:
        return tournament
    seen, players = pb.Tournament(), {entrant.name: entrant.player_id for entrant in tournament.entrants}
    seen.CopyFrom(tournament)
    for faults in seen.report.faults:
        if not caller.may_list([players.get(faults.name, "")]):
            for example in faults.examples:
                example.ClearField("match_id")
    return seen


class TournamentService:
    descriptor = pb.DESCRIPTOR.services_by_name["TournamentService"]

    def __init__(self, tournaments: Tournaments, setups: SetupReader) -> None:
        self._tournaments = tournaments
        self._setups = setups
        # The latest message of each, so that a report is read and converted once for all who follow it.
        self._cache: dict[str, pb.WatchTournamentResponse] = {}

    async def create_tournament(
        self, request: pb.CreateTournamentRequest, caller: Caller
    ) -> pb.CreateTournamentResponse:
        row = await self._tournaments.create(
            self._setups.read(request),
            read_terms(request, chosen_seed_of(request)),
            # One too many is enough to be refused.
            [read_entrant(entrant) for entrant in request.entrants[: MAX_ENTRANTS + 1]],
            caller.creator,
            request_id_of(request, caller),
        )
        return pb.CreateTournamentResponse(tournament=await self._message(row))

    async def enter_tournament(
        self, request: pb.EnterTournamentRequest, caller: Caller
    ) -> pb.EnterTournamentResponse:
        player, entrant = caller.player, request.entrant
        if not entrant.house_bot and not entrant.player_id and not caller.operator:
            caller.require_player()
        elif player is None or entrant.player_id != player.id:
            caller.require_operator()
        wanted = read_entrant(entrant, player.id if player else "")
        row = await self._tournaments.enter(request.tournament_id, wanted, player)
        return pb.EnterTournamentResponse(tournament=await self._message(row))

    async def start_tournament(
        self, request: pb.StartTournamentRequest, caller: Caller
    ) -> pb.StartTournamentResponse:
        row = await self._tournaments.start(request.tournament_id)
        return pb.StartTournamentResponse(tournament=await self._message(row))

    async def cancel_tournament(
        self, request: pb.CancelTournamentRequest, caller: Caller
    ) -> pb.CancelTournamentResponse:
        row = await self._tournaments.cancel(request.tournament_id)
        message = pb.Tournament(id=row.id, state=pb.TOURNAMENT_STATE_CANCELLED)
        with suppress(Refusal):
            message = await self._message(row)
        return pb.CancelTournamentResponse(tournament=message)

    async def get_tournament(
        self, request: pb.GetTournamentRequest, caller: Caller
    ) -> pb.GetTournamentResponse:
        id = request.tournament_id
        update = await self._at(id, await self._tournaments.revision(id))
        return pb.GetTournamentResponse(tournament=_as_seen_by(caller, update.tournament))

    async def watch_tournament(
        self, request: pb.WatchTournamentRequest, caller: Caller
    ) -> AsyncIterator[pb.WatchTournamentResponse]:
        sent = 0
        async with aclosing(self._tournaments.revisions(request.tournament_id, caller.wakeup)) as revisions:
            async for revision in revisions:
                if revision > sent:
                    update = await self._at(request.tournament_id, revision)
                    sent = update.tournament.revision
                    seen = _as_seen_by(caller, update.tournament)
                    yield update if seen is update.tournament else pb.WatchTournamentResponse(tournament=seen)
                    if update.tournament.HasField("end_time"):
                        return

    async def list_tournaments(
        self, request: pb.ListTournamentsRequest, caller: Caller
    ) -> pb.ListTournamentsResponse:
        page, state = Page(request), read_state(request.state)
        rows = await self._tournaments.store.page(page.before, page.rows_to_read, state and state.value)
        response = pb.ListTournamentsResponse(next_page_token=page.next_token(rows))
        async for some in slices(rows[: page.size], SLICE_TOURNAMENTS):
            for row in some:
                # One that is set aside is left out.
                with suppress(Refusal):
                    response.tournaments.append(_as_seen_by(caller, await self._message(row)))
        return response

    async def list_tournament_matches(
        self, request: pb.ListTournamentMatchesRequest, caller: Caller
    ) -> pb.ListTournamentMatchesResponse:
        page, row = Page(request), await self._tournaments.get(request.tournament_id)
        fixtures = await self._tournaments.store.fixtures(row.id, page.before, page.rows_to_read)
        response = pb.ListTournamentMatchesResponse(next_page_token=page.next_token(fixtures))
        with reading(row):
            entrants = load_entrants(row.entrants)
            for fixture in fixtures[: page.size]:
                if fixture.match_id or fixture.result:
                    write_fixture(fixture, entrants, response.matches.add())
        players = {entrant.name: entrant.source for entrant in entrants if entrant.kind is Kind.REMOTE}
        for match in response.matches:
            if not caller.may_list([players[name] for name in match.names if name in players]):
                match.ClearField("match_id")
        return response

    async def _at(self, id: str, revision: int) -> pb.WatchTournamentResponse:
        """The tournament at `revision` or later."""
        update = self._cache.get(id)
        if update is None or update.tournament.revision < revision:
            row = await self._tournaments.get(id)
            # Another caller may have done the work while we read.
            update = self._cache.get(id)
            if update is None or update.tournament.revision < row.revision:
                if len(self._cache) >= MAX_CACHED:
                    self._cache.clear()
                update = self._cache[id] = pb.WatchTournamentResponse(tournament=await self._message(row))
        return update

    async def _message(self, row: StoredTournament) -> pb.Tournament:
        message = pb.Tournament()
        with reading(row):
            write_tournament(row, await self._tournaments.setup_of(row), message)
        return message
