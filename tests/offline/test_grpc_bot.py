"""Command entrants, which play over BotService.Play."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.offline.runs import arbiter, result_of, row_of, write_bot
from tests.programs import require
from tests.servers import free_port

ROOT = Path(__file__).parents[2]


def stub_bot(conduct):
    return f"{conduct}=" + shlex.join([sys.executable, str(Path(__file__).with_name("stub_bot.py")), conduct])


def test_a_command_plays_just_as_a_python_bot_with_the_same_moves_does(tmp_path):
    bot = write_bot(tmp_path / "first.py")
    options = "--bot", bot, "--bot", "strategist", "--seats", 3, "--matches", 7, "--seed", "a", "--workers", 1
    over_grpc = result_of("--bot", stub_bot("plays"), *options, "--out", "out", cwd=tmp_path)
    local = result_of("--bot", f"plays={bot}", *options, "--no-duplicate", cwd=tmp_path)
    row_of(local, "plays")["kind"] = "command"
    assert over_grpc == local and over_grpc["duplicate_matches"] == 0
    (tmp_path / "record.json").write_text(
        arbiter("tournament", "--out", tmp_path / "out", "--record", "t1m7").stdout
    )
    assert arbiter("verify", tmp_path / "record.json", "--rules-only").returncode == 0


def test_a_command_that_hangs_times_out_until_it_is_withdrawn(tmp_path):
    options = "--matches", 4, "--decision-time", 0.2, "--workers", 1
    result = result_of("--bot", "random", "--bot", stub_bot("hangs"), *options, cwd=tmp_path)
    assert row_of(result, "random")["wins"] == 4
    assert {faults["cause"]: faults["matches"] for faults in result["faults"]} == {
        "timeout": 3,
        "withdrawn": 1,
    }


def test_commands_that_misbehave_lose_and_are_reported(tmp_path):
    causes = {"exits": "exit", "floods": "flood", "cheats": "illegal-action"}
    bots = [word for conduct in causes for word in ("--bot", stub_bot(conduct))]
    options = "--system", "gauntlet", "--matches", 2, "--decision-time", 60, "--seed", "a", "--workers", 1
    bots += "--bot", "quits=sh -c 'echo no node; exit 9'"
    result = result_of("--bot", "random", *bots, *options, cwd=tmp_path)
    assert row_of(result, "random")["wins"] == result["matches"] == 8
    first = {faults["name"]: faults for faults in reversed(result["faults"])}
    assert {name: faults["cause"] for name, faults in first.items()} == causes | {"quits": "no-start"}
    assert first["quits"]["examples"][0]["output"] == "no node\n"
    assert "put stdio: before the command" in first["quits"]["examples"][0]["detail"]
    assert "NOTHING_DRAWN" in first["cheats"]["examples"][0]["detail"]


def test_a_command_on_plain_stubs_reaches_the_referee_past_a_proxy_and_meets_a_bot_in_process(monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "example.test")
    monkeypatch.delenv("no_grpc_proxy", raising=False)
    bots = "--bot", stub_bot("plays"), "--bot", "demanding:Demanding"
    assert result_of(*bots, "--in-process", "--matches", 2, cwd=ROOT / "tests/client")["faults"] == []


def test_a_python_bot_that_crashes_against_a_command_is_the_one_blamed(tmp_path):
    bot = write_bot(tmp_path / "raises.py", "1 / 0")
    result = result_of("--bot", stub_bot("plays"), "--bot", bot, "--matches", 2, "--workers", 1, cwd=tmp_path)
    assert [(f["name"], f["cause"], f["matches"]) for f in result["faults"]] == [(bot, "crash", 2)]


def test_the_node_bot_plays_both_games_from_the_protos_alone(tmp_path):
    node, npm = (require(program, "apt-get install nodejs npm") for program in ("node", "npm"))
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    client = shutil.copytree(
        ROOT / "clients/node", tmp_path / "clients/node", ignore=shutil.ignore_patterns("node_modules")
    )
    subprocess.run([npm, "ci", "--prefer-offline", "--ignore-scripts", "--no-audit"], cwd=client, check=True)
    for game in ("color-clash", "clash"):
        options = "--game", game, "--matches", 4, "--workers", 1
        result = result_of("--bot", f"node={node} bot.js", "--bot", "random", *options, cwd=client)
        assert (result["faults"], row_of(result, "node")["matches"]) == ([], 4)
