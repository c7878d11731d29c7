import asyncio
import uuid

import pytest

from arbiter.runtime.policy import Policy
from arbiter.store.database.checksums import checksum_of
from arbiter.store.rows import RATING_PARTS
from tests.rpc.services.test_lobby import seated, waiting
from tests.rpc.web.callers import ANY_PORT, PROTOCOLS, WebClient
from tests.servers import OPERATOR_KEY, eventually, refused
from tests.store.filling import run

GAME = "color-clash"
RATED = {"rated": True, "clock": {"decisionMs": 600_000}}
KEYED = {"operator_keys": {OPERATOR_KEY: ""}}


@pytest.fixture
async def server(start_server):
    return await start_server(**KEYED, guests=True, web=ANY_PORT, policy=Policy(public=True))


@pytest.fixture(params=["sqlite", "postgres"])
async def replicas(request, start_server):
    """Two ways into one store."""
    if request.param == "sqlite":
        return [await start_server(**KEYED, policy=Policy(poll_seconds=0.2, public=True))] * 2
    url = request.getfixturevalue("postgres_url")
    return [await start_server(url, **KEYED, policy=Policy(poll_seconds=0.2, public=True)) for _ in range(2)]


async def sign_up(server, *names):
    return [await server.CreatePlayer(OPERATOR_KEY, name=name) for name in names]


def seats(*players):
    return [{"playerId": one.player.id} for one in players]


async def beat(server, winner, loser, **fields):
    match_id, tokens = await server.create(OPERATOR_KEY, seats(winner, loser), **RATED | fields)
    await server.Resign(tokens[1], matchId=match_id)
    return match_id


async def rating_after(server, player, matches, game=GAME, pool=""):
    async def counted():
        rating = (await server.GetRating(player.key, game=game, pool=pool)).rating
        return rating.matches >= matches and rating

    rating = await eventually(counted)
    assert rating.matches == matches
    return rating


async def test_a_result_of_a_game_that_only_a_newer_replica_knows_is_counted_like_any_other(server):
    ann, bo = await sign_up(server, "ann", "bo")
    match_id, tokens = await server.create(OPERATOR_KEY, seats(ann, bo), **RATED)
    change = checksum_of([("game", "newer")]) - checksum_of([("game", GAME)])
    await run(server.replica.database, "UPDATE matches SET game = 'newer', checksum = checksum + ?", change)
    await server.Resign(tokens[1], matchId=match_id)
    await beat(server, ann, bo)
    await eventually(lambda: server.metric("arbiter_rated_results_total") == 2)


async def test_a_rated_match_that_is_played_out_moves_both_ratings(replicas):
    one, other = replicas
    players = await sign_up(one, "ann", "bo")
    new = await rating_after(other, players[0], 0)
    assert (new.name, new.rating, new.uncertainty, new.score, new.rank) == ("ann", 25, 25 / 3, 0, 0)
    match_id, tokens = await one.create(OPERATOR_KEY, seats(*players), **RATED)
    winner = (await one.finish(match_id, tokens)).result.winner

    for rank, expected in enumerate([(27.635, 8.066, 3.438), (22.365, 8.066, -1.833)], 1):
        got = await rating_after(other, players[winner if rank == 1 else 1 - winner], 1)
        assert (got.rating, got.uncertainty, got.score, got.rank) == pytest.approx(
            (*expected, rank), abs=0.001
        )
    assert (await other.GetMatch(matchId=match_id)).match.rated
    assert [match.rated for match in (await other.ListMatches()).matches] == [True]
    await eventually(lambda: sum(each.metric("arbiter_rated_results_total") for each in set(replicas)) == 1)


async def test_each_game_has_its_own_ratings_and_an_abort_or_an_unrated_match_is_nothing(server):
    ann, bo = await sign_up(server, "ann", "bo")
    await beat(server, ann, bo, rated=False)
    await beat(server, ann, bo, waitForJoins=True)
    aborted, _ = await server.create(OPERATOR_KEY, seats(ann, bo), **RATED)
    await server.AbortMatch(OPERATOR_KEY, matchId=aborted)
    await beat(server, ann, bo, clash={})
    assert (await rating_after(server, bo, 1, "clash")).rating < 25
    assert not (await server.GetLeaderboard(game=GAME)).ratings


