import asyncio
import threading
import time

import pytest

from arbiter.match.record import verify
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.wire.record import read_record
from arbiter_client import ArbiterError, Client, Departure, TimedOut, play_locally
from arbiter_client.clash import Deck, End
from arbiter_client.color_clash import MatchWon, Move
from tests.client.bots import HOUSE, RANDOM, Diarist, Dreamer, First, collect, create
from tests.servers import eventually


async def test_a_bot_gives_the_same_log_in_process_and_remotely(client):
    match_id, tokens = await create(client, [{}, {}, {"house_bot": "strategist"}], hands=3, seed="both")
    results = await collect(client.play(Diarist, tokens, seed="both"))
    local = play_locally(
        "color-clash", [Diarist, Diarist, "strategist"], seed="both", settings={"hands_to_win": 3}
    )
    record = await client.get_record(match_id)
    assert (tuple(record.log), record.digest) == (local.log, local.digest)
    assert {(each.seat, each.winner) for each in results} == {(0, local.winner), (1, local.winner)}
    assert all(each.history[-1] == MatchWon(local.winner) for each in results)


async def test_a_bot_that_samples_plays_alike_in_process_and_remotely(client):
    match_id, tokens = await create(client, [{}] * 4, seed="both")
    await collect(client.play(Dreamer, tokens, seed="both"))
    local = play_locally("color-clash", [Dreamer] * 4, seed="both")
    assert (await client.get_record(match_id)).digest == local.digest


async def test_a_view_says_how_long_its_seat_has_less_its_wait_for_other_bots(client):
    times = []

    class Timed:
        def act(self, view):
            times.append(view.time_left_ms)
            time.sleep(0.2)
            return RANDOM["clash"]().act(view)

    for clock in {"clock": {"decision_ms": 60_000, "reserve_ms": 60_000}}, {}:
        created = await client.create_match(clash={}, seats=[{}, {}], **clock)
        await collect(client.play(Timed, created.seat_tokens))
    play_locally("clash", [Timed, "random"])
    assert 60_000 < times[1] < times[0] <= 120_000
    assert times[2:] == [None] * 3


async def test_a_clash_bot_gives_the_same_battle_in_process_and_remotely(client):
    created = await client.create_match(clash={}, seats=[{}, {}], seed="both")
    results = await collect(client.play(RANDOM, created.seat_tokens, seed="both"))
    local = play_locally("clash", [RANDOM["clash"]] * 2, seed="both")
    assert (await client.get_record(created.match.id)).digest == local.digest
    assert [type(each.history[-1]) for each in results] == [End, End]


async def test_more_seats_than_fit_a_batch_are_played_in_few_commits(client, server):
    matches = await asyncio.gather(*[create(client, [{}] * 10, seed="short") for _ in range(110)])
    for match_id, _ in matches[30:]:
        await client.call("AbortMatch", match_id=match_id)
    before = server.metric("arbiter_commit_duration_seconds_count")
    results = await collect(client.play(First, [token for _, tokens in matches for token in tokens]))
    assert len(results) == len({(each.match_id, each.seat) for each in results}) == 1100
    assert (sum(each.won for each in results), sum(each.aborted for each in results)) == (30, 800)
    commits = server.metric("arbiter_commit_duration_seconds_count") - before
    assert commits < server.metric("arbiter_actions_total") / 3
    assert server.metric("arbiter_refusals_total") == 0


async def test_each_seat_joins_with_fresh_entropy_and_hands_it_back(client):
    match_id, tokens = await create(client, wait_for_joins=True)
    first, second = await collect(client.play(First, tokens))
    assert first.entropy != second.entropy
    record = read_record(await client.get_record(match_id))
    for each in first, second:
        assert verify(record, each.commitment, bytes.fromhex(each.entropy)).result.winner == each.winner


async def test_a_match_with_a_chosen_seed_is_joined_without_entropy(client):
    _, tokens = await create(client, [{}, HOUSE], wait_for_joins=True, seed="known")
    [result] = await collect(client.play(First, tokens))
    assert (result.entropy, len(result.commitment)) == ("", 64)


