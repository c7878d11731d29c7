import asyncio
import signal
import threading
import time
from contextlib import closing

import pytest

from arbiter.rpc import heartbeats
from arbiter.rpc.heartbeats import Heartbeats
from arbiter.rpc.listening import Address
from arbiter.rpc.message_costs import Requests
from arbiter.store import open_database
from arbiter.store.database import StoreError
from arbiter_client import ArbiterError, Client, play_locally
from tests.client.bots import Diarist, First, collect, create
from tests.servers import eventually, free_port, serving


class Paced(Diarist):
    """Makes one move for each permit, so that a test can stop a server in the middle of a match."""

    permits = None

    def act(self, view):
        assert self.permits.acquire(timeout=90)
        return super().act(view)


def paced(moves):
    return type("Paced", (Paced,), {"permits": threading.Semaphore(moves)})


async def test_bots_and_a_watcher_carry_on_through_sigterm_and_kill_9(start_process):
    flags = "--grpc", f"127.0.0.1:{free_port()}", "--drain-time", "0s"
    server, bot = start_process(*flags), paced(0)
    local = play_locally("color-clash", [Diarist] * 3, seed="restart", settings={"hands_to_win": 5})
    async with Client(server.address) as client:
        issued = await client.call("CreatePlayer")
        seats = [{}, {}, {"player_id": issued.player.id}]
        matches = [await create(client, seats, hands=5, seed="restart") for _ in range(3)]
        tokens = [token for _, tokens in matches for token in tokens[:2]]
        async with Client(server.address, key=issued.key) as player:
            running = asyncio.gather(
                collect(client.play(bot, tokens, seed="restart")),
                collect(player.play(bot, seed="restart"), 3),
                collect(client.watch(matches[0][0])),
            )
            for number in signal.SIGTERM, signal.SIGKILL:
                bot.permits.release(100)
                await eventually(lambda: server.metric("arbiter_actions_total") >= 30)  # noqa: B023
                server.process.send_signal(number)
                await asyncio.to_thread(server.process.wait)
                server = await asyncio.to_thread(start_process, *flags)
            bot.permits.release(100_000)
            by_token, by_key, updates = await running
        assert (len(by_token), len(by_key)) == (6, 3)
        # A bot that was asked twice, or that saw an event twice or not at all, would have played otherwise.
        assert {(await client.get_record(match_id)).digest for match_id, _ in matches} == {local.digest}
    assert server.metric("arbiter_actions_total") > 0
    revisions = [event.revision for update in updates for event in update.events]
    assert revisions == list(range(1, updates[-1].view.revision + 1))


async def test_a_paused_server_is_noticed_and_a_long_thought_is_not_taken_for_one(
    start_process, client, server, tmp_path, monkeypatch
):
    monkeypatch.setattr("arbiter_client._silence.TICK_SECONDS", 4)
    paused, bot = start_process(store=f"sqlite:///{tmp_path}/paused.db"), paced(0)
    thinking = asyncio.create_task(collect(client.play(bot, (await create(client))[1])))
    async with Client(paused.address, retry_seconds=0) as impatient:
        playing = asyncio.create_task(collect(impatient.play(First, (await create(impatient))[1][1])))
        await eventually(lambda: paused.metric("arbiter_open_streams"))
        paused.process.send_signal(signal.SIGSTOP)
        with pytest.raises(ArbiterError, match="UNREACHABLE") as caught:
            await playing
        # By keepalive, and not by the later check that the stream has gone quiet.
        assert "stopped answering" not in caught.value.message
    assert server.metric("arbiter_calls_total", method="BotService/Play") == 0
    bot.permits.release(100_000)
    assert len(await thinking) == 2


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("arbiter_client._silence.TICK_SECONDS", 0.2)
    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.1)


async def test_streams_that_go_silent_are_replaced_although_pings_are_answered(
    client, server, impatient, monkeypatch
):
    send, muted = Heartbeats.send, []

    async def first_two_go_mute(heartbeats, message):
        await send(heartbeats, message)
        if len(muted) < 2:
            muted.append(None)
            await heartbeats.__aexit__(None, None, None)
            await asyncio.Future()

    monkeypatch.setattr(Heartbeats, "send", first_two_go_mute)
    match_id, tokens = await create(client)
    both = asyncio.gather(collect(client.play(First, tokens[1])), collect(client.watch(match_id)))
    await eventually(lambda: len(muted) == 2)
    await client.resign(match_id, token=tokens[0])
    [result], updates = await both
    revisions = [event.revision for update in updates for event in update.events]
    assert result.won and revisions == list(range(1, updates[-1].view.revision + 1))


