import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from arbiter.runtime.policy import Policy
from arbiter.runtime.tournaments import registry
from arbiter.v1 import match_pb2
from arbiter.v1 import tournament_service_pb2 as pb
from tests.programs import require
from tests.runtime.tournaments.steps import begin, create, ended, get, house, matches_of, new_player, playing
from tests.servers import OPERATOR_KEY, eventually, refused

SWISS, ELIMINATION = "TOURNAMENT_SYSTEM_SWISS", "TOURNAMENT_SYSTEM_ELIMINATION"
TWO = house("random", "random")


@pytest.fixture
async def keyed(start_server):
    return await start_server(operator_keys={OPERATOR_KEY: ""}, guests=True, policy=Policy(public=True))


async def test_a_player_enters_and_plays_and_a_watch_follows_it_from_entry_to_the_end(keyed):
    id = await create(keyed, house("strategist"), OPERATOR_KEY, name="Friday", matches=5)
    watch = keyed.WatchTournament(tournamentId=id)
    opened = (await watch.read()).tournament
    assert (opened.state, opened.name, opened.seed_chosen) == (pb.TOURNAMENT_STATE_OPEN, "Friday", False)
    assert (opened.seats, opened.decision_ms, opened.matches_at_once) == (2, 10_000, 1)

    _, key = await new_player(keyed, "ann", OPERATOR_KEY)
    await keyed.EnterTournament(key, tournamentId=id)
    assert [entrant.name for entrant in (await watch.read()).tournament.entrants] == ["strategist-0", "ann"]
    async with playing(keyed, key):
        await keyed.StartTournament(OPERATOR_KEY, tournamentId=id)
        seen = [(await watch.read()).tournament]
        while not seen[-1].HasField("end_time"):
            seen.append((await watch.read()).tournament)
    assert (await watch.code()).name == "OK"
    assert [t.revision for t in seen] == sorted({t.revision for t in seen})
    assert seen[-1] == await get(keyed, id)
    report = seen[-1].report
    assert (seen[-1].state, report.matches, list(report.faults)) == (pb.TOURNAMENT_STATE_FINISHED, 5, [])

    matches = await matches_of(keyed, id, page_size=2)
    assert [match.match_key for match in matches] == ["t1m5", "t1m4", "t1m3", "t1m2", "t1m1"]
    winners = [match.names[match.winner] for match in matches]
    assert {row.name: row.wins for row in report.standings} == {n: winners.count(n) for n in matches[0].names}
    assert report.actions == keyed.metric("arbiter_actions_total")
    for listed in matches:
        match = (await keyed.GetMatch(matchId=listed.match_id)).match
        assert (match.strict, match.clock.decision_ms, match.seed_chosen) == (True, 10_000, False)
        assert ([seat.name for seat in match.seats], match.result.winner) == (listed.names, listed.winner)

    # Repeats change nothing, even now.
    assert (await keyed.EnterTournament(key, tournamentId=id)).tournament == seen[-1]
    assert (await keyed.StartTournament(OPERATOR_KEY, tournamentId=id)).tournament == seen[-1]
    with refused("TOURNAMENT_OVER"):
        await keyed.CancelTournament(OPERATOR_KEY, tournamentId=id)
    with refused("TOURNAMENT_NOT_OPEN"):
        await keyed.EnterTournament(OPERATOR_KEY, tournamentId=id, entrant={"houseBot": "random"})


async def test_only_an_operator_creates_starts_cancels_or_enters_another(keyed):
    id = await create(keyed, TWO, OPERATOR_KEY)
    _, key = await new_player(keyed, "ann", OPERATOR_KEY)
    other, _ = await new_player(keyed, "bo", OPERATOR_KEY)
    calls = [
        lambda key: create(keyed, TWO, key),
        lambda key: keyed.StartTournament(key, tournamentId=id),
        lambda key: keyed.CancelTournament(key, tournamentId=id),
        lambda key: keyed.EnterTournament(key, tournamentId=id, entrant=other),
        lambda key: keyed.EnterTournament(key, tournamentId=id, entrant={"houseBot": "random"}),
    ]
    for call in calls:
        with refused("OPERATOR_ONLY"):
            await call(key)
        with refused("TOKEN_REQUIRED"):
            await call("")
    with refused("TOKEN_REQUIRED"):
        await keyed.EnterTournament(tournamentId=id)
    assert (await get(keyed, id)).revision == 1


