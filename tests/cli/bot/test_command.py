import asyncio
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict, MessageToJson

from arbiter_client import BlockingClient
from tests.certificates import self_signed
from tests.client.commands import run
from tests.offline.runs import stdio_bot, write_bot
from tests.programs import require
from tests.servers import ServerProcess, eventually, free_port

EXAMPLE = Path(__file__).parents[3] / "clients/bots/longest_color.py"
HOUSE = {"house_bot": "random"}
CLOCKED = {"clock": {"decision_ms": 1000}}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with ServerProcess(folder, f"sqlite:///{folder}/arbiter.db") as server:
        yield server.address


@pytest.fixture
def client(address, monkeypatch):
    monkeypatch.setenv("ARBITER_ADDRESS", address)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "argv", [*sys.argv])
    with BlockingClient(address) as client:
        yield client


def in_a_process(*arguments, **variables):
    command = [sys.executable, "-m", "arbiter", "bot", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)


def test_tokens_come_from_arguments_the_environment_or_a_file(client, tmp_path):
    created = [client.create_match(color_clash={}, seats=[{}, {}]) for _ in range(3)]
    (tmp_path / "tokens").write_text("# mine\n" + "\n\n".join(created[2].seat_tokens))
    runs = [
        run("bot", "strategist", *[f"--token={token}" for token in created[0].seat_tokens]),
        run("bot", EXAMPLE, ARBITER_TOKEN=" ".join(created[1].seat_tokens)),
        run("bot", "tests.client.bots:First", "--token-file", tmp_path / "tokens"),
    ]
    for ran, match in zip(runs, [each.match for each in created], strict=True):
        winner = client.get_record(match.id).result.winner
        expected = {f"match {match.id} seat {winner} won", f"match {match.id} seat {1 - winner} lost"}
        assert (ran.exit_code, set(ran.stdout.splitlines())) == (0, expected)


def test_a_player_key_plays_both_games_as_in_a_tournament(client):
    issued = client.call("CreatePlayer")
    seats = [HOUSE, {"player_id": issued.player.id}]
    ids = {client.create_match(seats=seats, **{game: {}}).match.id for game in ("clash", "color_clash")}
    ran = in_a_process("random", "--matches", 2, ARBITER_KEY=issued.key)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert {line.split()[1] for line in ran.stdout.splitlines()} == ids


def test_a_quick_match_prints_what_verify_needs(client, tmp_path):
    ran = run(
        "bot", "random", "--quick-match", "clash", "--against", "random", "--name", "me", "--matches", 2
    )
    assert len(ran.stdout.splitlines()) == 2
    _, match_id, *_, commitment, _, entropy = ran.stdout.splitlines()[0].split()
    record = client.get_record(match_id)
    assert "me" in [seat.name for seat in record.seats]
    (tmp_path / "record").write_text(MessageToJson(record))
    saved = "--commitment", commitment, "--entropy", entropy
    verified = run("verify", tmp_path / "record", "--public-key", run("keys", "public").stdout, *saved)
    assert "yours among them" in verified.stdout


def test_a_bots_exception_is_shown_from_its_own_code_and_other_matches_go_on(client, tmp_path):
    (tmp_path / "one_game.py").write_text(
        "class Bot:\n    def act(self, view):\n        return view.legal_moves[0]\n"
    )
    bad, good = [client.create_match(seats=[{}, HOUSE], **{game: {}}) for game in ("clash", "color_clash")]
    ran = run("bot", tmp_path / "one_game.py", "--token", bad.seat_tokens[0], "--token", good.seat_tokens[0])
    assert (ran.exit_code, ran.stdout.split()[1]) == (1, good.match.id)
    assert 'one_game.py", line 3' in ran.stderr.splitlines()[1]
    assert f"Error: match {bad.match.id}, seat 0, decision 1: the bot raised AttributeError" in ran.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["random"], "say what to play"),
        (["genius", "--token", "x"], "Give a house bot (random, strategist, search), file.py"),
        (["random", "--token", "x", "--quick-match", "clash"], "not both"),
        (["random", "--token", "x", "--against", "random"], "are for --quick-match"),
        (["random", "--token", "x"], "not a seat token"),
        (["random", "--key", "wrong"], "WRONG_TOKEN"),
        (["random", "--quick-match", "clash", "--against", "genius"], "UNKNOWN_HOUSE_BOT"),
        (["random", "--quick-match", "clash", "--name", "\udcff"], "not valid UTF-8"),
        (["random", "--token", "x", "--client-cert", EXAMPLE], "needs both --client-cert and --client-key"),
        (["random", "--token-file", os.devnull], "holds no key or token"),
    ],
)
def test_bad_arguments_are_named(client, arguments, words):
    ran = run("bot", *arguments)
    assert ran.exit_code and words in ran.stderr.splitlines()[-1]


