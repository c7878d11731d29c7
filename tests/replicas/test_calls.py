"""Any replica serves any call.

Each test runs three ways: on two runtimes that share a SQLite store and can only poll, on two processes that
share PostgreSQL, and on those processes through HAProxy.
"""

import asyncio
import uuid
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import grpc
import pytest

from arbiter.match.record import verify
from arbiter.runtime.policy import Policy
from arbiter.store.database.sqlite.database import SqliteDatabase
from arbiter.wire.record import read_record
from tests.replicas.fleet import Fleet
from tests.rpc.services.test_bot import action, attach, next_with, play_out
from tests.rpc.services.test_lobby import seated, waiting
from tests.servers import NO_POLLS, Client, eventually, reason_of, refused, serving
from tests.servers import OPERATOR_KEY as KEY

DRAW = {"move": "MOVE_DRAW"}
# A deal that the first legal move finishes quickly.
SHORT = {"seed": "replicas 17"}


@pytest.fixture(scope="module")
def fleet(postgres, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), postgres.create_database()) as fleet:
        yield fleet


@pytest.fixture(params=["sqlite", "postgres", "haproxy"])
async def pair(request, tmp_path):
    """Clients `a` and `b`, and `metric`, which sums over the replicas."""
    async with AsyncExitStack() as stack:
        if request.param == "sqlite":
            database = stack.enter_context(closing(SqliteDatabase(tmp_path / "arbiter.db")))
            database.shared = True
            config = {"operator_keys": {KEY: ""}, "policy": Policy(poll_seconds=0.02)}
            a, b = replicas = [await stack.enter_async_context(serving(database, **config)) for _ in "ab"]
        else:
            fleet = request.getfixturevalue("fleet")
            replicas = fleet.replicas
            ends = replicas if request.param == "postgres" else [fleet, fleet]
            a, b = [await stack.enter_async_context(Client(end.address)) for end in ends]
        yield SimpleNamespace(a=a, b=b, metric=lambda name: sum(one.metric(name) for one in replicas))


async def new_player(client, name):
    return await client.CreatePlayer(KEY, name=name)


async def events_of(watch):
    return [event async for update in watch for event in update.events]


async def verified(client, match_id):
    record = (await client.GetRecord(matchId=match_id)).record
    verify(read_record(record))
    return record


async def test_two_seats_play_on_different_replicas_and_both_watchers_see_every_event_once(pair):
    # A short deal of its own, since its record waits for every match that shares it.
    match_id, tokens = await pair.a.create(KEY, seed="replicas 14")
    watches = [asyncio.create_task(events_of(one.WatchMatch(matchId=match_id))) for one in (pair.a, pair.b)]
    view = await pair.b.view(match_id)
    while not view.HasField("result"):
        client, token = (pair.a, pair.b)[view.to_act[0]], tokens[view.to_act[0]]
        own = await client.view(match_id, token)
        assert own.revision == view.revision, "a read missed what another replica had acknowledged"
        move = {"move": own.color_clash.legal_moves[0]}
        view = (await client.SubmitAction(token, matchId=match_id, decision=own.decision, action=move)).view
    first, second = await asyncio.gather(*watches)
    assert first == second and [event.revision for event in first] == [*range(1, view.revision + 1)]
    assert await verified(pair.a, match_id) == await verified(pair.b, match_id)


async def test_two_bot_streams_join_and_play_each_other(pair):
    match_id, tokens = await pair.a.create(KEY, waitForJoins=True)
    streams = pair.a.Play(), pair.b.Play()
    for stream, token in zip(streams, tokens, strict=True):
        await stream.write(attach(token))
    seen = await asyncio.gather(*(play_out(stream, 1) for stream in streams))
    everything = [*range(1, (await pair.b.view(match_id)).revision + 1)]
    assert seen == [{(match_id, 0): everything}, {(match_id, 1): everything}]


