"""TournamentService. Its messages are built from what is public, so no secret can reach one."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, suppress
from typing import Final

import msgspec

from arbiter.core.credentials import hash_of
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.match.header import Seat
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.pages import Page
from arbiter.rpc.services.requests import chosen_seed_of, request_id_of
from arbiter.rpc.services.terms import tournament_terms_of
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.tournaments.matches import fixture_of
from arbiter.runtime.tournaments.registry import Tournaments, hosted_of, reading
from arbiter.store.tournaments import Revision, StoredFixture, StoredTournament, TournamentState
from arbiter.tournament.hosted import MAX_ENTRANTS
from arbiter.tournament.plan import Kind, Plan
from arbiter.tournament.report import Report
from arbiter.tournament.results import DRAW, VOID, ResultBatch
from arbiter.v1 import match_pb2
from arbiter.v1 import tournament_service_pb2 as pb
from arbiter.wire.codecs import CODECS
from arbiter.wire.tournament import (
    read_enum,
    read_terms,
    write_entrant,
    write_enum,
    write_report,
    write_terms,
)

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

    def __init__(
        self, tournaments: Tournaments, modes: Modes, verdict_of: Callable[[Report, Plan], str]
    ) -> None:
        self._tournaments = tournaments
        self._modes = modes
        self._verdict_of = verdict_of
        # The latest message of each, so that a report is read and converted once for all who follow it.
        self._cache: dict[str, tuple[Revision, pb.WatchTournamentResponse]] = {}

    async def create_tournament(
        self, request: pb.CreateTournamentRequest, caller: Caller
    ) -> pb.CreateTournamentResponse:
        request_id = request_id_of(request, caller)
        if len(request.entrants) > MAX_ENTRANTS:
            raise invalid_request(f"a server tournament has at most {MAX_ENTRANTS} entrants")
        row = await self._tournaments.create(
            lambda: tournament_terms_of(request, self._modes),
            read_terms(request, chosen_seed_of(request)),
            [_seat_of(entrant) for entrant in request.entrants],
            hash_of(caller.creator, request_id) if request_id else None,
            hash_of(request.SerializeToString(deterministic=True).hex()),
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
        caller.chosen_name(entrant.name)
        wanted = _seat_of(entrant, player.id if player else "")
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
        _, update = await self._at(id, await self._tournaments.revision(id))
        return pb.GetTournamentResponse(tournament=_as_seen_by(caller, update.tournament))

    async def watch_tournament(
        self, request: pb.WatchTournamentRequest, caller: Caller
    ) -> AsyncIterator[pb.WatchTournamentResponse]:
        sent = None
        async with aclosing(self._tournaments.revisions(request.tournament_id, caller.wakeup)) as revisions:
            async for revision in revisions:
                if revision != sent:
                    sent, update = await self._at(request.tournament_id, revision)
                    seen = _as_seen_by(caller, update.tournament)
                    yield update if seen is update.tournament else pb.WatchTournamentResponse(tournament=seen)
                    if update.tournament.HasField("end_time"):
                        return

    async def list_tournaments(
        self, request: pb.ListTournamentsRequest, caller: Caller
    ) -> pb.ListTournamentsResponse:
        page = Page(request)
        state = (
            read_enum(pb.TournamentState, TournamentState, request.state, "state") if request.state else None
        )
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
            plan = hosted_of(row).plan
            for fixture in fixtures[: page.size]:
                if fixture.match_id or fixture.result:
                    _write_fixture(fixture, plan.names, response.matches.add())
        players = {entrant.name: entrant.source for entrant in plan.entrants if entrant.kind is Kind.REMOTE}
        for match in response.matches:
            if not caller.may_list([players[name] for name in match.names if name in players]):
                match.ClearField("match_id")
        return response

    async def _at(self, id: str, revision: Revision) -> tuple[Revision, pb.WatchTournamentResponse]:
        """The tournament at `revision`, or as the store has had it since."""
        cached = self._cache.get(id)
        if cached is None or cached[0] != revision:
            row = await self._tournaments.get(id)
            # Another caller may have done the work while we read.
            cached = self._cache.get(id)
            if cached is None or cached[0] != row.revised:
                if len(self._cache) >= MAX_CACHED:
                    self._cache.clear()
                update = pb.WatchTournamentResponse(tournament=await self._message(row))
                cached = self._cache[id] = row.revised, update
        return cached

    async def _message(self, row: StoredTournament) -> pb.Tournament:
        hosted = hosted_of(row)
        out = pb.Tournament(id=row.id, revision=row.revision, seed_chosen=bool(hosted.chosen_seed))
        with reading(row):
            setup = await self._tournaments.setup_of(row)
            codec = CODECS[setup.game.name]
            codec.write_settings(setup.settings, getattr(out, codec.field), False)
            write_terms(hosted, out)
            for entrant in hosted.plan.entrants:
                write_entrant(entrant, out.entrants.add())
            if row.report:
                report = msgspec.json.decode(row.report, type=Report)
                write_report(report, hosted.plan.names, out.report)
                out.report.verdict = self._verdict_of(report, hosted.plan)
            out.state = write_enum(pb.TournamentState, TournamentState(row.state))
            out.create_time.FromMilliseconds(row.created_ms)
            if row.ended_ms is not None:
                out.end_time.FromMilliseconds(row.ended_ms)
        return out


def _seat_of(message: pb.Entrant, own_player_id: str = "") -> Seat:
    player_id = message.player_id or ("" if message.house_bot else own_player_id)
    if bool(message.house_bot) == bool(player_id):
        raise invalid_request("an entrant needs exactly one of house_bot and player_id")
    return Seat(message.name, message.house_bot, player_id)


def _write_fixture(row: StoredFixture, names: Sequence[str], out: pb.TournamentMatch) -> None:
    fixture = fixture_of(row)
    out.match_key = fixture.key
    out.names.extend(names[entrant] for entrant in fixture.entrants)
    if row.result is None:
        out.match_id, out.state = row.match_id or "", match_pb2.MATCH_STATE_LIVE
        return
    results = ResultBatch.load(json.loads(row.result))
    [winner], out.match_id = results.winners, results.match_id
    out.state = match_pb2.MATCH_STATE_ABORTED if winner == VOID else match_pb2.MATCH_STATE_FINISHED
    if winner not in (DRAW, VOID):
        out.winner = winner
