"""The results feed, history and labels, as callers see them."""

import asyncio
from contextlib import aclosing

import pytest

import arbiter_client
from arbiter.runtime.policy import Policy
from arbiter.runtime.results import feed
from arbiter.v1.match_pb2 import Match, MatchOrigin
from tests.client.bots import collect
from tests.load import results_of
from tests.rpc.web import callers
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import eventually, refused
from tests.store.filling import MINUTE

LABELS = {"order": "7", "season": "winter"}


@pytest.fixture
async def server(start_server):
    return await start_server(operator_keys={KEY: ""}, web=callers.ANY_PORT, policy=Policy(public=True))


async def aborted(server, key=KEY, **fields):
    match_id, _ = await server.create(key, **fields)
    return (await server.AbortMatch(key, matchId=match_id)).match


def ids(page):
    return [match.id for match in page.matches]


async def test_the_feed_opens_at_once_and_gives_each_match_as_it_ends_just_as_get_match_does(server):
    older, tokens = await server.create(KEY, labels=LABELS, noSpectators=True)
    feed = server.WatchResults(KEY)
    opening = await feed.read()
    assert not opening.matches and opening.cursor
    assert not (await server.GetMatch(KEY, matchId=older)).match.HasField("end_time")
    newer = await aborted(server, clash={})
    assert list((await feed.read()).matches) == [newer]
    await server.Resign(tokens[0], matchId=older)
    [match] = (await feed.read()).matches
    assert match == (await server.GetMatch(KEY, matchId=older)).match
    assert (match.result.winner, match.labels) == (1, LABELS)
    assert match.end_time.ToMilliseconds() >= newer.end_time.ToMilliseconds() > 0
    assert ids(await server.WatchResults(KEY, afterCursor=opening.cursor).read()) == [newer.id, older]


@pytest.mark.parametrize("protocol", callers.PROTOCOLS)
async def test_results_and_history_are_served_over_every_web_protocol(server, protocol):
    web, match = callers.WebClient(server, protocol), await aborted(server, labels=LABELS)
    assert list((await web.ListMatches(KEY, labels={"order": "7"})).matches) == [match]
    async with aclosing(web.WatchResults(KEY)) as feed:
        assert list((await anext(feed)).matches) == [match]
    with callers.refused("CURSOR_UNDONE", "FAILED_PRECONDITION"):
        await anext(web.WatchResults(KEY, afterCursor="9-9"))


async def test_a_cursor_resumes_on_another_replica_which_hears_of_new_results(start_server, postgres_url):
    one, other = await start_server(postgres_url), await start_server(postgres_url)
    await aborted(one, "")
    await one.ListMatches()
    feed = other.WatchResults(afterCursor=(await one.WatchResults().read()).cursor)
    assert not (await feed.read()).matches
    match = await aborted(one, "")
    assert list((await feed.read()).matches) == [match]


async def test_a_bad_or_expired_cursor_is_an_error(server):
    cursor = (await server.WatchResults(KEY).read()).cursor
    await aborted(server)
    await eventually(lambda: server.replica.store.delete_ended(-MINUTE, 9))
    with refused("CURSOR_EXPIRED", "FAILED_PRECONDITION"):
        await server.WatchResults(KEY, afterCursor=cursor).read()
    for text in "7", "1-", "-1-1", "1-1\n", "9" * 30 + "-1":
        with refused("INVALID_REQUEST"):
            await server.WatchResults(KEY, afterCursor=text).read()


async def test_only_an_operator_has_the_feed_and_the_labels(server):
    ann = await server.CreatePlayer(KEY, name="ann")
    match_id, tokens = await server.create(KEY, seats=[{"playerId": ann.player.id}, {}], labels=LABELS)
    await server.Resign(ann.key, matchId=match_id)
    for key, reason in ("", "TOKEN_REQUIRED"), (ann.key, "OPERATOR_ONLY"), (tokens[1], "OPERATOR_ONLY"):
        with refused(reason):
            await server.WatchResults(key).read()
        with refused("OPERATOR_ONLY"):
            await server.ListMatches(key, labels=LABELS)
        for call in server.GetMatch, server.GetRecord:
            assert "winter" not in str(await call(key, matchId=match_id))
        assert ids(page := await server.ListMatches(key)) == [match_id] and "winter" not in str(page)
    assert "winter" not in str(await server.ListMyMatches(ann.key, includeEnded=True))


