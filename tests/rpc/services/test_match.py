import asyncio
import json
import uuid
from pathlib import Path

import grpc
import pytest
from google.protobuf.json_format import MessageToDict

from arbiter.match.record import verify
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1 import color_clash_pb2 as cc
from arbiter.v1 import match_pb2
from arbiter.wire.record import read_record
from tests.servers import eventually, reason_of, refused

VECTORS = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "vectors/color-clash.jsonl").read_text().splitlines()
]


async def a_deck(server):
    """A legal deck, as a house bot fields it."""
    match_id, _ = await server.create(clash={}, seats=[{"houseBot": "random"}] * 2)
    views = [update.view async for update in server.WatchMatch(matchId=match_id)]
    return {"deck": MessageToDict(views[-1].clash.decks[0])}


async def test_a_new_match_is_live_and_shows_each_seat_its_own_hand(server):
    created = await server.CreateMatch(
        colorClash={"handsToWin": 1}, seats=[{"name": "ann"}, {"name": "bo"}], seed="demo"
    )
    match = created.match
    assert (match.state, match.seed_chosen, [seat.name for seat in match.seats]) == (
        match_pb2.MATCH_STATE_LIVE,
        True,
        ["ann", "bo"],
    )
    ann, bo, spectator = [await server.view(match.id, token) for token in (*created.seat_tokens, "")]
    assert (ann.revision, ann.decision, ann.to_act, ann.seat) == (3, 1, [0], 0)
    assert len(ann.color_clash.hand) == len(bo.color_clash.hand) == 7
    assert ann.color_clash.legal_moves[-1] == cc.MOVE_DRAW
    assert not bo.color_clash.legal_moves
    assert not spectator.color_clash.hand
    assert not spectator.HasField("seat")


async def test_a_match_over_the_wire_gives_the_vectors_digest(server):
    vector = min((v for v in VECTORS if v["policy"] == "first" and not v["leaves"]), key=lambda v: v["lines"])
    settings = {"handsToWin": vector["hands_to_win"]}
    match_id, tokens = await server.create(colorClash=settings, seats=vector["seats"], seed=vector["seed"])
    await server.finish(match_id, tokens)
    record = (await server.GetRecord(matchId=match_id)).record
    assert record.digest == vector["digest"]
    verify(read_record(record))
    assert server.metric("arbiter_actions_total") == len(record.inputs)
    await eventually(lambda: not server.replica.cache.by_id)


async def test_every_illegal_move_has_its_own_reason_and_changes_nothing(server):
    match_id, tokens = await server.create(seed="refusals")
    described, reasons = await server.DescribeCards(), set()
    for _ in range(200):
        turn = (await server.view(match_id)).to_act[0]
        before = await server.view(match_id, tokens[turn])
        table = before.color_clash
        held = [move.move for move in described.moves if move.card in table.hand]
        for move in {cc.MOVE_DRAW, cc.MOVE_PASS, cc.MOVE_EMBER_0, *held} - set(table.legal_moves):
            with pytest.raises(grpc.RpcError) as caught:
                await server.SubmitAction(
                    tokens[turn], matchId=match_id, decision=before.decision, action={"move": move}
                )
            reasons.add(reason_of(caught.value))
        assert await server.view(match_id, tokens[turn]) == before
        if len(reasons) == 6 or (await server.move(match_id, tokens)).view.HasField("result"):
            break
    assert len(reasons) == 6, reasons


