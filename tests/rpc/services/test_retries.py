"""A call whose reply was lost is made again, and creates and loses nothing."""

from uuid import uuid4

import pytest

from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog
from tests.rpc.services.test_rating import KEYED, replicas  # noqa: F401
from tests.servers import OPERATOR_KEY, refused


async def test_a_repeated_issue_gives_the_same_key_and_cannot_bring_it_back_once_revoked(replicas):  # noqa: F811
    one, other = replicas
    player = {"playerId": (await one.CreatePlayer(OPERATOR_KEY)).player.id}
    request = player | {"requestId": "a", "lifetimeSeconds": 60}
    first = await one.IssueKey(OPERATOR_KEY, **request)
    assert await other.IssueKey(OPERATOR_KEY, **request) == first
    assert len((await one.ListKeys(OPERATOR_KEY, **player)).keys) == 2
    assert (await one.IssueKey(OPERATOR_KEY, **request | {"requestId": "b"})).key != first.key
    await one.RevokeKey(OPERATOR_KEY, **player, keyId=first.key_id)
    with refused("WRONG_TOKEN"):
        await one.GetCurrentPlayer((await one.IssueKey(OPERATOR_KEY, **request)).key)


async def test_a_caller_with_no_key_gets_its_seat_again_and_nobody_else_does(server):
    table = await server.CreateTable(colorClash={}, seats=[{}, {"invited": True}])
    request = {"invitationCode": table.invitation_codes[1], "requestId": str(uuid4())}
    first, again = [(await server.AcceptInvitation(**request)).seating for _ in range(2)]
    assert (again.seat, again.seat_token) == (1, first.seat_token)
    assert (await server.GetMatch(again.seat_token, matchId=table.match.id)).view.color_clash.hand
    with refused("INVITATION_USED"):
        await server.AcceptInvitation(**request | {"requestId": str(uuid4())})


@pytest.mark.parametrize("terms", [{"clash": {}}, {"mode": "weekend"}])
async def test_a_match_is_found_again_after_the_servers_cards_or_its_mode_change(start_server, terms):
    server = await start_server(**KEYED)
    await server.SetMode(OPERATOR_KEY, mode={"name": "weekend", "clash": {}})
    request = terms | {"seats": [{}, {}], "requestId": "order-1"}
    first = await server.CreateMatch(OPERATOR_KEY, **request)
    server.api.set_house_settings(
        {"clash": {"catalog": [dump_card(card) for card in built_in_catalog()][1:]}}
    )
    await server.SetMode(OPERATOR_KEY, mode={"name": "weekend", "clash": {}, "ratingPool": "spring"})
    again = await server.CreateMatch(OPERATOR_KEY, **request)
    assert again.match == first.match
    await server.Resign(again.seat_tokens[0], matchId=first.match.id)
    with refused("REQUEST_ID_REUSED"):
        await server.CreateMatch(OPERATOR_KEY, **request | {"seats": [{"name": "ann"}, {}]})
