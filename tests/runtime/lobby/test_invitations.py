import asyncio

from arbiter.match.record import verify
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.players import erasure
from arbiter.store.invitations import MAX_OPEN_FROM_SENDER
from arbiter.store.rows import Addressed
from arbiter.v1 import match_pb2 as pb
from arbiter.wire.record import read_record
from tests.servers import OPERATOR_KEY, eventually, reason_of, refused
from tests.store.filling import run


def invite(server, sender, *addressees, **fields):
    seats = [{}, *({"invited": True, "playerId": person.id} for person in addressees)]
    return server.CreateTable(sender.key, colorClash={}, seats=seats, **fields)


async def invited_to(server, person):
    return [each.match.id for each in (await server.ListInvitations(person.key)).invitations]


async def test_only_the_addressee_sees_an_invitation_and_can_take_it(here, there, people):
    ann, bo, cy = people
    table = await invite(here, ann, bo, noSpectators=True)
    match_id = table.match.id
    assert (table.invitation_codes, table.seat_tokens[1]) == (["", ""], "")
    assert table.match.seats[1] == pb.Seat(invited=True)
    [invitation] = (await there.ListInvitations(bo.key)).invitations
    assert invitation.match == table.match
    assert (invitation.seat, invitation.sender_id, invitation.sender_name) == (1, ann.id, "ann")
    for other in ann, cy:
        assert await invited_to(there, other) == []
        for call in there.AcceptInvitation, there.DeclineInvitation:
            with refused("NOT_INVITED", "PERMISSION_DENIED"):
                await call(other.key, matchId=match_id)

    first, again = [(await one.AcceptInvitation(bo.key, matchId=match_id)).seating for one in (there, here)]
    assert first.match.state == pb.MATCH_STATE_LIVE
    assert first.match.seats[1] == pb.Seat(name="bo", player_id=bo.id)
    assert [(await here.view(match_id, each.seat_token)).seat for each in (first, again)] == [1, 1]
    assert await invited_to(here, bo) == []
    with refused("INVITATION_USED"):
        await here.DeclineInvitation(bo.key, matchId=match_id)
    assert (await here.view(match_id, bo.key)).state == pb.MATCH_STATE_LIVE


async def test_declining_aborts_the_table_for_everyone_and_its_record_verifies(here, there, people):
    ann, bo, cy = people
    match_id = (await invite(here, ann, bo, cy)).match.id
    watch = here.WatchMatch(ann.key, matchId=match_id)
    for _ in range(2):
        await there.DeclineInvitation(bo.key, matchId=match_id)
    result = [update async for update in watch][-1].view.result
    assert (result.abort_cause, result.departures[0].seat) == (pb.ABORT_CAUSE_WITHDRAWN, 1)
    assert await invited_to(here, bo) == await invited_to(here, cy) == []
    with refused("MATCH_OVER"):
        await here.AcceptInvitation(cy.key, matchId=match_id)
    record = (await here.GetRecord(matchId=match_id)).record
    verify(read_record(record))
    assert bo.id not in str(record)


async def test_a_decline_that_races_an_accept_never_resigns_the_seat(here, there, people):
    ann, bo, _ = people
    for _ in range(5):
        match_id = (await invite(here, ann, bo)).match.id
        calls = [call(bo.key, matchId=match_id) for call in (here.AcceptInvitation, there.DeclineInvitation)]
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        [lost] = [reason_of(each) for each in outcomes if isinstance(each, Exception)]
        assert (lost, (await here.view(match_id)).state) in [
            ("INVITATION_USED", pb.MATCH_STATE_LIVE),
            ("MATCH_OVER", pb.MATCH_STATE_ABORTED),
        ]