@pytest.mark.parametrize(
    ("seat", "fields", "reason", "code"),
    [
        (1, {}, "NOT_YOUR_TURN", "FAILED_PRECONDITION"),
        (0, {"decision": 2}, "STALE_DECISION", "ABORTED"),
        (0, {"decision": 0}, "STALE_DECISION", "ABORTED"),
        (0, {"action": {}}, "INVALID_ACTION", "INVALID_ARGUMENT"),
        (0, {"action": {"move": 9999}}, "INVALID_ACTION", "INVALID_ARGUMENT"),
        (0, {"action": {"deck": {}}}, "INVALID_ACTION", "INVALID_ARGUMENT"),
        (0, {"matchId": "nothing"}, "MATCH_NOT_FOUND", "NOT_FOUND"),
        (1, {"seat": 0}, "NOT_YOUR_SEAT", "PERMISSION_DENIED"),
        ("none", {}, "TOKEN_REQUIRED", "UNAUTHENTICATED"),
        ("forged", {}, "WRONG_TOKEN", "UNAUTHENTICATED"),
        ("other match", {}, "NOT_YOUR_SEAT", "PERMISSION_DENIED"),
    ],
)
async def test_a_refused_action_leaves_the_match_as_it_was(server, seat, fields, reason, code):
    match_id, tokens = await server.create()
    _, others = await server.create()
    token = {
        0: tokens[0],
        1: tokens[1],
        "none": "",
        "forged": tokens[0][:-32] + "0" * 32,
        "other match": others[0],
    }[seat]
    before = await server.view(match_id, tokens[0])
    with refused(reason, code):
        await server.SubmitAction(
            token, **{"matchId": match_id, "decision": 1, "action": {"move": "MOVE_DRAW"}} | fields
        )
    assert await server.view(match_id, tokens[0]) == before
    assert server.metric("arbiter_refusals_total", reason=reason) == 1
    assert server.metric("arbiter_calls_total", method="MatchService/SubmitAction", code=code) == 1
    assert len((await server.ListMatches()).matches) == 2


async def test_a_move_sent_again_applies_once_even_after_the_end(server):
    match_id, tokens = await server.create()
    draw = {"matchId": match_id, "decision": 1, "action": {"move": "MOVE_DRAW"}}
    first, second = await asyncio.gather(*[server.SubmitAction(tokens[0], **draw) for _ in range(2)])
    assert first == second
    await server.Resign(tokens[1], matchId=match_id)
    await eventually(lambda: not server.replica.cache.by_id)
    assert (await server.SubmitAction(tokens[0], **draw)).events == first.events
    assert server.metric("arbiter_actions_total") == 1
    with refused("MATCH_OVER"):
        await server.SubmitAction(tokens[0], matchId=match_id, decision=2, action={"move": "MOVE_PASS"})


async def test_a_leave_out_of_turn_keeps_the_decision(server):
    match_id, tokens = await server.create(seats=3)
    for _ in range(2):
        view = (await server.Resign(tokens[2], matchId=match_id)).view
        assert (view.decision, view.to_act) == (1, [0])
    with refused("SEAT_HAS_LEFT"):
        await server.SubmitAction(tokens[2], matchId=match_id, decision=1, action={"move": "MOVE_DRAW"})
    assert (await server.move(match_id, tokens)).view.decision == 2


async def test_a_watcher_that_reconnects_after_each_event_sees_each_once_in_order(server):
    match_id, tokens = await server.create(seed="watch")

    async def watch_throughout():
        return [
            event
            async for update in server.WatchMatch(tokens[0], matchId=match_id)
            for event in update.events
        ]

    async def watch_in_steps():
        seen = []
        while True:
            call = server.WatchMatch(tokens[0], matchId=match_id, afterRevision=len(seen))
            async for update in call:
                if update.events:
                    seen.append(update.events[0])
                    call.cancel()
                    break
            else:
                return seen

    whole, stepped, end = await asyncio.gather(
        watch_throughout(), watch_in_steps(), server.finish(match_id, tokens)
    )
    assert whole == stepped
    assert [event.revision for event in whole] == list(range(1, end.revision + 1))
    assert len(whole[1].color_clash.dealt.cards) == 7
    await eventually(lambda: server.metric("arbiter_open_streams") == 0)


async def test_a_watch_cannot_start_in_the_future(server):
    match_id, _ = await server.create()
    with refused("INVALID_REQUEST"):
        await server.WatchMatch(matchId=match_id, afterRevision=4).read()


async def test_a_deck_is_sealed_until_both_are_in(server):
    deck = await a_deck(server)
    match_id, tokens = await server.create(clash={})
    with refused("INVALID_DECK", "INVALID_ARGUMENT"):
        await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"deck": {}})
    own = (await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action=deck)).view
    other = await server.view(match_id, tokens[1])
    assert len(own.sealed_action.deck.cards) == 5
    assert (other.decision, other.to_act, other.HasField("sealed_action"), other.clash.decks) == (
        1,
        [1],
        False,
        [],
    )
    with refused("ALREADY_ACTED"):
        reordered = {"deck": {"cards": deck["deck"]["cards"][::-1]}}
        await server.SubmitAction(tokens[0], matchId=match_id, decision=1, action=reordered)
    with refused("MATCH_NOT_OVER"):
        await server.GetRecord(tokens[0], matchId=match_id)


