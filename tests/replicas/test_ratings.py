import asyncio
import random
from collections import defaultdict
from contextlib import ExitStack

import pytest

from arbiter.match.outcome import Result
from arbiter.match.rating import Rating, rate
from tests.kills import ForkedServer, clients_of
from tests.servers import eventually

KILLS, MATCHES_A_KILL = 4, 40


@pytest.mark.parametrize(("store", "replicas"), [("store_url", 1), ("postgres_url", 2)])
async def test_each_result_counts_once_though_servers_are_killed(request, tmp_path, store, replicas):
    url, rng, log_path = request.getfixturevalue(store), random.Random(1), tmp_path / "servers.log"
    with ExitStack() as stack:
        servers = [ForkedServer(log_path, url) for _ in range(replicas)]
        stack.callback(lambda: [server.kill() for server in servers])
        async with clients_of(servers) as [client, *_]:
            ids = [(await client.CreatePlayer()).player.id for _ in range(4)]
        for kill in range(KILLS):
            async with clients_of(servers) as clients:
                victim, created = kill % replicas, []
                for _ in range(MATCHES_A_KILL):
                    seats = [{"playerId": id} for id in rng.sample(ids, 2)]
                    clock = {"decisionMs": 600_000}
                    created.append(await clients[victim].create(seats=seats, clock=clock, rated=True))
                await asyncio.gather(
                    *(rng.choice(clients).Resign(tokens[0], matchId=id) for id, tokens in created)
                )
                # Before the results reach the feed, before they are counted, or while they are.
                await asyncio.sleep(kill * 0.025)
                servers[victim].kill()
            servers[victim] = ForkedServer(log_path, url)

        async with clients_of(servers) as [client, *_]:
            expected = await replayed(client.WatchResults(), KILLS * MATCHES_A_KILL)

            async def all_counted():
                board = (await client.GetLeaderboard(game="color-clash")).ratings
                return sum(row.matches for row in board) >= 2 * KILLS * MATCHES_A_KILL and board

            board = await eventually(all_counted)
    assert sum(row.matches for row in board) == 2 * KILLS * MATCHES_A_KILL
    assert {row.player_id: (row.rating, row.uncertainty) for row in board} == {
        id: pytest.approx((rating.mu, rating.sigma)) for id, rating in expected.items()
    }


async def replayed(feed, count):
    """The ratings from the feed's first results, each of which seat 1 won."""
    matches = []
    while len(matches) < count:
        matches += (await feed.read()).matches
    ratings = defaultdict(Rating)
    for match in matches:
        loser, winner = [seat.player_id for seat in match.seats]
        ratings[loser], ratings[winner] = rate(Result(1), [ratings[loser], ratings[winner]])
    return ratings