async def test_seats_can_be_added_after_the_earlier_ones_are_over(client):
    ended = asyncio.Semaphore(0)

    async def tokens():
        for _ in range(3):
            yield (await create(client, [{}, HOUSE]))[1][0]
            await ended.acquire()

    count = 0
    async for _ in client.play(First, tokens()):
        count += 1
        ended.release()
    assert count == 3


async def test_a_key_plays_the_seats_that_it_has_and_gets_in_both_games(client, server):
    issued = await client.call("CreatePlayer", name="bot")
    mine = {"player_id": issued.player.id}
    first, _ = await create(client, [mine, mine])
    async with Client(server.address, key=issued.key) as player:
        results = player.play(RANDOM)
        assert [(await anext(results)).match_id for _ in range(2)] == [first, first]
        later = await client.create_match(clash={}, seats=[HOUSE, mine], wait_for_joins=True)
        [result] = await collect(results, 1)
    assert (result.match_id, result.seat, result.commitment) == (later.match.id, 1, later.match.commitment)


async def test_tokens_with_a_player_key_play_only_their_own_seats(client, server):
    issued = await client.call("CreatePlayer")
    seats = [{"player_id": issued.player.id}, HOUSE]
    (played, tokens), (left, _) = await create(client, seats), await create(client, seats)
    async with Client(server.address, key=issued.key) as player:
        assert [each.match_id for each in await collect(player.play(First, tokens))] == [played]
        assert (await player.get_match(left)).view.decision == 1


async def test_two_tokens_for_one_seat_give_one_result(client):
    request = {"seats": [{}, HOUSE], "request_id": "the-same-request-twice-over"}
    (_, [one, _]), (_, [other, _]) = await create(client, **request), await create(client, **request)
    assert one != other
    assert len(await collect(client.play(Diarist, [one, other, one]))) == 1


async def test_no_tokens_give_no_results_and_no_key_is_an_error(client):
    assert await collect(client.play(First, [])) == []
    with pytest.raises(ArbiterError, match="needs seat tokens or a player key"):
        await collect(client.play(First))


async def test_a_slow_bot_holds_up_neither_the_loop_nor_an_answer_already_made(client):
    release, views = threading.Event(), []

    class SlowAfterOneMove(First):
        def act(self, view):
            views.append(view)
            if len(views) == 2:
                assert release.wait(60)
            return super().act(view)

    matches = [await create(client) for _ in range(2)]
    playing = asyncio.create_task(collect(client.play(SlowAfterOneMove, [*matches[0][1], *matches[1][1]])))

    async def one_has_moved():
        return sorted([(await client.get_match(match_id)).view.decision for match_id, _ in matches]) == [1, 2]

    await eventually(one_has_moved)
    release.set()
    assert len(await playing) == 4


async def test_a_bot_that_misses_its_clock_plays_on(client, server):
    late = threading.Event()

    class LateOnce(First):
        def act(self, view):
            assert late.wait(60)
            return super().act(view)

    _, tokens = await create(client, [{}, HOUSE], clock={"decision_ms": 300})
    playing = asyncio.create_task(collect(client.play(LateOnce, tokens)))
    await eventually(lambda: server.metric("arbiter_timeouts_total"))
    late.set()
    [result] = await playing
    assert TimedOut(0) in result.history


async def test_a_seat_that_resigns_elsewhere_gets_its_result(client):
    match_id, tokens = await create(client)
    playing = asyncio.create_task(collect(client.play(First, tokens[1])))
    await client.resign(match_id, token=tokens[1])
    [result] = await playing
    assert (result.winner, result.won, result.aborted) == (0, False, False)
    assert Departure(1, "resigned") in result.history


class Raises:
    def act(self, view):
        return 1 / 0


class Exits:
    def act(self, view):
        raise SystemExit(3)


def answering(action):
    return type("Stubborn", (), {"act": lambda self, view: action})