async def test_running_out_of_time_is_a_loss(server):
    players = await sign_up(server, "ann", "bo")
    match_id, _ = await server.create(OPERATOR_KEY, seats(*players), rated=True, clock={"decisionMs": 100})
    ratings = [await rating_after(server, player, 1) for player in players]
    [gone] = (await server.view(match_id)).result.departures
    assert ratings[gone.seat].rating < 25 < ratings[1 - gone.seat].rating


async def test_a_match_that_breaks_a_condition_is_refused_with_the_cause(server):
    ann, bo = await sign_up(server, "ann", "bo")
    guest = await server.CreateGuest()
    for cause, fields in [
        ("clock", {"clock": None}),
        ("seed", {"seed": "known"}),
        ("different player_id", {"seats": seats(ann, ann)}),
        ("different player_id", {"seats": [*seats(ann), {}]}),
        ("different player_id", {"seats": [*seats(ann, bo), {"houseBot": "random"}]}),
        ("guests", {"seats": seats(ann, guest)}),
    ]:
        with refused("CANNOT_BE_RATED", "INVALID_ARGUMENT") as caught:
            await server.create(OPERATOR_KEY, **RATED | {"seats": seats(ann, bo)} | fields)
        assert cause in caught.value.details()
    for key, fields in (guest.key, {}), (ann.key, {"houseBot": "random"}):
        with refused("CANNOT_BE_RATED"):
            await server.QuickMatch(key, colorClash={}, rated=True, **fields).read()
    assert not (await server.ListMatches()).matches


async def test_a_server_without_keys_rates_nobody_who_has_none(start_server):
    with refused("CANNOT_BE_RATED"):
        await (await start_server()).QuickMatch(colorClash={}, rated=True).read()


async def test_a_repeated_request_cannot_change_whether_its_match_is_rated(server):
    asked = {"seats": seats(*await sign_up(server, "ann", "bo")), "requestId": str(uuid.uuid4()), **RATED}
    assert len({(await server.create(OPERATOR_KEY, **asked))[0] for _ in range(2)}) == 1
    with refused("REQUEST_ID_REUSED"):
        await server.create(OPERATOR_KEY, **asked | {"rated": False})


async def test_a_record_says_whether_its_match_was_rated(server):
    ann, bo = await sign_up(server, "ann", "bo")
    for rated in True, False:
        assert (
            await server.GetRecord(matchId=await beat(server, ann, bo, rated=rated))
        ).record.rated == rated


async def test_the_leaderboard_pages_through_ties_with_ranks_and_present_names(replicas):
    one, other = replicas
    players = await sign_up(one, *"abcdef")
    for winner, loser in zip(players[:3], players[3:], strict=True):
        await beat(one, winner, loser)
    own = {(await rating_after(one, player, 1)).player_id for player in players}
    await one.RenamePlayer(OPERATOR_KEY, playerId=players[0].player.id, name="ann")
    rows, token = [], ""
    for _ in range(3):
        page = await other.GetLeaderboard(game=GAME, pageSize=2, pageToken=token)
        rows, token = [*rows, *page.ratings], page.next_page_token
    assert ([row.rank for row in rows], token) == ([1, 1, 1, 4, 4, 4], "")
    assert {row.name for row in rows[:3]} == {"ann", "b", "c"} and {row.player_id for row in rows} == own
    for row in rows:
        assert (await other.GetRating(game=GAME, playerId=row.player_id)).rating == row
    page = await other.GetLeaderboard(game=GAME, pageSize=3, aroundPlayerId=rows[3].player_id)
    before = await one.GetLeaderboard(game=GAME, pageToken=page.previous_page_token)
    assert ([*before.ratings], [*page.ratings], before.previous_page_token) == (rows[:2], rows[2:5], "")


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_ratings_are_the_same_over_the_web(server, protocol):
    web, (ann, bo) = WebClient(server, protocol), await sign_up(server, "ann", "bo")
    await beat(web, ann, bo)
    own = await rating_after(web, ann, 1)
    board = await web.GetLeaderboard(game=GAME)
    assert board.ratings[0] == own and board == await server.GetLeaderboard(game=GAME)