def test_a_server_that_is_not_there_is_one_line():
    address = f"127.0.0.1:{free_port()}"
    ran = run("bot", "random", "--address", address, "--quick-match", "clash", "--retry-time", "100ms")
    [line] = ran.stderr.splitlines()
    assert ran.exit_code == 1 and line.startswith(f"Error: gave up on {address} after 0.1 s")


async def test_a_server_that_goes_away_is_waited_for_with_a_notice(start_process):
    server = start_process()
    play = "random", "--address", server.address, "--quick-match", "clash", "--retry-time", "1s"
    running = asyncio.create_task(asyncio.to_thread(in_a_process, *play))
    await eventually(lambda: server.metric("arbiter_open_streams"), 90)
    server.kill()
    ran = await running
    _, notice, error = ran.stderr.splitlines()
    assert notice.startswith(f"trying {server.address} again for up to 1 s")
    assert ran.returncode == 1 and error.startswith(f"Error: gave up on {server.address} after 1 s")


def test_mutual_tls_is_played_through_and_a_failed_handshake_is_one_line(start_process, tmp_path):
    (ca, server_key), (cert, key) = self_signed(tmp_path, "server"), self_signed(tmp_path, "client")
    server = start_process("--tls-cert", ca, "--tls-key", server_key, "--tls-client-ca", cert)
    play = "random", "--address", server.address, "--quick-match", "clash", "--against", "random"
    assert run("bot", *play, "--ca", ca, "--client-cert", cert, "--client-key", key).stdout.startswith(
        "match "
    )
    [line] = in_a_process(*play, "--ca", cert, "--retry-time", "0s").stderr.splitlines()
    assert "CERTIFICATE_VERIFY_FAILED" in line


SAYS_WHEN_IT_IS_MADE = """
import time
from tests.client import demanding

class Bot(demanding.Demanding):
    def __init__(self):
        super().__init__()
        print("made at", int(1000 * time.time()))
"""


def test_a_demanding_bot_plays_on_the_main_thread_and_loads_before_its_clock_runs(client, tmp_path):
    (bot := tmp_path / "loads.py").write_text(SAYS_WHEN_IT_IS_MADE)
    created = client.create_match(color_clash={}, seats=[{}, HOUSE], wait_for_joins=True)
    ran = in_a_process(bot, "--token", created.seat_tokens[0])
    assert (ran.returncode, ran.stderr) == (0, "")
    joined = client.call("GetTimeline", match_id=created.match.id).entries[0]
    assert int(ran.stdout.removeprefix("made at ").split()[0]) <= joined.time.ToMilliseconds()


@pytest.mark.parametrize(
    ("top", "cause"), [("sys.exit()", "called sys.exit(None)"), ("import absent", "No module named 'absent'")]
)
def test_a_bot_that_fails_as_it_is_imported_is_an_error_that_names_the_cause(client, tmp_path, top, cause):
    ran = run("bot", tmp_path / write_bot(tmp_path / "stillborn.py", top=top), "--token", "x")
    assert ran.exit_code == 1 and cause in ran.stderr.splitlines()[-1]
    assert 'stillborn.py", line 2' in ran.stderr.splitlines()[1]


def test_a_bot_that_hangs_does_not_keep_the_command_once_its_match_is_over(client, tmp_path):
    bot = tmp_path / write_bot(tmp_path / "hangs.py", "time.sleep(600)")
    created = client.create_match(clash={}, seats=[{}, HOUSE], wait_for_joins=True, **CLOCKED)
    ran = in_a_process(bot, "--token", created.seat_tokens[0])
    assert ran.returncode == 1 and "lost (timeout)" in ran.stdout and "still thinking" in ran.stderr


def test_one_stdio_process_plays_many_seats_and_gets_each_event_once(client):
    created = [client.create_match(color_clash={}, seats=[{}, {}]) for _ in range(2)]
    ran = run(
        "bot", stdio_bot("plays"), ARBITER_TOKEN=" ".join(t for each in created for t in each.seat_tokens)
    )
    assert (ran.exit_code, ran.stdout.count(" won"), ran.stdout.count(" lost")) == (0, 2, 2)
    assert set(ran.stderr.splitlines()) == {"thinking aloud"}


