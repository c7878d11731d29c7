import asyncio
import threading

import grpc

from arbiter.v1 import color_clash_pb2 as cc
from arbiter.v1.bot_service_pb2 import Attachment, PlayRequest
from tests.servers import eventually


def attach(*tokens, after=0, **fields):
    return PlayRequest(
        attachments=[Attachment(seat_token=token, after_revision=after) for token in tokens], **fields
    )


def action(match_id, seat, decision, move):
    return {"match_id": match_id, "seat": seat, "decision": decision, "action": {"move": move}}


async def next_with(stream, field):
    while not getattr(response := await stream.read(), field):
        pass
    return response


async def play_out(stream, seats):
    """Answers prompts until `seats` seats have had their last. Returns each seat's revisions."""
    revisions, ended = {}, 0
    while ended < seats:
        response, reply = await stream.read(), PlayRequest()
        assert not response.refusals
        for prompt in response.prompts:
            view = prompt.view
            revisions.setdefault((prompt.match_id, prompt.seat), []).extend(
                event.revision for event in prompt.events
            )
            ended += view.HasField("result")
            if prompt.seat in view.awaited_seats:
                reply.joins.add(
                    match_id=prompt.match_id,
                    seat=prompt.seat,
                    entropy="c0ffee",
                    commitment=prompt.match.commitment,
                )
            elif prompt.seat in view.to_act:
                reply.actions.add(
                    **action(prompt.match_id, prompt.seat, view.decision, view.color_clash.legal_moves[0])
                )
        await stream.write(reply)
    return revisions


async def test_one_stream_plays_many_matches_and_each_seat_gets_every_event_once(server):
    matches = [await server.create(seats=3) for _ in range(20)]
    stream = server.Play()
    await stream.write(attach(*[token for _, tokens in matches for token in tokens]))
    for (match_id, _), revisions in (await play_out(stream, 60)).items():
        assert revisions == list(range(1, (await server.view(match_id)).revision + 1))
    assert server.metric("arbiter_commit_duration_seconds_count") < server.metric("arbiter_actions_total") / 2
    await stream.done_writing()
    assert await stream.read() is grpc.aio.EOF
    assert await stream.code() is grpc.StatusCode.OK


async def test_a_players_stream_gets_the_seats_it_owns_now_and_later(server):
    created = await server.CreatePlayer(name="bot")
    seats = [{"playerId": created.player.id}, {"houseBot": "random"}]
    await server.create(seats=seats)
    stream = server.Play(created.key)
    assert len(await play_out(stream, 1)) == 1
    match_id, _ = await server.create(seats=seats[::-1], waitForJoins=True)
    assert list(await play_out(stream, 1)) == [(match_id, 1)]
    assert (await server.GetRecord(matchId=match_id)).record.entropy_seats == [1]


async def test_bad_items_are_refused_within_the_stream_and_the_good_ones_count(server):
    match_id, tokens = await server.create()
    stream = server.Play()
    actions = [
        action(match_id, 1, 1, cc.MOVE_DRAW),
        action("elsewhere", 0, 1, cc.MOVE_DRAW),
        action(match_id, 0, 1, 9999),
        action(match_id, 0, 1, cc.MOVE_PASS),
        action(match_id, 0, 1, cc.MOVE_DRAW),
    ]
    await stream.write(attach(tokens[0], "forged", actions=actions, batch_id=7))
    refusals = []
    while not (response := await stream.read()).settled_batch_id:
        refusals += response.refusals
    reasons = [refusal.reason for refusal in [*refusals, *response.refusals]]
    assert reasons == ["WRONG_TOKEN", "NOT_YOUR_SEAT", "NOT_YOUR_SEAT", "INVALID_ACTION", "NOTHING_DRAWN_YET"]
    assert (response.settled_batch_id, (await server.view(match_id)).decision) == (7, 2)


async def test_a_new_stream_is_prompted_again_from_the_revision_it_names(server):
    match_id, tokens = await server.create()
    first = server.Play()
    await first.write(attach(tokens[0]))
    [before] = (await next_with(first, "prompts")).prompts
    first.cancel()
    await eventually(lambda: not server.replica.cache.by_id[match_id].has_listeners)
    second = server.Play()
    await second.write(attach(tokens[0], after=2))
    [after] = (await next_with(second, "prompts")).prompts
    assert (after.view, list(after.events)) == (before.view, before.events[2:])