@pytest.mark.parametrize(
    ("game", "bot", "reason", "words"),
    [
        ("color_clash", Raises, "BOT_FAILED", "seat 0, decision 1: the bot raised ZeroDivisionError"),
        ("color_clash", Exits, "BOT_FAILED", "SystemExit"),
        (
            "color_clash",
            answering(Move.PASS),
            "NOTHING_DRAWN_YET",
            "seat 0, decision 1: the action was refused",
        ),
        ("color_clash", answering(None), "INVALID_ACTION", "takes a Move, not NoneType"),
        ("color_clash", {"clash": First}, "BOT_FAILED", "no bot was given for color-clash"),
        ("clash", answering(Deck(["no-such-card"])), "INVALID_DECK", "no-such-card"),
        ("clash", answering(Deck(["x" * (2 << 20)])), "INVALID_ACTION", "over 65536 bytes"),
    ],
)
async def test_a_bots_fault_names_its_match_and_leaves_the_decision_open(client, game, bot, reason, words):
    created = await client.create_match(seats=[{}, HOUSE], **{game: {}})
    with pytest.raises(ArbiterError, match=words) as caught:
        await collect(client.play(bot, created.seat_tokens))
    assert caught.value.reason == reason
    assert created.match.id in caught.value.message
    assert isinstance(caught.value.__cause__, ZeroDivisionError) == (bot is Raises)
    assert len(await collect(client.play(RANDOM, created.seat_tokens))) == 1


async def test_with_on_error_a_fault_costs_only_its_own_match(client):
    class FailsAtThreeSeats(First):
        def act(self, view):
            assert len(view.hand_sizes) == 2
            return super().act(view)

    (good, tokens), (_, bad_tokens), (_, [unknown, _]) = [await create(client, [{}] * n) for n in (2, 3, 2)]
    forged, errors = unknown[:-32] + "0" * 32, []
    results = client.play(FailsAtThreeSeats, [*bad_tokens, "junk", forged, *tokens], on_error=errors.append)
    assert [each.match_id for each in await collect(results)] == [good, good]
    assert sorted(error.reason for error in errors) == ["BOT_FAILED", "WRONG_TOKEN", "WRONG_TOKEN"]
    assert not any(forged in str(error) for error in errors)


async def test_a_seat_over_the_streams_limit_is_an_error(start_server):
    server = await start_server(policy=Policy(Limits(stream_seats=1)))
    async with Client(server.address) as client:
        with pytest.raises(ArbiterError, match="stream_seats"):
            await collect(client.play(First, (await create(client))[1]))


async def test_a_revoked_key_ends_play_with_its_reason(client, server):
    issued = await client.call("CreatePlayer")
    async with Client(server.address, key=issued.key) as player:
        playing = asyncio.create_task(collect(player.play(First)))
        await eventually(lambda: server.metric("arbiter_open_streams"))
        await client.call("RevokePlayer", player_id=issued.player.id)
        with pytest.raises(ArbiterError, match="WRONG_TOKEN"):
            await playing


@pytest.mark.parametrize("how", ["cancel", "close"])
async def test_stopping_ends_the_stream_and_the_bots_thread(client, server, how):
    _, tokens = await create(client)
    others = set(threading.enumerate())
    playing = asyncio.create_task(collect(client.play(First, tokens[1])))
    await eventually(lambda: server.metric("arbiter_open_streams"))
    [thread] = [each for each in set(threading.enumerate()) - others if each.name == "arbiter-bots"]
    playing.cancel() if how == "cancel" else await client.close()
    with pytest.raises(asyncio.CancelledError if how == "cancel" else ArbiterError):
        await playing
    await eventually(lambda: not server.metric("arbiter_open_streams") and not thread.is_alive())


@pytest.mark.parametrize("rpc", ["RevokePlayer", "DeletePlayer"])
async def test_a_removed_player_takes_only_its_own_seats_off_a_shared_stream(client, rpc):
    gone, kept = [{"player_id": (await client.create_player()).player.id} for _ in range(2)]
    ended = await client.create_match(color_clash={}, seats=[gone, {"house_bot": "random"}])
    shared = await client.create_match(color_clash={}, seats=[{}, kept, gone])
    tokens = shared.seat_tokens[1:]
    errors = []
    results = client.play(First, [ended.seat_tokens[0], *tokens], on_error=errors.append)
    assert (await anext(results)).match_id == ended.match.id

    await client.call(rpc, player_id=gone["player_id"])
    await eventually(lambda: errors)
    assert [(error.reason, shared.match.id in str(error)) for error in errors] == [("WRONG_TOKEN", True)]
    await client.call("AbortMatch", match_id=shared.match.id)
    assert [(result.match_id, result.seat) async for result in results] == [(shared.match.id, 1)]