async def test_the_same_action_sent_to_both_applies_once_and_of_two_different_ones_one_wins(pair):
    before = pair.metric("arbiter_actions_total")
    for same in [True, False] * 3:
        match_id, (token, _) = await pair.a.create(KEY, **SHORT)
        moves = (await pair.b.view(match_id, token)).color_clash.legal_moves
        calls = [
            client.SubmitAction(token, matchId=match_id, decision=1, action={"move": move})
            for client, move in [(pair.a, moves[0]), (pair.b, moves[0 if same else -1])]
        ]
        answers = await asyncio.gather(*calls, return_exceptions=True)
        reasons = [reason_of(answer) for answer in answers if isinstance(answer, grpc.aio.AioRpcError)]
        assert reasons == ([] if same else ["STALE_DECISION"])
        assert await pair.a.view(match_id, token) == await pair.b.view(match_id, token)
    assert pair.metric("arbiter_actions_total") - before == 6


async def test_a_replica_that_is_behind_looks_before_it_refuses(start_server, postgres_url):
    a, b = [await start_server(postgres_url, policy=NO_POLLS) for _ in "ab"]
    match_id, tokens = await a.create(**SHORT)
    await b.view(match_id)
    # A copy that has not been used lately is not kept up to date.
    b.replica.cache.by_id[match_id].used_at = -1e9
    seat = (await a.move(match_id, tokens)).view.to_act[0]
    answer = await b.SubmitAction(tokens[seat], matchId=match_id, decision=2, action=DRAW)
    assert answer.view.decision == 3


async def test_a_batchs_actions_keep_their_order_while_one_is_checked_again(pair):
    match_id, (token, _) = await pair.a.create(KEY)
    stream = pair.b.Play()
    await stream.write(attach(token, actions=[action(match_id, 0, 1, m) for m in ("MOVE_PASS", "MOVE_DRAW")]))
    assert [one.reason for one in (await next_with(stream, "refusals")).refusals] == ["NOTHING_DRAWN_YET"]


async def test_a_request_sent_to_both_creates_one_match_and_all_its_tokens_work_on_both(pair):
    request_id = str(uuid.uuid4())
    created = await asyncio.gather(*(one.create(KEY, requestId=request_id) for one in (pair.a, pair.b)))
    assert created[0][0] == created[1][0]
    for match_id, tokens in created:
        assert [(await one.view(match_id, tokens[1])).seat for one in (pair.a, pair.b)] == [1, 1]


async def test_a_key_works_everywhere_until_it_is_revoked_anywhere(pair):
    ann = await new_player(pair.a, "ann")
    stream = pair.b.Play(ann.key)
    await stream.read()
    match_id, _ = await pair.a.create(KEY, seats=[{"playerId": ann.player.id}, {}])
    assert (await next_with(stream, "prompts")).prompts[0].match_id == match_id
    await pair.a.RevokePlayer(KEY, playerId=ann.player.id)
    with refused("WRONG_TOKEN"):
        await next_with(stream, "refusals")
    for client in pair.a, pair.b:
        await eventually(lambda client=client: is_refused(client.ListMyMatches(ann.key)))


async def is_refused(call):
    return await call.code() is grpc.StatusCode.UNAUTHENTICATED


async def test_an_invitation_accepted_on_both_seats_one_player(pair):
    ann, bo, cy = [await new_player(pair.a, name) for name in ("ann", "bo", "cy")]
    table = await pair.a.CreateTable(ann.key, colorClash={}, seats=[{}, {"invited": True}])
    code = table.invitation_codes[1]
    calls = [one.AcceptInvitation(who.key, invitationCode=code) for one, who in [(pair.a, bo), (pair.b, cy)]]
    answers = await asyncio.gather(*calls, return_exceptions=True)
    [seating] = [answer.seating for answer in answers if not isinstance(answer, grpc.aio.AioRpcError)]
    for client in pair.a, pair.b:
        got = await client.GetMatch(seating.seat_token, matchId=table.match.id)
        assert (got.view.seat, got.view.decision, got.match.seats) == (1, 1, seating.match.seats)