async def test_after_the_end_a_repeat_still_succeeds_and_a_late_action_hears_that_it_is_over(server):
    match_id, tokens = await server.create()
    stream = server.Play(tokens[0])
    draw = action(match_id, 0, 1, cc.MOVE_DRAW)
    await stream.write(PlayRequest(actions=[draw], batch_id=1))
    await next_with(stream, "settled_batch_id")
    await server.Resign(tokens[1], matchId=match_id)
    while not (await next_with(stream, "prompts")).prompts[0].view.HasField("result"):
        pass
    await stream.write(PlayRequest(actions=[draw, action(match_id, 0, 2, cc.MOVE_PASS)]))
    [refusal] = (await next_with(stream, "refusals")).refusals
    assert (refusal.reason, refusal.decision) == ("MATCH_OVER", 2)


async def test_small_batches_share_commits_and_are_settled_in_order(server):
    matches = [await server.create() for _ in range(40)]
    stream, views = server.Play(), {}
    await stream.write(attach(*[tokens[0] for _, tokens in matches]))
    while len(views) < len(matches):
        views |= {prompt.match_id: prompt.view for prompt in (await stream.read()).prompts}
    commits = server.metric("arbiter_commit_duration_seconds_count")
    # Holding the store's one writer keeps the first commit waiting until every batch has been read.
    free = threading.Event()
    holding = asyncio.create_task(server.replica.database.write(lambda _: free.wait(60)))
    try:
        for number, (match_id, view) in enumerate(views.items(), 1):
            move = action(match_id, 0, 1, view.color_clash.legal_moves[0])
            await stream.write(PlayRequest(actions=[move], batch_id=number))
        await stream.write(PlayRequest(actions=[{"match_id": "none"}], batch_id=41))
        assert (await next_with(stream, "refusals")).settled_batch_id == 0
    finally:
        free.set()
        await holding
    await stream.done_writing()
    settled = []
    while response := await stream.read():
        settled += filter(None, [response.settled_batch_id])
    assert settled == sorted(settled) and settled[-1] == 41
    assert server.metric("arbiter_actions_total") == 40
    assert server.metric("arbiter_commit_duration_seconds_count") - commits <= 3


async def test_a_stream_outlives_its_own_key_while_it_holds_the_seats_of_others(server):
    made = await server.CreatePlayer()
    match_id, tokens = await server.create(seats=[{}, {"playerId": made.player.id}])
    stream = server.Play(made.key)
    await stream.write(attach(tokens[0]))
    view = (await next_with(stream, "prompts")).prompts[0].view
    await server.RevokePlayer(playerId=made.player.id)
    [refusal] = (await next_with(stream, "refusals")).refusals
    assert (refusal.match_id, refusal.seat, refusal.reason) == (match_id, 1, "WRONG_TOKEN")

    moves = [action(match_id, seat, view.decision, view.color_clash.legal_moves[0]) for seat in (0, 1)]
    await stream.write(PlayRequest(actions=moves))
    [refusal] = (await next_with(stream, "refusals")).refusals
    assert (refusal.seat, refusal.reason) == (1, "NOT_YOUR_SEAT")
    await eventually(lambda: server.metric("arbiter_actions_total") == 1)


async def test_with_follow_each_seat_is_told_of_every_change_once(server):
    match_id, tokens = await server.create(seats=3, waitForJoins=True, seed="follow")
    streams = [server.Play(tokens[0]), server.Play(), server.Play()]
    await streams[0].write(PlayRequest(follow=True))
    await streams[1].write(attach(tokens[1], follow=True))
    await streams[2].write(PlayRequest(follow=True))
    await streams[2].write(attach(tokens[2]))
    revisions = [[], [], []]

    async def all_are_told():
        for seat, stream in enumerate(streams):
            [prompt] = (await next_with(stream, "prompts")).prompts
            assert prompt.view == await server.view(match_id, tokens[seat])
            revisions[seat] += [event.revision for event in prompt.events]
        return prompt.view

    await all_are_told()
    for token in tokens:
        await server.JoinMatch(token, matchId=match_id)
        await all_are_told()
    for _ in range(10):
        await server.move(match_id, tokens)
        view = await all_are_told()
    assert revisions == [list(range(1, view.revision + 1))] * 3
