import pytest
from google.protobuf.json_format import MessageToDict

from arbiter.games.clash.decks.cards import dump_card
from arbiter.games.clash.decks.catalog import built_in_catalog
from arbiter.v1 import mode_service_pb2
from tests.rpc.services.test_lobby import seated, seating_of, waiting
from tests.rpc.services.test_rating import KEYED, seats, sign_up
from tests.rpc.web.callers import ANY_PORT, PROTOCOLS, WebClient
from tests.servers import NO_POLLS, OPERATOR_KEY, eventually, refused, serving

CLOCK = {"decisionMs": 45_000, "reserveMs": 5000}


def cards(*extra):
    """Five plain cards, and those named."""
    stats = {
        "affinity": "AFFINITY_FIRE",
        "tier": 1,
        "stage": 1,
        "hp": 9,
        "rawAtk": 3,
        "mov": 1,
        "rawSpd": 1,
        "range": 1,
    }
    return [{"id": id, "name": id, **stats} for id in (*"abcde", *extra)]


@pytest.fixture
async def server(start_server):
    return await start_server(**KEYED, guests=True, web=ANY_PORT)


@pytest.fixture
async def replicas(url, start_server):
    """Two ways into one store. With no polls, a change must arrive by itself."""
    one = await start_server(url, **KEYED, policy=NO_POLLS)
    return one, one if url.startswith("sqlite") else await start_server(url, **KEYED, policy=NO_POLLS)


async def set_mode(server, name="weekend", **terms):
    game = {} if "colorClash" in terms else {"clash": {}}
    return (await server.SetMode(OPERATOR_KEY, mode={"name": name} | game | terms)).mode


async def card_ids(server, **source):
    return {card.id for card in (await server.ListCatalog(OPERATOR_KEY, **source)).cards}


async def test_each_game_has_a_built_in_mode_that_can_be_replaced_and_restored(server):
    async def listed():
        modes = (await server.ListModes(OPERATOR_KEY)).modes
        return [
            (mode.name, mode.seat_count, mode.clock.decision_ms, mode.rated, mode.rating_pool)
            for mode in modes
        ]

    built_in = [("clash", 2, 60_000, True, ""), ("color-clash", 2, 60_000, True, "")]
    assert await listed() == built_in
    await set_mode(server, "clash", ratingPool="spring", clock=CLOCK)
    assert await listed() == [("clash", 2, 45_000, True, "spring"), built_in[1]]
    for _ in range(2):
        await server.DeleteMode(OPERATOR_KEY, name="clash")
        assert await listed() == built_in


async def test_every_way_to_make_a_match_takes_a_mode_from_any_replica_and_the_match_says_so(replicas):
    one, other = replicas
    ann, bo = await sign_up(one, "ann", "bo")
    terms = {"clash": {"format": {"maxTotalTier": 7}, "catalog": cards("event")}, "clock": CLOCK}
    mode = await set_mode(one, **terms, ratingPool="spring", ownedCardsOnly=True)
    calls = one.QuickMatch(ann.key, mode="weekend"), other.QuickMatch(bo.key, mode="weekend")
    quick, _ = [(await seated(call)).match for call in calls]
    table = (await other.CreateTable(ann.key, mode="weekend", seats=[{}, {"invited": True}])).match
    created, boss = [
        (await other.CreateMatch(OPERATOR_KEY, mode="weekend", seats=each)).match
        for each in (seats(ann, bo), [*seats(ann), {"houseBot": "random"}])
    ]
    for match, pool in (quick, "spring"), (table, ""), (created, "spring"), (boss, ""):
        assert (await one.GetMatch(OPERATOR_KEY, matchId=match.id)).match.mode == "weekend"
        assert (match.clash, match.clock, match.catalog_digest) == (
            mode.clash,
            mode.clock,
            mode.catalog_digest,
        )
        assert (match.rated, match.rating_pool, match.owned_cards_only) == (bool(pool), pool, True)
    assert "event" in await card_ids(other, mode="weekend") & await card_ids(other, matchId=quick.id)
    assert "event" not in await card_ids(other) | await card_ids(other, mode="clash")


async def test_those_who_wait_move_with_a_change_of_their_mode(replicas):
    one, other = replicas
    ann, bo = await sign_up(one, "ann", "bo")
    await set_mode(one, colorClash={}, seatCount=4)
    calls = other.QuickMatch(ann.key, mode="weekend"), one.QuickMatch(bo.key, mode="weekend")
    while await waiting(calls[0]) < 2:
        pass
    await set_mode(one, colorClash={"handsToWin": 3}, seatCount=3, houseBot="random", standIn="strategist")
    for call in calls:
        match = (await seated(call)).match
        assert (match.color_clash.hands_to_win, match.clock.decision_ms, match.stand_in) == (
            3,
            60_000,
            "strategist",
        )
        assert [seat.house_bot for seat in match.seats] == ["", "", "random"]