async def test_bad_requests_are_refused(server):
    for fields in (
        {},
        {"game": "chess"},
        *({"game": GAME, "pageToken": bad} for bad in ("7", "below.1.1.2.\0")),
    ):
        with refused("INVALID_REQUEST"):
            await server.GetLeaderboard(**fields)
    for call in server.GetLeaderboard, server.GetRating, server.ResetRating:
        with refused("INVALID_REQUEST"):
            await call(OPERATOR_KEY, game=GAME, pool="spring\0")
    for id in "no\0body", "0" * 24:
        with refused("PLAYER_NOT_FOUND"):
            await server.GetLeaderboard(game=GAME, aroundPlayerId=id)
        with refused("PLAYER_NOT_FOUND"):
            await server.ResetRating(OPERATOR_KEY, game=GAME, playerId=id)
    with refused("PLAYER_NOT_FOUND"):
        await server.GetRating(game=GAME, playerId="no\0body")
    with refused("TOKEN_REQUIRED"):
        await server.GetRating(game=GAME)


async def test_where_matches_are_private_ratings_need_a_key(start_server):
    server = await start_server(**KEYED, policy=Policy(public=True, private_matches=True))
    [ann] = await sign_up(server, "ann")
    for call, fields in (server.GetLeaderboard, {}), (server.GetRating, {"playerId": ann.player.id}):
        with refused("TOKEN_REQUIRED"):
            await call(game=GAME, **fields)
        for key in ann.key, OPERATOR_KEY:
            await call(key, game=GAME, **fields)


async def test_deleting_a_player_erases_its_rating_and_its_forfeit_is_a_win_for_the_other(replicas):
    one, other = replicas
    ann, bo = await sign_up(one, "ann", "bo")
    await beat(one, ann, bo)
    lost = await rating_after(one, bo, 1)
    await one.create(OPERATOR_KEY, seats(ann, bo), **RATED)
    await other.DeletePlayer(OPERATOR_KEY, playerId=ann.player.id)
    assert (await rating_after(one, bo, 2)).rating > lost.rating
    assert [row.name for row in (await one.GetLeaderboard(game=GAME)).ratings] == ["bo"]
    with refused("PLAYER_NOT_FOUND"):
        await one.GetRating(game=GAME, playerId=ann.player.id)


async def test_rated_quick_match_pairs_the_nearest_and_reaches_further_with_the_wait(replicas):
    one, other = replicas
    far, ann, near, late, unrated = await sign_up(one, "far", "ann", "near", "late", "unrated")
    for player, mu in (far, 500), (near, 26):
        row = player.player.id, GAME, mu * RATING_PARTS
        await run(one.replica.database, "INSERT INTO ratings VALUES (?, ?, ?, 1, 1, 1, '')", *row)

    async def ask(server, player, rated=True):
        call = server.QuickMatch(player.key, colorClash={}, rated=rated)
        return call, await waiting(call)

    (far_call, _), (ann_call, count) = await ask(one, far), await ask(other, ann)
    assert (count, (await ask(one, unrated, rated=False))[1]) == (2, 1)
    near_call = one.QuickMatch(near.key, colorClash={}, rated=True)
    match = (await asyncio.gather(seated(ann_call), seated(near_call)))[0].match
    assert ([seat.name for seat in match.seats], match.rated) == (["ann", "near"], True)

    late_call, _ = await ask(other, late)
    await run(one.replica.database, "UPDATE tickets SET created_ms = created_ms - 480000 WHERE name = 'far'")
    seating = (await asyncio.gather(seated(far_call), seated(late_call)))[0]
    await one.Resign(seating.seat_token, matchId=seating.match.id)
    assert (await rating_after(other, late, 1)).rating > 25


async def test_a_players_id_gives_a_stranger_no_name_until_the_player_has_a_rating(server):
    ann, bo = await sign_up(server, "ann", "bo")

    async def names():
        asked = {"game": GAME, "playerId": ann.player.id}
        keys = "", bo.key, ann.key, OPERATOR_KEY
        return [(await server.GetRating(key, **asked)).rating.name for key in keys]

    assert await names() == ["", "", "ann", "ann"]
    await beat(server, ann, bo)
    await rating_after(server, ann, 1)
    assert await names() == ["ann"] * 4
