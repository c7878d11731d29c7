"""Rated quick matches. The unrated kind is in tests/rpc/services/test_lobby.py."""

import asyncio

import pytest

from arbiter.store.rows import RATING_PARTS
from tests.rpc.services.test_lobby import seated, waiting
from tests.rpc.services.test_mode import CLOCK, cards, server, set_mode  # noqa: F401
from tests.rpc.services.test_rating import KEYED, replicas, sign_up  # noqa: F401
from tests.servers import OPERATOR_KEY, refused, serving
from tests.store.filling import run

# ruff: noqa: F811

PLAIN = {"colorClash": {}, "rated": True}


async def meet(server, *players, **terms):
    calls = [server.QuickMatch(player.key, **terms or PLAIN) for player in players]
    [first, *_] = await asyncio.gather(*map(seated, calls))
    return first.match


async def test_a_plain_rated_request_gets_its_games_built_in_mode_as_the_operator_has_set_it(server):
    ann, bo = await sign_up(server, "ann", "bo")
    match = await meet(server, ann, bo, clash={"format": {"name": "standard"}}, seatCount=2, rated=True)
    assert (match.mode, match.rated, match.rating_pool, match.clock.decision_ms) == (
        "clash",
        True,
        "",
        60_000,
    )
    await server.Resign(ann.key, matchId=match.id)
    await set_mode(server, "clash", clock=CLOCK, ratingPool="spring", ownedCardsOnly=True)
    match = await meet(server, ann, bo, clash={}, rated=True)
    assert (match.rating_pool, match.clock.decision_ms, match.owned_cards_only) == ("spring", 45_000, True)


@pytest.mark.parametrize(
    "terms",
    [
        {"colorClash": {}, "clock": {"decisionMs": 60_001}},
        {"colorClash": {"handsToWin": 3}},
        {"colorClash": {}, "seatCount": 3},
        {"clash": {"format": {"name": "open"}}},
    ],
)
async def test_other_rated_terms_are_refused_until_a_rated_mode_offers_them(server, terms):
    players = await sign_up(server, *"abc"[: terms.get("seatCount", 2)])
    await set_mode(server, "casual", **terms)
    await set_mode(
        server, "event", clash={"format": {"name": "open"}, "catalog": cards()}, ratingPool="event"
    )
    with refused("TERMS_NOT_OFFERED"):
        await meet(server, *players, **terms, rated=True)
    await set_mode(server, "odd", **terms, ratingPool="odd")
    match = await meet(server, *players, **terms, rated=True)
    assert (match.mode, match.rating_pool) == ("odd", "odd")


@pytest.mark.parametrize("both", [False, True])
async def test_asking_for_joins_gives_no_queue_of_its_own(server, both):
    ann, bo = await sign_up(server, "ann", "bo")
    calls = (
        server.QuickMatch(ann.key, **PLAIN, waitForJoins=True),
        server.QuickMatch(bo.key, **PLAIN, waitForJoins=both),
    )
    assert [(await seated(call)).match.wait_for_joins for call in calls] == [both, both]


async def test_a_player_is_in_one_rated_quick_match_at_a_time(replicas):
    one, other = replicas
    ann, bo = await sign_up(one, "ann", "bo")
    match = await meet(one, ann, bo)
    with refused("ALREADY_PLAYING") as caught:
        await other.QuickMatch(ann.key, clash={}, rated=True).read()
    assert match.id in caught.value.details()
    assert not (await meet(other, ann, bo, colorClash={})).rated
    await one.Resign(ann.key, matchId=match.id)
    assert (await meet(other, ann, bo)).id != match.id


async def test_waiting_in_many_modes_at_once_gives_one_seat(replicas):
    ann, *others = await sign_up(replicas[0], *"abcdefg")
    for n, player in enumerate(others):
        await set_mode(replicas[0], str(n), ratingPool="spring")
        await waiting(replicas[n % 2].QuickMatch(player.key, mode=str(n)))
    calls = [replicas[n % 2].QuickMatch(ann.key, mode=str(n)) for n in range(len(others))]
    await asyncio.wait_for(asyncio.gather(*map(seated, calls), return_exceptions=True), 20)
    assert len((await replicas[0].ListMatches(OPERATOR_KEY)).matches) == 1


async def test_a_damaged_match_does_not_bar_its_players_for_good(store_url, start_server):
    async with serving(store_url, **KEYED) as first:
        ann, bo = await sign_up(first, "ann", "bo")
        await meet(first, ann, bo)
        await run(first.replica.database, "UPDATE matches SET terms = 'damaged'")
    assert (await meet(await start_server(**KEYED), ann, bo)).rated


async def test_two_players_do_not_meet_again_while_another_waits(replicas):
    one, other = replicas
    ann, bo, far = await sign_up(one, "ann", "bo", "far")
    await one.AbortMatch(OPERATOR_KEY, matchId=(await meet(one, ann, bo)).id)
    await run(
        one.replica.database,
        "INSERT INTO ratings (player_id, game, mu, sigma, matches) VALUES (?, 'color-clash', ?, 1, 1)",
        *(far.player.id, 500 * RATING_PARTS),
    )
    calls = []
    for count, (replica, player) in enumerate([(one, far), (other, ann), (one, bo)], 1):
        calls.append(replica.QuickMatch(player.key, **PLAIN))
        assert await waiting(calls[-1]) == count
    await asyncio.sleep(0.3)
    assert len((await one.ListMatches(OPERATOR_KEY)).matches) == 1
    calls[0].cancel()
    assert [seat.name for seat in (await seated(calls[1])).match.seats] == ["ann", "bo"]
