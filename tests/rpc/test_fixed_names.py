import pytest

from arbiter.runtime.policy import Policy
from tests.rpc.services.test_rating import KEYED, sign_up
from tests.runtime.tournaments.steps import create
from tests.servers import OPERATOR_KEY, refused


@pytest.fixture
async def server(start_server):
    return await start_server(**KEYED, guests=True, policy=Policy(fixed_names=True))


async def test_no_call_lets_a_player_choose_a_name(server):
    ann, bo = await sign_up(server, "ann", "bo")
    table = await server.CreateTable(bo.key, colorClash={}, seats=[{}, {"invited": True}])
    admin, cup = {"name": "ADMIN"}, await create(server, key=OPERATOR_KEY)
    for call in (
        server.CreateGuest(**admin),
        server.RenamePlayer(ann.key, playerId=ann.player.id, **admin),
        server.RenamePlayer(ann.key, playerId=ann.player.id),
        server.QuickMatch(ann.key, colorClash={}, name="bo").read(),
        server.AcceptInvitation(ann.key, invitationCode=table.invitation_codes[1], **admin),
        server.EnterTournament(ann.key, tournamentId=cup, entrant=admin),
        *[
            server.CreateTable(ann.key, colorClash={}, seats=[{}, admin | seat])
            for seat in ({}, {"invited": True}, {"houseBot": "random"})
        ],
    ):
        with refused("FIXED_NAMES"):
            await call


async def test_players_sit_under_the_names_that_an_operator_gives(server):
    [ann] = await sign_up(server, "ann")
    table = await server.CreateTable(ann.key, colorClash={}, seats=[{"name": "ann"}, {"houseBot": "random"}])
    await server.Resign(ann.key, matchId=table.match.id)
    await server.RenamePlayer(OPERATOR_KEY, playerId=ann.player.id, name="Ann B.")
    rematch = (await server.Rematch(ann.key, matchId=table.match.id)).seating
    assert (table.match.seats[0].name, rematch.match.seats[rematch.seat].name) == ("ann", "Ann B.")