async def test_a_stream_whose_batches_are_lost_is_replaced_although_it_gets_heartbeats(
    client, impatient, monkeypatch
):
    read, streams = Requests.next, []

    async def first_is_deaf(requests):
        streams.append(requests)
        return await (asyncio.Future() if requests is streams[0] else read(requests))

    monkeypatch.setattr(Requests, "next", first_is_deaf)
    match_id, tokens = await create(client)
    await client.resign(match_id, token=tokens[0])
    assert [each.won for each in await collect(client.play(First, tokens[1]))] == [True]


async def test_streams_that_are_only_idle_are_kept_and_show_no_heartbeat(client, server, impatient):
    match_id, tokens = await create(client)
    both = asyncio.gather(collect(client.play(First, tokens[1])), collect(client.watch(match_id)))
    await asyncio.sleep(1.5)
    assert server.metric("arbiter_calls_total", code="CANCELLED") == 0
    await client.resign(match_id, token=tokens[0])
    assert all(update.events for update in (await both)[1])


async def test_a_match_that_ended_during_an_outage_is_reported_once(store_url):
    address, bot = Address("127.0.0.1", free_port()), paced(0)
    async with Client(str(address)) as client:
        async with serving(store_url, grpc=address) as server:
            issued = await client.call("CreatePlayer")
            match_id, tokens = await create(
                client, [{"player_id": issued.player.id}, {}], wait_for_joins=True
            )
            player = Client(str(address), key=issued.key)
            by_key = player.play(bot)
            running = asyncio.gather(anext(by_key), collect(client.play(bot, tokens[1])))
            await eventually(lambda: server.metric("arbiter_matches_started_total"))
        async with serving(store_url) as elsewhere:
            await elsewhere.Resign(tokens[1], matchId=match_id)
        async with serving(store_url, grpc=address), player:
            winner, [loser] = await running
            bot.permits.release(100_000)
            later, _ = await create(client, [{"player_id": issued.player.id}, {"house_bot": "random"}])
            assert [each.match_id for each in await collect(by_key, 1)] == [later]
    assert (winner.match_id, winner.won, loser.won) == (match_id, True, False)
    assert winner.entropy and len(winner.history) == len(loser.history) > 4


class Flaky:
    """A store whose next `faults` writes fail, before or after they have been committed."""

    def __init__(self, database):
        self.database, self.faults, self.commits = database, 0, False

    def __getattr__(self, name):
        return getattr(self.database, name)

    async def write(self, work):
        if self.faults <= 0:
            return await self.database.write(work)
        self.faults -= 1
        if self.commits:
            await self.database.write(work)
        raise StoreError("the disk is away")


@pytest.fixture
async def flaky(store_url):
    with closing(open_database(store_url)) as database:
        store = Flaky(database)
        async with serving(store) as server:
            yield store, server


@pytest.mark.parametrize("commits", [False, True])
async def test_items_that_the_store_did_not_confirm_are_sent_again(flaky, commits):
    store, server = flaky
    store.commits, bot = commits, paced(0)
    async with Client(server.address) as client:
        store.faults = 1
        match_id, tokens = await create(client, seed="flaky")
        waiting, waiting_tokens = await create(client, wait_for_joins=True)
        assert len((await client.call("ListMatches")).matches) == 2

        store.faults = 2
        results = await collect(client.play(First, waiting_tokens))
        assert (await client.get_record(waiting)).entropy_seats == [0, 1] and len(results) == 2

        refused = server.metric("arbiter_refusals_total", reason="STORE_UNAVAILABLE")
        store.faults = 2
        bot.permits.release(100_000)
        await collect(client.play(bot, tokens, seed="flaky"))
        local = play_locally("color-clash", [Diarist] * 2, seed="flaky")
        assert (await client.get_record(match_id)).digest == local.digest
    assert commits or server.metric("arbiter_refusals_total", reason="STORE_UNAVAILABLE") > refused > 1


async def test_play_gives_up_on_a_store_that_stays_away(flaky):
    store, server = flaky
    async with Client(server.address, retry_seconds=0.3) as client:
        _, tokens = await create(client)
        store.faults = 10**9
        with pytest.raises(ArbiterError, match=r"gave up on .* after 0\.3 s") as caught:
            await collect(client.play(First, tokens))
    store.faults = 0
    assert (caught.value.code, caught.value.reason) == ("UNAVAILABLE", "STORE_UNAVAILABLE")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda client: client.get_match("any"),
        lambda client: client.quick_match(clash={}),
        lambda client: collect(client.watch("any")),
        lambda client: collect(client.play(First, f"seat_any_{'0' * 32}")),
    ],
)
async def test_with_no_server_the_sdk_tries_for_the_stated_time_and_gives_up(attempt):
    address, started = f"127.0.0.1:{free_port()}", time.monotonic()
    async with Client(address, retry_seconds=0.2) as client:
        with pytest.raises(ArbiterError, match=f"gave up on {address} after 0.2 s: .*refused") as caught:
            await attempt(client)
    assert (caught.value.code, caught.value.reason) == ("UNAVAILABLE", "UNREACHABLE")
    assert time.monotonic() - started >= 0.2
