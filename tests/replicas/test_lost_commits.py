"""What clients see when the store loses its last commits. Deleting rows loses just the ones meant."""

import grpc
import pytest

import arbiter_client
from arbiter.runtime.matches import match_cache
from arbiter.runtime.players import registry
from arbiter.store.database.checksums import checksum_of, summary_checksum
from arbiter.store.database.postgres.sql import PostgresSql
from tests.client.bots import collect
from tests.postgres import query
from tests.servers import reason_of, refused


@pytest.fixture
async def server(start_server, postgres_url):
    return await start_server(postgres_url)


def lose_inputs(url, first=0, and_then=""):
    """Their tallies go with them, or the loss would be damage."""
    lose = f"DELETE FROM tallies; DELETE FROM input_counts; DELETE FROM inputs WHERE position >= {first}"
    query(url, f"{lose}; {and_then}")


def lose_the_ends(url):
    checksum = summary_checksum(0, 0, "live", "")
    lose_inputs(
        url,
        and_then="UPDATE matches SET state = 'live', result = NULL, ended_ms = NULL, summarized_inputs = 0,"
        f" last_input_ms = NULL, feed_position = NULL, summary_checksum = {checksum}",
    )


async def test_a_lost_action_is_not_acknowledged_again_from_memory(server, postgres_url):
    match_id, tokens = await server.create(seed="lost")
    view = await server.view(match_id, tokens[0])
    move = {"matchId": match_id, "decision": 1, "action": {"move": view.color_clash.legal_moves[0]}}
    await server.SubmitAction(tokens[0], **move)
    lose_inputs(postgres_url)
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
                lose_inputs(postgres_url, 3)
            return view.legal_moves[len(view.history) % 2 % len(view.legal_moves)]

    async with arbiter_client.Client(server.address, key=player.key if by_key else "") as client:
        # The second match has the same deal, and loses nothing.
        for _ in range(2):
            _, tokens = await server.create(seats=[{"playerId": player.player.id}] * 2, seed="lost 12")
            results = await collect(client.play(Bot, None if by_key else tokens), 2)
            histories.append({result.seat: result.history for result in results})
    assert asked[10] < asked[9] and histories[0] == histories[1]


async def test_a_finished_match_that_is_kept_in_memory_is_live_again_once_its_end_is_lost(
    server, postgres_url, monkeypatch
):
    monkeypatch.setattr(match_cache, "PAGE_INPUTS", 0)
    match_id, tokens = await server.create()
    await server.Resign(tokens[0], matchId=match_id)
    await server.ListMatches()
    assert (await server.view(match_id)).HasField("result")
    lose_the_ends(postgres_url)
    assert not (await server.view(match_id)).HasField("result")
    with refused("MATCH_NOT_OVER"):
        await server.GetRecord(matchId=match_id)


async def test_a_failover_empties_the_caches_of_tokens_and_players(server, postgres_url, monkeypatch):
    monkeypatch.setattr(registry, "CACHE_SECONDS", 3600)
    player = await server.CreatePlayer()
    match_id, tokens = await server.create()
    [(tokens_text,)] = query(postgres_url, "SELECT tokens FROM matches")
    change = checksum_of([("tokens", "[]")]) - checksum_of([("tokens", tokens_text)])
    query(
        postgres_url, f"UPDATE matches SET tokens = '[]', checksum = checksum + {change}; DELETE FROM players"
    )
    monkeypatch.setattr(PostgresSql, "server_start", lambda _: "'another server'")
    await server.replica._driver.renew_lease()
    for secret in tokens[0], player.key:
        with refused("WRONG_TOKEN"):
            await server.view(match_id, secret)