@pytest.mark.parametrize(
    ("admission", "admitted"),
    [("UNSPECIFIED", ["ann"]), ("CLOSED", []), ("PLAYERS", ["ann"]), ("GUESTS", ["ann", "guest"])],
)
async def test_admission_says_who_may_enter_themselves(keyed, admission, admitted):
    id = await create(keyed, [], OPERATOR_KEY, admission=f"ADMISSION_{admission}")
    _, key = await new_player(keyed, "ann", OPERATOR_KEY)
    guest = await keyed.CreateGuest(name="guest")
    for name, own_key in ("ann", key), ("guest", guest.key):
        if name in admitted:
            await keyed.EnterTournament(own_key, tournamentId=id)
        else:
            with refused("NOT_ADMITTED", "PERMISSION_DENIED"):
                await keyed.EnterTournament(own_key, tournamentId=id)
    assert [entrant.name for entrant in (await get(keyed, id)).entrants] == admitted
    await keyed.EnterTournament(OPERATOR_KEY, tournamentId=id, entrant={"playerId": guest.player.id})
    assert (await get(keyed, id)).entrants[-1].name == "guest"


async def test_a_name_and_a_player_are_each_entered_once(server):
    (ann, key), (_, namesake) = await new_player(server, "ann"), await new_player(server, "ann")
    id = await create(server, [ann])
    await server.EnterTournament(key, tournamentId=id)
    with refused("ALREADY_ENTERED"):
        await server.EnterTournament(key, tournamentId=id, entrant={"name": "again"})
    with refused("NAME_TAKEN"):
        await server.EnterTournament(namesake, tournamentId=id)
    entered = await server.EnterTournament(namesake, tournamentId=id, entrant={"name": "=ann'; --"})
    assert [entrant.name for entrant in entered.tournament.entrants] == ["ann", "=ann'; --"]


@pytest.mark.parametrize(
    ("terms", "most"),
    [({}, 64), ({"sprt": {"elo1": 5}}, 2), ({"matches": 10_000}, 5), ({"seats": 4}, 16)],
)
async def test_entries_at_once_stop_where_the_tournament_could_no_longer_start(server, terms, most):
    id = await create(server, **terms)
    entries = [
        server.EnterTournament(tournamentId=id, entrant=bot) for bot in house(*["random"] * (most + 3))
    ]
    outcomes = await asyncio.gather(*entries, return_exceptions=True)
    assert sum(isinstance(outcome, Exception) for outcome in outcomes) == 3
    assert len((await get(server, id)).entrants) == most
    with refused("TOURNAMENT_FULL"):
        await server.EnterTournament(tournamentId=id, entrant={"houseBot": "random"})


async def test_bad_terms_are_refused_with_their_cause_and_create_nothing(server):
    for fields, reason, words in [
        ({"matches": 0}, "INVALID_REQUEST", "matches must be at least 1"),
        ({"matches": 100_001}, "INVALID_REQUEST", "limit is 100,000"),
        ({"seats": 5}, "INVALID_REQUEST", "seats runs from 2 to 4"),
        ({"seats": 4_000_000_000}, "INVALID_REQUEST", "seats runs from 2 to 4"),
        ({"clash": {}, "seats": 3}, "INVALID_SETTINGS", "takes 2 seats"),
        ({"system": SWISS, "seats": 3}, "INVALID_REQUEST", "with 2 seats"),
        ({"system": SWISS, "rounds": 64}, "INVALID_REQUEST", "a server's limit is 2,016"),
        ({"rounds": 2}, "INVALID_REQUEST", "only for the swiss"),
        ({"system": 99}, "INVALID_REQUEST", "no system"),
        ({"admission": 99}, "INVALID_REQUEST", "no admission"),
        ({"sprt": {"elo1": "NaN"}}, "INVALID_REQUEST", "Elo bounds"),
        ({"decisionMs": 99}, "INVALID_REQUEST", "decision time"),
        ({"matchesAtOnce": 33}, "INVALID_REQUEST", "matches_at_once"),
        ({"name": "a\nb"}, "INVALID_REQUEST", "control character"),
        ({"seed": "x" * 257}, "INVALID_REQUEST", "seed"),
        ({"entrants": house(*["random"] * 500)}, "INVALID_REQUEST", "at most 64"),
        ({"entrants": [{"name": "nobody"}]}, "INVALID_REQUEST", "exactly one"),
        ({"entrants": [{"houseBot": "random", "playerId": "a"}]}, "INVALID_REQUEST", "exactly one"),
        ({"entrants": [{"houseBot": "random", "name": " "}]}, "INVALID_REQUEST", "name is empty"),
        ({"entrants": [{"houseBot": "random"}] * 2}, "NAME_TAKEN", "this name"),
        ({"entrants": [{"houseBot": "oracle"}]}, "UNKNOWN_HOUSE_BOT", "strategist"),
        ({"entrants": [{"playerId": "nobody"}]}, "PLAYER_NOT_FOUND", "unknown"),
    ]:
        with refused(reason) as caught:
            await create(server, **fields)
        assert words in caught.value.details()
    assert not (await server.ListTournaments()).tournaments