async def test_with_no_keys_the_feed_has_a_hidden_matchs_id_and_no_more(start_server, tmp_path):
    server = await start_server(f"sqlite:///{tmp_path}/keyless.db")
    hidden, tokens = await server.create(noSpectators=True)
    await server.Resign(tokens[0], matchId=hidden)
    shown = await aborted(server, "", labels=LABELS)
    assert await results_of(server, 2) == [hidden, shown.id] and shown.labels == LABELS
    assert list((await server.WatchResults().read()).matches) == [Match(id=hidden, no_spectators=True), shown]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({str(n): "" for n in range(17)}, "at most 16 labels"),
        ({"": "value"}, "key is empty"),
        ({"k" * 65: ""}, "key has over 64"),
        ({"key": "v" * 257}, "value has over 256"),
        ({"key": "two\nlines"}, "control character"),
    ],
)
async def test_labels_are_bounded(server, labels, cause):
    with refused("INVALID_REQUEST") as caught:
        await server.create(KEY, labels=labels)
    assert cause in caught.value.details()


async def test_a_repeated_request_must_have_the_same_labels(server):
    first, _ = await server.create(KEY, labels=LABELS, requestId="one")
    assert (await server.create(KEY, labels=LABELS, requestId="one"))[0] == first
    with refused("REQUEST_ID_REUSED"):
        await server.create(KEY, labels={"order": "8"}, requestId="one")


async def test_a_match_says_how_it_was_made(server):
    ann = await server.CreatePlayer(KEY, name="ann")
    await server.create(KEY)
    await server.CreateTable(ann.key, colorClash={}, seats=[{}, {"invited": True}])
    await collect(server.QuickMatch(ann.key, colorClash={}, houseBot="random"))
    entrants = [{"playerId": ann.player.id}, {"houseBot": "random"}]
    cup = await server.CreateTournament(KEY, colorClash={}, matches=1, entrants=entrants)
    await server.StartTournament(KEY, tournamentId=cup.tournament.id)

    async def all_four():
        return len(matches := (await server.ListMatches()).matches) == 4 and matches

    origins = [MatchOrigin.Name(match.origin) for match in await eventually(all_four)]
    assert origins == [f"MATCH_ORIGIN_{name}" for name in ("TOURNAMENT", "QUICK_MATCH", "LOBBY", "OPERATOR")]


async def test_a_players_history_has_its_ended_matches_and_shows_hidden_ones_to_it_and_operators(server):
    ann, bo = [await server.CreatePlayer(KEY, name=name) for name in ("ann", "bo")]
    seats, mine = [{"playerId": ann.player.id}, {}], {"playerId": ann.player.id}
    hidden = (await aborted(server, seats=seats, noSpectators=True)).id
    clash = (await aborted(server, seats=seats, clash={})).id
    live, _ = await server.create(KEY, seats=seats)
    await server.create(KEY)
    for key in KEY, ann.key:
        assert ids(await server.ListMatches(key, **mine)) == [live, clash, hidden]
    for key in "", bo.key:
        assert ids(await server.ListMatches(key, **mine)) == [live, clash]
    assert ids(await server.ListMatches(game="clash", **mine)) == [clash]
    assert ids(await server.ListMyMatches(ann.key)) == [live]
    assert ids(await server.ListMyMatches(ann.key, includeEnded=True)) == [live, clash, hidden]
    with refused("INVALID_REQUEST"):
        await server.ListMatches(game="chess")


async def test_the_sdk_follows_pages_and_cursors(server, monkeypatch):
    monkeypatch.setattr(feed, "MAX_RESULTS_AT_ONCE", 2)
    ann = await server.CreatePlayer(KEY, name="ann")
    matches = [await aborted(server, seats=[{"playerId": ann.player.id}, {}]) for _ in range(5)]
    async with arbiter_client.Client(server.address, key=ann.key) as client:
        assert await collect(client.list_my_matches(include_ended=True, page_size=2)) == matches[::-1]

    def as_an_operator():
        with arbiter_client.BlockingClient(server.address, key=KEY) as client:
            assert list(client.list_matches(game="color-clash", page_size=2)) == matches[::-1]
            cursor = next(client.watch_results()).cursor
            assert list(next(client.watch_results(cursor)).matches) == matches[2:4]

    await asyncio.to_thread(as_an_operator)