async def test_those_who_cannot_move_with_their_mode_are_told_why(server):
    guest = await server.CreateGuest()
    for reason, change in [
        ("CANNOT_BE_RATED", lambda: set_mode(server, ratingPool="spring")),
        ("TERMS_NOT_OFFERED", lambda: set_mode(server, colorClash={})),
        ("MODE_NOT_FOUND", lambda: server.DeleteMode(OPERATOR_KEY, name="weekend")),
    ]:
        await set_mode(server)
        await waiting(call := server.QuickMatch(guest.key, mode="weekend"))
        await change()
        with refused(reason):
            await seated(call)


async def test_a_rematch_gets_its_modes_terms_of_today_and_outlives_the_mode(server):
    ann, bo = await sign_up(server, "ann", "bo")

    async def played():
        match_id = (await server.CreateMatch(OPERATOR_KEY, mode="weekend", seats=seats(ann, bo))).match.id
        await server.Resign(ann.key, matchId=match_id)
        return match_id

    await set_mode(server, clash={"catalog": cards("withdrawn")})
    first, second = await played(), await played()
    await set_mode(server, clash={"catalog": cards()}, clock=CLOCK, ownedCardsOnly=True, ratingPool="spring")
    match = (await server.Rematch(ann.key, matchId=first)).seating.match
    assert (match.mode, match.clock.reserve_ms, match.owned_cards_only, match.rated) == (
        "weekend",
        5000,
        True,
        False,
    )
    assert await card_ids(server, matchId=first) - await card_ids(server, matchId=match.id) == {"withdrawn"}
    await set_mode(server, colorClash={})
    with refused("NO_REMATCH"):
        await server.Rematch(ann.key, matchId=second)
    await server.DeleteMode(OPERATOR_KEY, name="weekend")
    with refused("MODE_NOT_FOUND"):
        await server.Rematch(ann.key, matchId=second)
    assert (await server.Rematch(bo.key, matchId=first)).seating.match.id == match.id


@pytest.mark.parametrize("terms", [{"clash": {}}, {"clash": {}, "rated": True}, {"mode": "weekend"}])
async def test_a_reloaded_catalog_reaches_those_who_wait_and_rematches(server, terms):
    ann, bo = await sign_up(server, "ann", "bo")
    await set_mode(server)
    everything = [dump_card(card) for card in built_in_catalog()]
    await waiting(call := server.QuickMatch(ann.key, **terms))
    server.api.set_house_settings({"clash": {"catalog": everything[1:]}})
    match_id = (await seated(server.QuickMatch(bo.key, **terms))).match.id
    assert (await seated(call)).match.id == match_id
    assert await card_ids(server, matchId=match_id) == {card["id"] for card in everything[1:]}
    await server.Resign(ann.key, matchId=match_id)
    server.api.set_house_settings({"clash": {"catalog": everything[2:]}})
    rematch = (await server.Rematch(ann.key, matchId=match_id)).seating.match
    assert await card_ids(server, matchId=rematch.id) == {card["id"] for card in everything[2:]}


async def test_a_request_may_repeat_its_modes_terms_but_not_differ_from_them(server):
    [ann] = await sign_up(server, "ann")
    await set_mode(server, colorClash={"handsToWin": 3}, clock=CLOCK)
    table = {"mode": "weekend", "seats": [{}, {}]}
    same = await server.CreateTable(
        ann.key, **table, colorClash={"handsToWin": 3}, clock=CLOCK, waitForJoins=True
    )
    assert same.match.wait_for_joins
    for other in {"clash": {}}, {"colorClash": {"handsToWin": 1}}, {"clock": {"decisionMs": 45_000}}:
        for call, key in (server.CreateTable, ann.key), (server.CreateMatch, OPERATOR_KEY):
            with refused("TERMS_NOT_OFFERED"):
                await call(key, **table, **other)
    for other in {"seatCount": 3}, {"houseBot": "random"}, {"rated": True}:
        with refused("TERMS_NOT_OFFERED"):
            await server.QuickMatch(ann.key, mode="weekend", **other).read()
    with refused("INVALID_REQUEST"):
        await server.CreateTable(ann.key, mode="weekend", seats=[{}] * 3)
    with refused("MODE_NOT_FOUND"):
        await server.CreateTable(ann.key, mode="weekday", seats=[{}] * 2)


