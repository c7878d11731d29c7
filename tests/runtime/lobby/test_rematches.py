import asyncio

import pytest

from arbiter.runtime.lobby.rematches import MAX_OFFERS
from arbiter.runtime.policy import Policy
from arbiter.v1 import match_pb2 as pb
from tests.rpc.web.callers import ANY_PORT, PROTOCOLS, WebClient
from tests.runtime.conftest import sign_up
from tests.servers import OPERATOR_KEY, refused


def seat_of(person):
    return {"playerId": person.id}


async def played(server, *seats, **fields):
    match_id, _ = await server.create(OPERATOR_KEY, seats=list(seats), **fields)
    await server.AbortMatch(OPERATOR_KEY, matchId=match_id)
    return match_id


async def test_a_rematch_invites_the_others_to_the_same_terms_with_a_new_deal(here, there, people):
    ann, bo, _ = people
    terms = {"colorClash": {"handsToWin": 3}, "clock": {"decisionMs": 90_000}, "noSpectators": True}
    earlier = await played(here, seat_of(ann), seat_of(bo), {"houseBot": "random"}, seed="known", **terms)
    offered = (await here.Rematch(ann.key, matchId=earlier)).seating
    match = offered.match
    assert list(match.seats) == [
        pb.Seat(invited=True),
        pb.Seat(house_bot="random"),
        pb.Seat(name="ann", player_id=ann.id),
    ]
    assert (match.color_clash.hands_to_win, match.clock.decision_ms, match.no_spectators) == (3, 90_000, True)
    assert not match.seed_chosen
    assert (await there.view(match.id, offered.seat_token)).seat == offered.seat == 2
    [invitation] = (await there.ListInvitations(bo.key)).invitations
    assert (invitation.match.id, invitation.rematch_of, invitation.sender_id) == (match.id, earlier, ann.id)

    await there.AcceptInvitation(bo.key, matchId=match.id)
    for person, seat in (ann, 2), (bo, 0):
        again = (await there.Rematch(person.key, matchId=earlier)).seating
        assert (again.match.id, again.match.state, again.seat) == (match.id, pb.MATCH_STATE_LIVE, seat)


async def test_players_who_all_ask_at_once_end_up_in_one_match(here, there, people):
    for _ in range(4):
        earlier = await played(here, *map(seat_of, people))
        asked = zip([here, there, here], people, strict=True)
        answers = await asyncio.gather(*(one.Rematch(person.key, matchId=earlier) for one, person in asked))
        [match_id] = {answer.seating.match.id for answer in answers}
        assert [answer.seating.seat for answer in answers] == [2, 0, 1]
        assert (await there.view(match_id)).state == pb.MATCH_STATE_LIVE
    assert len((await here.ListMatches(OPERATOR_KEY)).matches) == 8


async def test_a_declined_rematch_may_be_offered_again_a_few_times(here, people):
    ann, bo, _ = people
    earlier = await played(here, seat_of(ann), seat_of(bo))
    for _ in range(MAX_OFFERS):
        match = (await here.Rematch(ann.key, matchId=earlier)).seating.match
        assert match.state == pb.MATCH_STATE_WAITING
        await here.DeclineInvitation(bo.key, matchId=match.id)
        ann, bo = bo, ann
    with refused("LIMIT_REACHED"):
        await here.Rematch(ann.key, matchId=earlier)


async def test_a_rematch_against_house_bots_starts_at_once(here, people):
    earlier = await played(here, {"houseBot": "random"}, seat_of(people[0]))
    assert (await here.Rematch(people[0].key, matchId=earlier)).seating.match.state == pb.MATCH_STATE_LIVE


async def test_a_rematch_is_for_the_players_of_a_match_that_is_over(here, people):
    ann, bo, cy = people
    live, _ = await here.create(OPERATOR_KEY, seats=[seat_of(ann), seat_of(bo)])
    with refused("MATCH_NOT_OVER"):
        await here.Rematch(ann.key, matchId=live)
    await here.Resign(ann.key, matchId=live)
    with refused("NOT_YOUR_SEAT"):
        await here.Rematch(cy.key, matchId=live)
    with refused("NO_REMATCH"):
        await here.Rematch(ann.key, matchId=await played(here, seat_of(ann), {}))
    await here.DeletePlayer(OPERATOR_KEY, playerId=bo.id)
    with refused("PLAYER_NOT_FOUND"):
        await here.Rematch(ann.key, matchId=live)


async def test_where_matches_are_private_so_is_the_rematch_of_an_open_one(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""}, policy=Policy(private_matches=True))
    ann, bo, cy = await sign_up(server, "ann", "bo", "cy")
    earlier = await played(server, seat_of(ann), seat_of(bo), allowSpectators=True)
    match_id = (await server.Rematch(ann.key, matchId=earlier)).seating.match.id
    assert (await server.Rematch(bo.key, matchId=earlier)).seating.match.id == match_id
    with refused("NO_SPECTATORS"):
        await server.GetMatch(cy.key, matchId=match_id, withPresence=True)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_rematch_is_declined_accepted_and_watched_over_the_web(start_server, protocol):
    web = WebClient(await start_server(operator_keys={OPERATOR_KEY: ""}, web=ANY_PORT), protocol)
    ann, bo = await sign_up(web, "ann", "bo")
    earlier = await played(web, seat_of(ann), seat_of(bo))
    for answer in web.DeclineInvitation, web.AcceptInvitation:
        match_id = (await web.Rematch(ann.key, matchId=earlier)).seating.match.id
        [invitation] = (await web.ListInvitations(bo.key)).invitations
        assert (invitation.match.id, invitation.rematch_of) == (match_id, earlier)
        await answer(bo.key, matchId=match_id)
    watch = web.WatchMatch(ann.key, matchId=match_id, withPresence=True)
    first = await anext(watch)
    assert (first.view.state, first.presence.connected_seats) == (pb.MATCH_STATE_LIVE, [1])
    await watch.aclose()