async def test_one_sender_cannot_flood_a_list_even_from_two_replicas(here, there, people):
    ann, bo, cy = people
    calls = [invite(one, cy, bo, requestId=str(n)) for n, one in enumerate([here, there] * 6)]
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    sent = {n: each.match.id for n, each in enumerate(outcomes) if not isinstance(each, Exception)}
    assert {reason_of(each) for each in outcomes if isinstance(each, Exception)} == {"LIMIT_REACHED"}
    assert len(sent) == len((await here.ListMyMatches(cy.key)).matches) == MAX_OPEN_FROM_SENDER

    number, match_id = sent.popitem()
    assert (await invite(there, cy, bo, requestId=str(number))).match.id == match_id
    friends = (await invite(here, ann, bo)).match.id
    await here.Resign(cy.key, matchId=match_id)
    assert set(await invited_to(here, bo)) == {friends, *sent.values()}
    await invite(here, cy, bo)


async def test_invitations_come_in_pages_newest_first_and_once_for_each_match(here, people):
    ann, bo, _ = people
    ids = [(await invite(here, ann, bo, bo)).match.id for _ in range(3)]
    first = await here.ListInvitations(bo.key, pageSize=2)
    last = await here.ListInvitations(bo.key, pageSize=2, pageToken=first.next_page_token)
    assert [each.match.id for page in (first, last) for each in page.invitations] == ids[::-1]
    assert not last.next_page_token
    match = (await here.AcceptInvitation(bo.key, matchId=ids[0])).seating.match
    assert [seat.player_id for seat in match.seats] == [ann.id, bo.id, bo.id]


async def test_a_request_id_cannot_readdress_a_seat_or_get_a_code_for_it(here, people):
    ann, bo, cy = people
    await invite(here, ann, bo, requestId="1")
    for seat in {"invited": True}, {"invited": True, "playerId": cy.id}:
        with refused("REQUEST_ID_REUSED"):
            await here.CreateTable(ann.key, colorClash={}, seats=[{}, seat], requestId="1")


async def test_an_invitation_needs_another_player_who_exists_and_is_not_revoked(here, people):
    ann, bo, cy = people
    await here.RevokePlayer(OPERATOR_KEY, playerId=cy.id)
    for addressee in cy, bo._replace(id="nobody"), bo._replace(id="\0"):
        with refused("PLAYER_NOT_FOUND"):
            await invite(here, ann, addressee)
    with refused("INVALID_REQUEST"):
        await invite(here, ann, ann)
    with refused("INVALID_REQUEST"):
        await here.CreateTable(ann.key, colorClash={}, seats=[{"invited": True, "playerId": bo.id}] * 2)
    with refused("INVALID_REQUEST"):
        await here.AcceptInvitation(bo.key, matchId="a", invitationCode="b")
    with refused("PLAYER_ONLY"):
        await here.ListInvitations(OPERATOR_KEY)


async def test_deleting_either_player_ends_an_invitation(here, there, people):
    ann, bo, cy = people
    seats = [{}, {"invited": True, "playerId": bo.id, "name": "bo"}]
    match_id = (await here.CreateTable(ann.key, colorClash={}, seats=seats)).match.id
    await invite(here, bo, cy)
    await there.DeletePlayer(OPERATOR_KEY, playerId=bo.id)
    match = (await here.GetMatch(matchId=match_id)).match
    assert (match.state, match.seats[1].name) == (pb.MATCH_STATE_ABORTED, "")
    assert await invited_to(there, cy) == []
    assert await run(here.replica.database, "SELECT player_id FROM invitations") == [(cy.id,)]
    await here.replica.store.delete_ended(-1000, 10)
    assert await run(here.replica.database, "SELECT player_id FROM invitations") == []


async def test_an_invitation_sent_just_after_a_deletion_is_declined_by_the_last_pass(
    here, there, people, monkeypatch
):
    ann, bo, _ = people
    monkeypatch.setattr(erasure, "LAST_PASS_AFTER_MS", 60_000)
    header = (await there.replica.matches.get((await invite(there, ann, bo)).match.id)).header
    await here.DeletePlayer(OPERATOR_KEY, playerId=bo.id)
    plan = MatchPlan(header.setup, header.seats, addressed=Addressed({1: bo.id}, ann.id))
    late = await there.replica.factory.store(plan, {})
    await run(here.replica.database, "UPDATE deleted_players SET due_ms = 0")

    async def is_aborted():
        return (await there.view(late.id)).state == pb.MATCH_STATE_ABORTED

    await eventually(is_aborted)
