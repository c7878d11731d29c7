"""Stdio bots in a tournament."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.offline.runs import result_of, row_of, stdio_bot, write_bot
from tests.programs import require

EXAMPLES = Path(__file__).parents[2] / "clients/stdio"

MISCHIEF = {
    "babbles": ("illegal-action", "it answered 'draw': answer with a move's name"),
    "garbles": ("illegal-action", "that is not an Action"),
    "cheats": ("illegal-action", "draw"),
    "repeats": ("flood", "a line that was not asked for"),
    "rambles": ("flood", "over 64 KiB"),
    "exits": ("exit", "status 4"),
}


def test_a_stdio_bot_plays_as_a_python_bot_with_the_same_moves_does_on_fresh_deals(tmp_path):
    bot = write_bot(tmp_path / "first.py")
    options = "--bot", "strategist", "--seats", 3, "--matches", 12, "--seed", "a", "--decision-time", 1.5
    lines = "--bot", f"a={stdio_bot('starts-slowly')}", "--bot", f"b={stdio_bot('uses-json')}"
    played = result_of(*lines, *options, "--workers", 1)
    local = result_of("--bot", f"a={bot}", "--bot", f"b={bot}", *options, "--no-duplicate", cwd=tmp_path)
    for name in "ab":
        row_of(local, name)["kind"] = "stdio"
    assert played == local and played["duplicate_matches"] == 0


def test_an_answer_that_is_never_flushed_or_ended_times_out_with_advice():
    bots = [f"--bot={name}={stdio_bot(name)}" for name in ("never-flushes", "forgets-the-newline")]
    result = result_of("--bot=random", *bots, "--system=gauntlet", "--matches=1", "--decision-time=0.5")
    advice = "end each answer with a newline, and flush its standard output"
    told = [(fault["cause"], advice in fault["examples"][0]["detail"]) for fault in result["faults"]]
    assert told == [("timeout", True)] * 2


def test_each_kind_of_bad_line_loses_its_match_and_is_reported():
    bots = [word for conduct in MISCHIEF for word in ("--bot", f"{conduct}={stdio_bot(conduct)}")]
    bots += ["--bot", "quits=stdio:sh -c 'echo no model >&2; exit 9'"]
    options = "--system", "gauntlet", "--matches", 1, "--decision-time", 60, "--seed", "a"
    result = result_of("--bot", "random", *bots, *options)
    faults = {fault["name"]: (fault["cause"], fault["examples"][0]) for fault in result["faults"]}
    for name, (cause, detail) in (MISCHIEF | {"quits": ("no-start", "status 9")}).items():
        assert faults[name][0] == cause and detail in faults[name][1]["detail"]
    assert faults["babbles"][1]["output"] == "thinking aloud\n"
    assert stdio_bot("babbles") in shlex.split(faults["babbles"][1]["reproduce"])


def test_a_line_that_follows_a_matchs_last_answer_does_not_lose_the_next_match():
    result = result_of("--bot", stdio_bot("signs-off"), "--bot", "random", "--matches", 3, "--workers", 1)
    assert (result["faults"], result["matches"]) == ([], 3)


@pytest.mark.parametrize("game", ["color-clash", "clash"])
def test_the_c_and_node_examples_play_without_a_fault(tmp_path, game):
    compiler, node = require("cc", "apt-get install gcc"), require("node", "apt-get install nodejs")
    strict = "-std=c11", "-Wall", "-Wextra", "-Werror"
    subprocess.run([compiler, *strict, "-o", tmp_path / "bot", EXAMPLES / "bot.c"], check=True)
    bots = "--bot", "c=stdio:./bot", "--bot", "node=stdio:" + shlex.join([node, str(EXAMPLES / "bot.js")])
    options = "--game", game, "--matches", 10, "--workers", 1
    result = result_of(*bots, *options, cwd=tmp_path)
    assert (result["faults"], result["matches"]) == ([], 10)


def test_a_prompt_that_is_larger_than_a_pipe_arrives_whole(tmp_path):
    cards = [f"card-{n},{'x' * 40},fire,1,1,100,10,10,0,1,1,0" for n in range(500)]
    header = "id,name,affinity,tier,stage,hp,raw_atk,raw_spd,armor,mov,range,dodge"
    (tmp_path / "cards.csv").write_text("\n".join([header, *cards]))
    (tmp_path / "last.py").write_text(
        "import json, sys\nfor line in sys.stdin:\n    assert len(line) > 1 << 16\n"
        "    cards = [{'cardId': card['id']} for card in json.loads(line)['view']['clash']['catalog'][-5:]]\n"
        "    print(json.dumps({'deck': {'cards': cards}}), flush=True)\n"
    )
    bots = "--bot", "stdio:" + shlex.join([sys.executable, "last.py"]), "--bot", "random"
    options = "--game", "clash", "--catalog", "cards.csv", "--matches", 2, "--workers", 1
    assert result_of(*bots, *options, cwd=tmp_path)["faults"] == []


def test_a_bot_that_keeps_writing_nonsense_is_withdrawn_and_one_that_makes_illegal_moves_is_not():
    bots = [f"--bot={conduct}={stdio_bot(conduct)}" for conduct in ("babbles", "cheats")]
    result = result_of("--bot=random", *bots, "--system=gauntlet", "--matches=8", "--seed=a", "--workers=1")
    assert {(fault["name"], fault["cause"]): fault["matches"] for fault in result["faults"]} == {
        ("babbles", "illegal-action"): 3,
        ("babbles", "withdrawn"): 5,
        ("cheats", "illegal-action"): 8,
    }
