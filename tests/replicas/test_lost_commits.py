"""What clients see when the store loses its last commits. Deleting rows loses just the ones meant."""

import grpc
import pytest

import arbiter_client
from tests.client.bots import collect
from tests.postgres import query
from tests.servers import reason_of, refused


@pytest.fixture
async def server(start_server, postgres_url):
    return await start_server(postgres_url)


async def test_a_lost_action_is_not_acknowledged_again_from_memory(server, postgres_url):
    match_id, tokens = await server.create(seed="lost")
    view = await server.view(match_id, tokens[0])
    move = {"matchId": match_id, "decision": 1, "action": {"move": view.color_clash.legal_moves[0]}}
    await server.SubmitAction(tokens[0], **move)
    query(postgres_url, "DELETE FROM inputs")
    try:
        await server.SubmitAction(tokens[0], **move)
    except grpc.RpcError as error:
        # Unless the server's poll has found the loss first.
        assert reason_of(error) == "MATCH_REWOUND"
        assert await server.view(match_id, tokens[0]) == view
        await server.SubmitAction(tokens[0], **move)
    assert query(postgres_url, "SELECT count(*) FROM inputs") == [(1,)]
    assert server.metric("arbiter_store_losses_total", lost="inputs") == 1


async def test_a_caller_whose_quick_match_ticket_is_lost_is_told_to_ask_again(server, postgres_url):
    waiting = server.QuickMatch(colorClash={})
    await waiting.read()
    query(postgres_url, "DELETE FROM tickets")
    with refused("STORE_UNAVAILABLE", "UNAVAILABLE"):
        await waiting.read()


@pytest.mark.parametrize("by_key", [False, True])
async def test_the_sdks_bots_start_again_with_the_history_that_stands(server, postgres_url, by_key):
    player, asked, histories = await server.CreatePlayer(), [], []

    class Bot:
        def act(self, view):
            asked.append(len(view.history))
            if len(asked) == 10:
                query(postgres_url, "DELETE FROM inputs WHERE position > 2")
            return view.legal_moves[len(view.history) % 2 % len(view.legal_moves)]

    async with arbiter_client.Client(server.address, key=player.key if by_key else "") as client:
        # The second match has the same deal, and loses nothing.
        for _ in range(2):
            _, tokens = await server.create(seats=[{"playerId": player.player.id}] * 2, seed="lost 12")
            results = await collect(client.play(Bot, None if by_key else tokens), 2)
            histories.append({result.seat: result.history for result in results})
    assert asked[10] < asked[9] and histories[0] == histories[1]