async def test_both_decks_count_when_they_arrive_together(server):
    deck = await a_deck(server)
    match_id, tokens = await server.create(clash={})
    await asyncio.gather(
        *[server.SubmitAction(token, matchId=match_id, decision=1, action=deck) for token in tokens]
    )
    record = (await server.GetRecord(matchId=match_id)).record
    assert sorted(entry.act.seat for entry in record.inputs) == [0, 1]
    verify(read_record(record))


@pytest.mark.parametrize("game", ["colorClash", "clash"])
async def test_any_seat_may_be_a_house_bot_and_a_chosen_seed_repeats_its_moves(server, game):
    digests = []
    for _ in range(2):
        seats = [{"houseBot": "search"}, {"houseBot": "strategist"}]
        match_id, tokens = await server.create(seats=seats, seed="house 24", **{game: {}})
        last = [update async for update in server.WatchMatch(matchId=match_id)][-1]
        assert (tokens, last.view.state, last.view.result.departures) == (
            ["", ""],
            match_pb2.MATCH_STATE_FINISHED,
            [],
        )
        digests.append((await server.GetRecord(matchId=match_id)).record.digest)
    assert digests[0] == digests[1]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"seats": [{}, {}]}, "INVALID_SETTINGS"),
        ({"colorClash": {}, "seats": [{}] * 11}, "INVALID_SETTINGS"),
        ({"clash": {}, "seats": [{}] * 3}, "INVALID_SETTINGS"),
        ({"colorClash": {"handsToWin": 2}, "seats": [{}, {}]}, "INVALID_SETTINGS"),
        ({"colorClash": {}, "seats": [{}, {"houseBot": "nobody"}]}, "UNKNOWN_HOUSE_BOT"),
        ({"colorClash": {}, "seats": [{}, {"playerId": "nobody"}]}, "PLAYER_NOT_FOUND"),
        ({"colorClash": {}, "seats": [{}, {"name": "x" * 65}]}, "INVALID_REQUEST"),
        ({"colorClash": {}, "seats": [{}, {"name": "a\nb"}]}, "INVALID_REQUEST"),
        ({"colorClash": {}, "seats": [{}, {"invited": True}]}, "INVALID_REQUEST"),
        ({"colorClash": {}, "seats": [{}, {}], "clock": {}}, "INVALID_REQUEST"),
        ({"colorClash": {}, "seats": [{}, {}], "requestId": "1"}, "INVALID_REQUEST"),
    ],
)
async def test_a_bad_request_creates_nothing(server, fields, reason):
    with refused(reason):
        await server.CreateMatch(**fields)
    assert not (await server.ListMatches()).matches


async def test_a_repeated_create_gives_the_same_match_and_fresh_tokens(server):
    request_id = str(uuid.uuid4())
    (first, old), (second, new) = await asyncio.gather(
        *[server.create(requestId=request_id) for _ in range(2)]
    )
    assert first == second
    assert not set(old) & set(new)
    assert await server.view(first, old[1]) == await server.view(first, new[1])
    with refused("REQUEST_ID_REUSED"):
        await server.create(seats=3, requestId=request_id)


async def test_matches_created_together_have_their_own_deals_and_a_repeat_gives_the_same_ones(server):
    request = {"template": {"colorClash": {}, "seats": [{}, {}]}, "count": 3, "requestId": str(uuid.uuid4())}
    first, second = [(await server.CreateMatches(**request)).created for _ in range(2)]
    assert [one.match for one in first] == [one.match for one in second]
    hands = {tuple((await server.view(one.match.id, one.seat_tokens[0])).color_clash.hand) for one in second}
    assert len(hands) == len((await server.ListMatches()).matches) == 3


