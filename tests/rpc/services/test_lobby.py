import asyncio
import uuid

import pytest

from arbiter.v1 import match_pb2
from tests.servers import OPERATOR_KEY, eventually, refused


@pytest.fixture
async def lobby(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    server.ann, server.bo, server.cy = [
        (await server.CreatePlayer(OPERATOR_KEY, name=name)).key for name in ("ann", "bo", "cy")
    ]
    return server


async def seating_of(call):
    return [update async for update in call][-1].seating


async def waiting(call):
    return (await call.read()).waiting


async def seated(call):
    while not (update := await call.read()).HasField("seating"):
        pass
    return update.seating


@pytest.mark.parametrize("game", ["colorClash", "clash"])
async def test_quick_match_pairs_those_who_want_the_same_and_each_gets_only_its_own_seat(lobby, game):
    other = lobby.QuickMatch(lobby.cy, colorClash={"handsToWin": 3})
    first = lobby.QuickMatch(lobby.ann, **{game: {}})
    assert (await waiting(other), await waiting(first)) == (1, 1)
    bo, ann = await seating_of(lobby.QuickMatch(lobby.bo, name="Bo!", **{game: {}})), await seated(first)
    assert ann.match == bo.match
    assert ([seat.name for seat in ann.match.seats], ann.match.clock.decision_ms) == (["ann", "Bo!"], 60_000)
    assert (
        [(await lobby.view(ann.match.id, one.seat_token)).seat for one in (ann, bo)]
        == [ann.seat, bo.seat]
        == [0, 1]
    )
    assert not other.done()


async def test_hanging_up_gives_up_the_place(lobby):
    first, second = (
        lobby.QuickMatch(lobby.ann, colorClash={}, seatCount=3),
        lobby.QuickMatch(lobby.bo, colorClash={}, seatCount=3),
    )
    while await waiting(second) != 2:
        pass
    first.cancel()
    assert await waiting(second) == 1
    assert await waiting(lobby.QuickMatch(lobby.cy, colorClash={}, seatCount=3)) == 2
    assert not (await lobby.ListMatches(OPERATOR_KEY)).matches


async def test_house_bots_fill_the_empty_seats_after_the_wait(lobby):
    patient = lobby.QuickMatch(lobby.ann, colorClash={}, seatCount=4)
    await waiting(patient)
    seating = await seating_of(
        lobby.QuickMatch(lobby.bo, colorClash={}, seatCount=4, houseBot="random", houseBotAfterMs=100)
    )
    assert [seat.house_bot for seat in seating.match.seats] == ["", "", "random", "random"]
    assert (await seated(patient)).match.id == seating.match.id


async def test_nobody_is_paired_with_themselves(lobby):
    twice = [lobby.QuickMatch(lobby.ann, colorClash={}) for _ in range(2)]
    assert [await waiting(call) for call in twice] == [1, 1]
    seating = await seating_of(lobby.QuickMatch(lobby.bo, colorClash={}))
    assert [seat.name for seat in seating.match.seats] == ["ann", "bo"]


async def test_many_callers_are_seated_with_nobody_left_over_or_seated_twice(server):
    seatings = await asyncio.gather(
        *[seating_of(server.QuickMatch(colorClash={}, seatCount=3)) for _ in range(60)]
    )
    assert len({(seating.match.id, seating.seat) for seating in seatings}) == 60
    assert len((await server.ListMatches()).matches) == 20
    database = server.replica.database
    await eventually(lambda: database.read(lambda sql: not sql.run("SELECT 1 FROM tickets")))


async def test_on_a_server_with_keys_the_lobby_needs_a_player_key(lobby):
    for call in (
        lobby.QuickMatch(colorClash={}).read(),
        lobby.CreateTable(),
        lobby.GetInvitation(),
        lobby.AcceptInvitation(),
        lobby.ListMyMatches(),
    ):
        with refused("TOKEN_REQUIRED"):
            await call
    with refused("PLAYER_ONLY"):
        await lobby.CreateTable(OPERATOR_KEY)


async def test_an_invitation_admits_one_player_and_is_no_seat_token(lobby):
    table = await lobby.CreateTable(
        lobby.ann, colorClash={}, seats=[{}, {"invited": True}, {"houseBot": "random"}]
    )
    match_id, code = table.match.id, table.invitation_codes[1]
    assert [list(map(bool, secrets)) for secrets in (table.seat_tokens, table.invitation_codes)] == [
        [True, False, False],
        [False, True, False],
    ]
    assert (await lobby.view(match_id)).awaited_seats == [1]
    for disguise in code, code.replace("invite", "seat"):
        with refused("WRONG_TOKEN"):
            await lobby.view(match_id, disguise)
    keys = [lobby.bo, lobby.cy]
    answers = await asyncio.gather(
        *[lobby.AcceptInvitation(key, invitationCode=code) for key in keys], return_exceptions=True
    )
    [(key, won)] = [pair for pair in zip(keys, answers, strict=True) if not isinstance(pair[1], Exception)]
    assert won.seating.match.state == match_pb2.MATCH_STATE_LIVE
    with refused("INVITATION_USED"):
        await lobby.AcceptInvitation(lobby.ann, invitationCode=code)
    again = await lobby.AcceptInvitation(key, invitationCode=code)
    for token in key, won.seating.seat_token, again.seating.seat_token:
        assert (await lobby.view(match_id, token)).seat == 1
    assert (await lobby.ListMyMatches(key)).matches[0].seats == won.seating.match.seats


async def test_a_repeated_create_table_gives_nothing_for_a_seat_that_is_taken(server):
    request = {"colorClash": {}, "seats": [{}, {"invited": True}], "requestId": str(uuid.uuid4())}
    code = (await server.CreateTable(**request)).invitation_codes[1]
    token = (await server.AcceptInvitation(invitationCode=code)).seating.seat_token
    for _ in range(10):
        table = await server.CreateTable(**request)
        assert (table.seat_tokens[1], table.invitation_codes[1]) == ("", "")
    assert (await server.view(table.match.id, token)).seat == 1
    with refused("INVITATION_USED"):
        await server.AcceptInvitation(invitationCode=code)


async def test_a_player_lists_its_live_matches_and_takes_its_seats_again(lobby):
    over, live = [await lobby.CreateTable(lobby.ann, colorClash={}, seats=[{}, {}]) for _ in range(2)]
    await lobby.Resign(over.seat_tokens[0], matchId=over.match.id)
    assert [match.id for match in (await lobby.ListMyMatches(lobby.ann)).matches] == [live.match.id]
    assert not (await lobby.ListMyMatches(lobby.bo)).matches
    tokens = [
        (await lobby.RetakeSeat(lobby.ann, matchId=live.match.id, seat=1)).seating.seat_token
        for _ in range(8)
    ]
    assert {(await lobby.view(live.match.id, token)).seat for token in tokens} == {1}
    with refused("WRONG_TOKEN"):
        await lobby.view(live.match.id, live.seat_tokens[1])
    assert (await lobby.view(live.match.id, live.seat_tokens[0])).seat == 0


async def test_an_invitation_shows_its_match_until_another_player_has_used_it(lobby):
    table = await lobby.CreateTable(lobby.ann, clash={}, seats=[{}, {"invited": True}], noSpectators=True)
    code = {"invitationCode": table.invitation_codes[1]}
    shown = await lobby.GetInvitation(lobby.cy, **code)
    assert (shown.match, shown.seat) == (table.match, 1)
    await lobby.AcceptInvitation(lobby.bo, **code)
    assert (await lobby.GetInvitation(lobby.bo, **code)).match.seats[1].name == "bo"
    with refused("INVITATION_USED"):
        await lobby.GetInvitation(lobby.cy, **code)
    with refused("WRONG_TOKEN"):
        await lobby.GetInvitation(lobby.cy, invitationCode=table.seat_tokens[0])
