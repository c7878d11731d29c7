"""Who may call what on a server with keys, and what a stranger or a player can learn there."""

import grpc
import pytest
from google.protobuf.json_format import MessageToJson

from arbiter.rpc.access import AUDIENCES
from arbiter.runtime.policy import Policy
from tests.servers import METHODS, OPERATOR_KEY, eventually, reason_of, refused

KEYED = {"operator_keys": {OPERATOR_KEY: ""}, "guests": True}
DENIALS = {"TOKEN_REQUIRED", "OPERATOR_ONLY", "PLAYER_ONLY"}

# Written out apart from the server's table, so that opening an RPC takes two edits. The rest are operators'.
OPEN = {"DescribeCards", "DescribeRules", "ListCatalog", "ValidateDeck", "GetFaces", "GetLinks"}
OPEN |= {"CreateGuest", "Play", "GetMatch", "WatchMatch", "GetRecord", "GetPublicKey", "ReplayMatch"}
SIMULATIONS = {"ResolveBattle", "EstimateOdds", "FindBestOrder"}
LISTS = {"ListMatches", "ListModes", "GetMode", "GetLeaderboard", "GetRating", "ListRatingPools"}
LISTS |= {"ListTournaments", "GetTournament", "WatchTournament", "ListTournamentMatches"}
MOVES = {"JoinMatch", "DismissStandIn", "SubmitAction", "Resign"}
OWN = {"QuickMatch", "CreateTable", "Rematch", "RetakeSeat", "ListMyMatches", "GetCurrentPlayer"}
OWN |= {"GetInvitation", "ListInvitations", "AcceptInvitation", "DeclineInvitation"}
OWN_OR_OPERATOR = {"GetPlayer", "GetCollection", "RenamePlayer", "EnterTournament"}


async def answer(server, name, credential, known):
    """The first response as text, or the reason for the refusal. The request has the fields in `known`."""
    method = METHODS[name]
    fields = {field: value for field, value in known.items() if field in method.input_type.fields_by_name}
    # It is open to all only for a deck that is held to nobody's collection.
    call = getattr(server, name)(credential, **({} if name == "ValidateDeck" else fields))
    try:
        return MessageToJson(await (call.read() if method.server_streaming else call))
    except grpc.RpcError as error:
        return reason_of(error)
    finally:
        call.cancel()


async def admitted(server, credential, **known):
    return {name for name in METHODS if await answer(server, name, credential, known) not in DENIALS}


def test_every_rpc_in_the_contract_has_an_audience():
    assert set(AUDIENCES) == {f"{method.containing_service.name}/{name}" for name, method in METHODS.items()}


@pytest.mark.parametrize("public", [False, True])
async def test_each_credential_is_admitted_to_exactly_its_own_rpcs(start_server, public):
    server = await start_server(**KEYED, policy=Policy(public=public))
    ann, (_, tokens) = await server.CreatePlayer(OPERATOR_KEY), await server.create(OPERATOR_KEY)
    anyone = OPEN | (LISTS | SIMULATIONS if public else set())
    own = {"player_id": ann.player.id}
    assert await admitted(server, "", **own) == anyone
    assert await admitted(server, tokens[0], **own) == anyone | SIMULATIONS | MOVES
    assert (
        await admitted(server, ann.key, **own) == OPEN | SIMULATIONS | LISTS | MOVES | OWN | OWN_OR_OPERATOR
    )


async def test_a_refusal_that_public_would_lift_names_that_flag(start_server):
    server = await start_server(**KEYED)
    ann = await server.CreatePlayer(OPERATOR_KEY)
    for reason, call in [
        ("TOKEN_REQUIRED", server.GetLeaderboard(game="clash")),
        ("TOKEN_REQUIRED", server.EstimateOdds()),
        ("OPERATOR_ONLY", server.ListMatches(ann.key, playerId="0" * 24)),
    ]:
        with refused(reason) as caught:
            await call
        assert "--public" in caught.value.details()