@pytest.mark.parametrize(
    ("count", "template", "reason"),
    [
        (0, {}, "INVALID_REQUEST"),
        (257, {}, "INVALID_REQUEST"),
        (2, {"seed": "shared"}, "INVALID_REQUEST"),
        (2, {"seats": [{}, {"houseBot": "nobody"}]}, "UNKNOWN_HOUSE_BOT"),
        (4, {}, "LIMIT_REACHED"),
    ],
)
async def test_a_refused_batch_creates_none_of_its_matches(start_server, count, template, reason):
    server = await start_server(policy=Policy(Limits(live_matches=3)))
    with refused(reason):
        await server.CreateMatches(template={"colorClash": {}, "seats": [{}, {}]} | template, count=count)
    assert not (await server.ListMatches()).matches


async def test_racing_batches_are_created_whole_and_a_repeat_gets_through_a_full_server(start_server):
    server = await start_server(policy=Policy(Limits(live_matches=3)))
    template, ids = {"colorClash": {}, "seats": [{}, {}]}, [str(uuid.uuid4()) for _ in range(4)]
    calls = [server.CreateMatches(template=template, count=2, requestId=id) for id in ids]
    answers = zip(ids, await asyncio.gather(*calls, return_exceptions=True), strict=True)
    [(id, first)] = [(id, answer) for id, answer in answers if not isinstance(answer, Exception)]
    assert len((await server.ListMatches()).matches) == 2
    again = await server.CreateMatches(template=template, count=2, requestId=id)
    assert [one.match for one in again.created] == [one.match for one in first.created]


async def test_a_repeat_with_a_higher_count_adds_only_the_extra_matches_and_only_on_the_same_terms(
    start_server,
):
    server = await start_server(policy=Policy(Limits(live_matches=5)))
    request = {"template": {"colorClash": {}, "seats": [{}, {}]}, "requestId": str(uuid.uuid4())}
    first = (await server.CreateMatches(**request, count=2)).created
    with refused("REQUEST_ID_REUSED"):
        await server.CreateMatches(**request | {"template": {"colorClash": {}, "seats": [{}] * 3}}, count=3)
    assert len((await server.ListMatches()).matches) == 2
    again = (await server.CreateMatches(**request, count=5)).created
    assert [one.match for one in again[:2]] == [one.match for one in first]
    assert [(await server.view(one.match.id, one.seat_tokens[1])).seat for one in again] == [1] * 5
    assert len((await server.ListMatches()).matches) == 5


async def test_a_list_is_paged_newest_first_and_filtered_by_state(server):
    matches = [await server.create() for _ in range(5)]
    await server.Resign(matches[1][1][0], matchId=matches[1][0])
    [finished] = (await server.ListMatches(state="MATCH_STATE_FINISHED")).matches
    assert (finished.id, finished.result.winner) == (matches[1][0], 1)
    pages = [await server.ListMatches(pageSize=2)]
    while pages[-1].next_page_token:
        pages.append(await server.ListMatches(pageSize=2, pageToken=pages[-1].next_page_token))
    assert [len(page.matches) for page in pages] == [2, 2, 1]
    assert [match.id for page in pages for match in page.matches] == [id for id, _ in reversed(matches)]
    with refused("INVALID_REQUEST"):
        await server.ListMatches(pageToken="-1")


async def test_an_aborted_match_has_no_winner_and_its_log_says_so(server):
    match_id, _ = await server.create()
    for _ in range(2):
        match = (await server.AbortMatch(matchId=match_id)).match
        assert (match.state, match.result.HasField("winner")) == (match_pb2.MATCH_STATE_ABORTED, False)
    record = (await server.GetRecord(matchId=match_id)).record
    assert record.log[-1] == "aborted"
    verify(read_record(record))


async def test_a_replay_waits_for_the_end_and_then_has_each_seats_view_of_every_decision(server):
    match_id, tokens = await server.create(seed="replay")
    with refused("MATCH_NOT_OVER"):
        await server.ReplayMatch(matchId=match_id).read()
    seen = [[await server.view(match_id, token) for token in tokens]]
    while not seen[-1][0].HasField("result"):
        await server.move(match_id, tokens)
        seen.append([await server.view(match_id, token) for token in tokens])
    steps = [step async for news in server.ReplayMatch(matchId=match_id) for step in news.steps]
    assert [list(step.views) for step in steps] == seen
    events = [event for step in steps for event in step.events]
    assert [event.revision for event in events] == list(range(1, seen[-1][0].revision + 1))
    draws = [event.color_clash.drew.card for event in events if event.color_clash.HasField("drew")]
    assert draws and all(draws)