@pytest.mark.parametrize("clock", [{}, CLOCKED])
def test_a_stdio_bot_that_never_flushes_is_reported_once_with_or_without_a_clock(client, clock):
    created = client.create_match(color_clash={}, seats=[{}, HOUSE], wait_for_joins=True, **clock)
    ran = run("bot", stdio_bot("never-flushes"), "--token", created.seat_tokens[0], "--decision-time", 0.2)
    assert ran.exit_code == 1 and ran.stderr.count("flush its standard output") == 1


def test_a_stdio_bot_is_told_its_time_less_the_wait_for_its_other_seats(client, tmp_path):
    clock = {"decision_ms": 60_000, "reserve_ms": 60_000}
    created = client.create_match(clash={}, seats=[{}, {}], clock=clock)
    house = client.create_match(clash={}, seats=[HOUSE, HOUSE]).match.id
    *_, last = client.watch(house)
    (tmp_path / "answer").write_text(json.dumps({"deck": MessageToDict(last.view.clash.decks[0])}) + "\n")
    script = f'while read -r line; do echo "$line" >&2; sleep 0.5; cat {tmp_path}/answer; done'
    ran = run("bot", f"stdio:sh -c '{script}'", ARBITER_TOKEN=" ".join(created.seat_tokens))
    prompts = [json.loads(line) for line in ran.stderr.splitlines()]
    first, second = [prompt["view"]["timeLeft"][prompt["seat"]] for prompt in prompts]
    assert second["decisionMs"] <= 59_700 and first["reserveMs"] == second["reserveMs"] == 60_000


def test_the_node_example_plays_clash_on_a_server(client):
    command = shlex.join(
        [require("node", "apt-get install nodejs"), str(EXAMPLE.parents[1] / "stdio/bot.js")]
    )
    ran = run("bot", f"stdio:{command}", "--quick-match", "clash", "--against", "random")
    assert ran.exit_code == 0 and ran.stdout.startswith("match ")


def test_ctrl_c_stops_a_bot_in_the_middle_of_a_thought(client, tmp_path):
    bot = tmp_path / write_bot(tmp_path / "stops.py", "os.kill(os.getpid(), 2); time.sleep(600)")
    created = client.create_match(clash={}, seats=[{}, HOUSE])
    ran = in_a_process(bot, "--token", created.seat_tokens[0])
    assert (ran.returncode, ran.stderr.strip()) == (1, "Aborted!")


def test_rated_bots_meet_until_they_are_stopped_and_stand_on_the_leaderboard(client):
    stays, visits = [client.call("CreatePlayer", name=name) for name in ("stays", "visits")]
    rated = "random", "--quick-match", "clash", "--rated"
    command = [sys.executable, "-m", "arbiter", "bot", *rated, "--key", stays.key]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as standing:
        try:
            ran = run("bot", *rated, "--matches", 2, ARBITER_KEY=visits.key)
            asyncio.run(eventually(lambda: client.get_rating("clash", stays.player.id).matches == 2))
            assert (ran.exit_code, len(ran.stdout.splitlines()), standing.poll()) == (0, 2, None)
        finally:
            standing.kill()
    assert {(row.name, row.matches) for row in client.get_leaderboard("clash")} == {
        ("stays", 2),
        ("visits", 2),
    }


async def test_a_rated_bot_asks_again_when_nobody_has_come(server, monkeypatch):
    monkeypatch.setattr("arbiter.runtime.lobby.quick_match.MAX_WAIT_MS", 0)
    monkeypatch.setattr("arbiter.runtime.lobby.quick_match.TICKET_LIFE_MS", 50)
    key = (await server.CreatePlayer()).key
    flags = "--quick-match", "clash", "--rated", "--address", server.address, "--key", key
    bot = await asyncio.create_subprocess_exec(sys.executable, "-m", "arbiter", "bot", "random", *flags)
    try:
        await eventually(lambda: server.metric("arbiter_refusals_total", reason="NO_OPPONENT") >= 2, 60)
    finally:
        bot.kill()
        await bot.wait()


@pytest.mark.parametrize(
    "flags", [["--key=k"], ["--quick-match=clash"], ["--quick-match=clash", "--key=k", "--against=random"]]
)
def test_rated_needs_a_quick_match_a_key_and_no_house_bot(flags):
    ran = run("bot", "random", "--rated", *flags)
    assert ran.exit_code == 2 and "--rated" in ran.stderr