async def test_a_bad_mode_is_refused_and_changes_nothing(server):
    before = await set_mode(server, clash={"catalog": cards()})
    for reason, terms in [
        ("INVALID_REQUEST", {"name": ""}),
        ("INVALID_REQUEST", {"name": "n" * 65}),
        ("INVALID_REQUEST", {"name": "color-clash"}),
        ("INVALID_REQUEST", {"ratingPool": "two\nlines"}),
        ("INVALID_REQUEST", {"colorClash": {}, "ownedCardsOnly": True}),
        ("INVALID_REQUEST", {"clock": {"decisionMs": 5}}),
        ("INVALID_REQUEST", {"houseBot": "random", "houseBotAfterMs": 600_001}),
        ("INVALID_REQUEST", {"catalogDigest": before.catalog_digest}),
        ("INVALID_SETTINGS", {"seatCount": 3}),
        ("INVALID_SETTINGS", {"clash": {"catalog": cards("a")}}),
        ("INVALID_SETTINGS", {"clash": {"catalog": cards()[:4]}}),
        ("INVALID_SETTINGS", {"clash": {"catalog": cards(*[f"c{n}" for n in range(496)])}}),
        ("CANNOT_BE_RATED", {"colorClash": {}, "standIn": "random", "ratingPool": "spring"}),
        ("UNKNOWN_HOUSE_BOT", {"colorClash": {}, "standIn": "nobody"}),
        ("UNKNOWN_HOUSE_BOT", {"houseBot": "nobody"}),
        ("CANNOT_BE_RATED", {"houseBot": "random", "ratingPool": "spring"}),
    ]:
        with refused(reason):
            await set_mode(server, **terms)
    assert (await server.ListModes(OPERATOR_KEY)).modes[2:] == [before]


async def test_modes_are_limited_and_outlast_a_restart_and_retention(url, start_server, monkeypatch):
    monkeypatch.setattr("arbiter.store.modes.MAX_MODES", 1)
    async with serving(url, **KEYED) as first:
        await set_mode(first)
        await set_mode(first, clash={"catalog": cards("event")}, clock=CLOCK, ratingPool="spring")
        with refused("LIMIT_REACHED"):
            await set_mode(first, "another")
        whole = (await first.GetMode(OPERATOR_KEY, name="weekend")).mode
        await first.SetMode(OPERATOR_KEY, mode_service_pb2.SetModeRequest(mode=whole))
        await first.replica.store.delete_unused_setups()
    second = await start_server(url, **KEYED)
    assert (await second.GetMode(OPERATOR_KEY, name="weekend")).mode == whole
    assert MessageToDict(whole.clash)["catalog"] == cards("event")


async def test_a_modes_cards_need_a_key(server):
    await set_mode(server, clash={"catalog": cards("unreleased")})
    with refused("TOKEN_REQUIRED"):
        await server.ListCatalog(mode="weekend")
    with refused("INVALID_REQUEST"):
        await server.ListCatalog(OPERATOR_KEY, mode="color-clash")


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_modes_work_over_the_web_port(server, protocol):
    web = WebClient(server, protocol)
    mode = await set_mode(web, clash={"catalog": cards()}, houseBot="random")
    guest = await web.CreateGuest()
    assert (await web.ListModes(guest.key)).modes[2] == mode
    assert (await seating_of(web.QuickMatch(guest.key, mode="weekend"))).match.mode == "weekend"


async def test_a_tournament_plays_on_its_modes_terms_as_they_are_at_its_start(replicas):
    one, other = replicas
    await set_mode(one, clash={"catalog": cards("withdrawn")})
    bots = [{"houseBot": "random", "name": name} for name in "ab"]
    asked = {"mode": "weekend", "matches": 2, "entrants": bots, "requestId": "cup"}
    for different in {"decisionMs": 5000}, {"seats": 3}, {"colorClash": {}}:
        with refused("TERMS_NOT_OFFERED"):
            await other.CreateTournament(OPERATOR_KEY, **asked | {"mode": "clash"}, **different)
    cup = (await other.CreateTournament(OPERATOR_KEY, **asked)).tournament
    mode = await set_mode(
        one, clash={"catalog": cards()}, clock=CLOCK, ratingPool="spring", ownedCardsOnly=True
    )
    started = (await other.StartTournament(OPERATOR_KEY, tournamentId=cup.id)).tournament
    assert (cup.mode, cup.decision_ms, started.decision_ms) == ("weekend", 10_000, 45_000)
    await one.DeleteMode(OPERATOR_KEY, name="weekend")
    assert (await one.CreateTournament(OPERATOR_KEY, **asked)).tournament.id == cup.id
    await other.StartTournament(OPERATOR_KEY, tournamentId=cup.id)

    async def played():
        return (await other.ListMatches(OPERATOR_KEY)).matches

    match = (await eventually(played))[0]
    assert (match.mode, match.clock, match.catalog_digest) == ("weekend", mode.clock, mode.catalog_digest)
    assert (match.owned_cards_only, match.rated) == (True, False)