async def test_quick_match_seats_every_caller_once(pair):
    keys = [(await new_player(pair.a, f"p{n}")).key for n in range(8)]
    # The matches stay in the fleet, where a later test counts timeouts.
    wish = {"colorClash": {}, "clock": {"decisionMs": 3_600_000}}
    calls = [(pair.a, pair.b)[n % 2].QuickMatch(key, **wish) for n, key in enumerate(keys)]
    seatings = await asyncio.gather(*map(seated, calls))
    assert len({(one.match.id, one.seat) for one in seatings}) == 8
    assert len({one.match.id for one in seatings}) == 4
    for one in seatings:
        assert (await pair.b.view(one.match.id, one.seat_token)).seat == one.seat


async def test_a_caller_that_hangs_up_leaves_the_other_replicas_queue(pair):
    ann, bo = [(await new_player(pair.a, name)).key for name in ("ann", "bo")]
    wish = {"colorClash": {}, "seatCount": 3, "clock": {"decisionMs": 60_000 + uuid.uuid4().int % 10**6}}
    first, second = pair.a.QuickMatch(ann, **wish), pair.b.QuickMatch(bo, **wish)
    while await waiting(second) != 2:
        pass
    first.cancel()
    assert await waiting(second) == 1


async def test_each_timeout_happens_exactly_once(pair):
    before = pair.metric("arbiter_timeouts_total")
    ids = [(await one.create(KEY, clock={"decisionMs": 100}))[0] for one in (pair.a, pair.b)]
    watches = [one.WatchMatch(matchId=id) for id in ids for one in (pair.a, pair.b)]
    for events in await asyncio.gather(*map(events_of, watches)):
        assert [event.timed_out.seat for event in events if event.HasField("timed_out")] == [0, 1, 0, 1, 0]
    assert pair.metric("arbiter_timeouts_total") - before == 10


async def test_a_house_bot_answers_a_seat_that_plays_on_the_other_replica(pair):
    match_id, (token, _) = await pair.a.create(KEY, seats=[{}, {"houseBot": "strategist"}])
    stream = pair.b.Play()
    await stream.write(attach(token))
    await play_out(stream, 1)
    record = await verified(pair.b, match_id)
    assert {entry.act.seat for entry in record.inputs} == {0, 1} and not record.result.departures


async def test_haproxy_spreads_the_calls_of_one_connection(fleet):
    def listed():
        return [
            one.metric("arbiter_calls_total", method="PlayerService/ListPlayers") for one in fleet.replicas
        ]

    async with Client(fleet.address) as client:
        for _ in range(20):
            await client.ListPlayers(KEY)
    assert sum(listed()) == 20 and min(listed()) >= 5


async def test_notifications_alone_wake_a_watcher(start_server, postgres_url):
    a, b = [await start_server(postgres_url, policy=NO_POLLS) for _ in "ab"]
    match_id, tokens = await a.create(**SHORT)
    watch = b.WatchMatch(matchId=match_id)
    await watch.read()
    last = await a.finish(match_id, tokens)
    assert (await events_of_rest(watch))[-1].revision == last.revision


async def events_of_rest(watch):
    events = []
    while (update := await watch.read()) is not grpc.aio.EOF:
        events += update.events
    return events


async def test_a_copy_of_a_match_that_was_deleted_elsewhere_acknowledges_nothing(start_server, postgres_url):
    a, b = [await start_server(postgres_url, policy=NO_POLLS) for _ in "ab"]
    match_id, tokens = await a.create()
    await b.view(match_id)
    b.replica.cache.by_id[match_id].used_at = -1e9
    await a.Resign(tokens[1], matchId=match_id)
    await eventually(lambda: a.replica.store.delete_ended(-1000, 1))
    with refused("MATCH_NOT_FOUND"):
        await b.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
    with refused("MATCH_NOT_FOUND"):
        await b.view(match_id)