@pytest.mark.parametrize("public", [False, True])
async def test_a_player_lists_only_its_own_matches_unless_the_server_is_public(start_server, public):
    server = await start_server(**KEYED, policy=Policy(public=public))
    ann, bo = [await server.CreatePlayer(OPERATOR_KEY) for _ in range(2)]
    anns, bos = [
        (await server.create(OPERATOR_KEY, seats=[{"playerId": one.player.id}, {}]))[0] for one in (ann, bo)
    ]

    async def listed(key, **filters):
        return [match.id for match in (await server.ListMatches(key, **filters)).matches]

    assert await listed(OPERATOR_KEY) == [bos, anns]
    assert await listed(ann.key, playerId=ann.player.id) == [anns]
    for filters in {}, {"game": "color-clash"}, {"state": "MATCH_STATE_LIVE"}:
        assert await listed(ann.key, **filters) == ([bos, anns] if public else [anns])


@pytest.mark.parametrize("public", [False, True])
async def test_a_matchs_id_shows_the_match_but_not_who_is_connected(start_server, public):
    server = await start_server(**KEYED, policy=Policy(public=public))
    match_id, tokens = await server.create(OPERATOR_KEY)
    seated = server.WatchMatch(tokens[1], matchId=match_id)
    await seated.read()
    for credential in "", tokens[0], (await server.CreateGuest()).key, OPERATOR_KEY:
        asked = {"matchId": match_id, "withPresence": True}
        watch = server.WatchMatch(credential, **asked)
        for response in await server.GetMatch(credential, **asked), await watch.read():
            assert response.view.revision
            assert (1 in response.presence.connected_seats) == bool(credential or public)
            assert response.HasField("presence") == bool(credential or public)
        watch.cancel()


async def test_no_rpc_tells_a_stranger_who_plays_or_a_player_the_id_of_anothers_match(start_server):
    server = await start_server(**KEYED)
    ann, bo, cy = [await server.CreatePlayer(OPERATOR_KEY, name=f"name-{n}") for n in range(3)]
    seats = [{"playerId": one.player.id} for one in (ann, bo)]
    clock = {"decisionMs": 60_000}
    rated, tokens = await server.create(OPERATOR_KEY, seats=seats, rated=True, clock=clock, labels={"a": "b"})
    await server.Resign(tokens[0], matchId=rated)
    rematch = (await server.Rematch(ann.key, matchId=rated)).seating.match.id
    cup = (
        await server.CreateTournament(OPERATOR_KEY, colorClash={}, matches=1, entrants=seats)
    ).tournament.id
    await server.StartTournament(OPERATOR_KEY, tournamentId=cup)

    async def fixtures(key=ann.key):
        return (await server.ListTournamentMatches(key, tournamentId=cup)).matches

    [fixture] = await eventually(fixtures)
    await server.Resign(ann.key, matchId=fixture.match_id)

    async def faults(key=ann.key):
        return (await server.GetTournament(key, tournamentId=cup)).tournament.report.faults

    assert (await eventually(faults))[0].examples[0].match_id == fixture.match_id
    _, other_tokens = await server.create(OPERATOR_KEY)

    async def all_answers(credential):
        known = {"game": "color-clash", "tournament_id": cup, "include_ended": True}
        asked = [known, known | {"player_id": ann.player.id}, known | {"labels": {"a": "b"}}]
        return " ".join([await answer(server, name, credential, each) for name in METHODS for each in asked])

    match_ids = [rated, rematch, fixture.match_id]
    people = [ann.player.id, bo.player.id, "name-0", "name-1"]
    for credential, secrets in (
        ("", match_ids + people),
        (other_tokens[0], match_ids + people),
        (cy.key, match_ids),
    ):
        told = await all_answers(credential)
        assert [secret for secret in secrets if secret in told] == []
    told = await all_answers(bo.key)
    assert [secret for secret in match_ids + people if secret not in told] == []