async def test_an_unknown_tournament_is_not_found(server):
    for id in "", "missing", "a\0'b":
        for name in "GetTournament", "StartTournament", "CancelTournament", "ListTournamentMatches":
            with refused("TOURNAMENT_NOT_FOUND"):
                await getattr(server, name)(tournamentId=id)
        with refused("TOURNAMENT_NOT_FOUND"):
            await ended(server, id)


async def test_a_tournament_does_not_start_without_enough_entrants(server):
    for terms in {"seats": 3}, {"system": SWISS, "rounds": 2}:
        with refused("TOO_FEW_ENTRANTS") as caught:
            await begin(server, TWO, **terms)
        assert "needs 3 entrants, and has 2" in caught.value.details()


async def test_a_repeated_request_gives_its_tournament_even_at_the_limit(keyed, monkeypatch):
    monkeypatch.setattr(registry, "MAX_UNFINISHED", 1)
    [id] = set(await asyncio.gather(*[create(keyed, TWO, OPERATOR_KEY, requestId="r") for _ in range(4)]))
    for other in {"seed": "s"}, {"matches": 3}, {"entrants": TWO[::-1]}:
        with refused("REQUEST_ID_REUSED"):
            await create(keyed, **{"entrants": TWO, **other}, key=OPERATOR_KEY, requestId="r")
    with refused("LIMIT_REACHED"):
        await create(keyed, TWO, OPERATOR_KEY)
    await keyed.CancelTournament(OPERATOR_KEY, tournamentId=id)
    assert await create(keyed, TWO, OPERATOR_KEY) != id


async def test_tournaments_are_listed_newest_first_in_pages_and_by_state(server):
    ids = [await create(server) for _ in range(3)]
    cancelled = (await server.CancelTournament(tournamentId=ids[1])).tournament
    assert cancelled.HasField("end_time")
    first = await server.ListTournaments(pageSize=2)
    second = await server.ListTournaments(pageSize=2, pageToken=first.next_page_token)
    assert [t.id for t in [*first.tournaments, *second.tournaments]] == ids[::-1]
    assert not second.next_page_token
    assert (await server.ListTournaments(state="TOURNAMENT_STATE_CANCELLED")).tournaments == [cancelled]
    with refused("TOURNAMENT_OVER"):
        await server.StartTournament(tournamentId=ids[1])


async def test_cancelling_aborts_the_live_matches_and_names_no_winner(server):
    absent, _ = await new_player(server, "absent")
    terms = {"system": ELIMINATION, "matches": 3, "matchesAtOnce": 2, "decisionMs": 600_000}
    id = await begin(server, [absent, *house("random")], **terms)

    async def both_are_live():
        return len(matches := await matches_of(server, id)) == 2 and matches

    live = await eventually(both_are_live)
    assert (await server.CancelTournament(tournamentId=id)).tournament.state == pb.TOURNAMENT_STATE_CANCELLED
    for match in live:
        assert (await server.view(match.match_id)).result.abort_cause == match_pb2.ABORT_CAUSE_OPERATOR
    last = await ended(server, id)
    assert (last.state, last.report.matches) == (pb.TOURNAMENT_STATE_CANCELLED, 0)
    assert "wins" not in last.report.verdict
    assert [match.state for match in await matches_of(server, id)] == [match_pb2.MATCH_STATE_ABORTED] * 2
    assert (await server.CancelTournament(tournamentId=id)).tournament == last
    assert server.metric("arbiter_live_matches") == 0


async def test_the_manuals_example_runs(server):
    require("grpcurl", "micromamba install -c conda-forge grpcurl")
    page = (Path(__file__).parents[3] / "docs/server-tournaments.md").read_text()
    script, environment = page.split("```sh\n")[2].split("```")[0], os.environ | {"ADDRESS": server.address}
    shell = await asyncio.create_subprocess_exec("sh", "-ec", script, env=environment, stdout=subprocess.PIPE)
    output = (await shell.communicate())[0].decode()
    assert shell.returncode == 0
    assert "TOURNAMENT_STATE_FINISHED" in output
    assert output.count("MATCH_STATE_FINISHED") == 10
