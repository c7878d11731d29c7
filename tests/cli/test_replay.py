import pickle
import re
import subprocess

import pytest
from click.testing import CliRunner

from arbiter.cli import arbiter
from arbiter.match.inputs import Leave, LeaveCause
from arbiter.wire.record import record_to_json
from tests.offline.runs import ARBITER, write_bot
from tests.records import played
from tests.test_docs import blocks, shell


def replay(record, *flags):
    return CliRunner().invoke(arbiter, ["replay", "-", *map(str, flags)], record_to_json(record))


def run(folder, *arguments, typed=""):
    """A bot changes the process that loads it, so it gets one of its own."""
    command = [*ARBITER, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True, timeout=150)


def test_the_text_numbers_every_decision_above_what_it_led_to():
    record = played()
    found = re.findall(
        r"^Decision (\d+): seat (\d) \w+\n  (?:play|draw|take|pass) (\d)", replay(record).output, re.M
    )
    assert found == [(str(act.decision), str(act.seat), str(act.seat)) for act in record.inputs]
    assert "Decision 1: seat 0 ann and seat 1 bo\nSide A (ann)" in replay(played("clash")).output


@pytest.mark.parametrize("game", ["color-clash", "clash"])
def test_a_bot_that_uses_only_its_view_and_its_rng_repeats_each_move(game):
    record = played(game)
    for act in record.inputs[:12]:
        said = replay(record, "--decision", act.decision, "--seat", act.seat, "--bot", "random").output
        assert re.findall("play(?:ed|s) (.*)", said) == [record.header.setup.game.dump_action(act.action)] * 2


def test_a_bot_gets_the_view_that_it_had_in_a_tournament_and_can_stop_in_the_debugger(tmp_path):
    act = """
        self.asked = getattr(self, "asked", 0) + 1
        chances = view.rng.below(10**9), hash("a set's order"), random.random()
        with open("seen", "ab") as file:
            pickle.dump((view, view.history, *chances, self.asked), file)
        if os.path.exists("match.json"):
            breakpoint()
    """
    bot = write_bot(tmp_path / "my.py", act, top="import pickle")

    def seen():
        with (tmp_path / "seen").open("rb") as file:
            views = [pickle.load(file) for _ in range(3)]
        (tmp_path / "seen").unlink()
        return views

    run(
        tmp_path, "tournament", "--bot", bot, "--bot", "random", "--matches", 1, "--seed", "a", "--out", "out"
    )
    then = seen()
    (tmp_path / "match.json").write_text(
        run(tmp_path, "tournament", "--out", "out", "--record", "t1m1").stdout
    )
    text = CliRunner().invoke(arbiter, ["replay", str(tmp_path / "match.json")]).output
    third = re.findall(r"Decision (\d+): seat \d my", text)[2]
    asking = "replay", "match.json", "--decision", third, "--bot", bot
    asked = run(tmp_path, *asking, "--warm-up", typed="p 'asked', self.asked\nc\n")
    assert (asked.returncode, asked.stdout.count("(Pdb)"), "('asked', 3)" in asked.stdout) == (0, 2, True)
    assert seen() == then

    assert run(tmp_path, *asking, typed="q\n").stderr.strip() == "Aborted!"
    assert pickle.loads((tmp_path / "seen").read_bytes())[:4] == then[2][:4]


@pytest.mark.parametrize(
    ("act", "told"), [("1 / 0", 'my.py", line 5.*ZeroDivisionError'), ("return 66", "illegal-action")]
)
def test_a_bot_that_would_forfeit_is_told_why_beside_what_happened_in_the_match(tmp_path, act, told):
    record = played(then=Leave(0, LeaveCause.BOT_FAULT, "KeyError: \x1b[2J"))
    (tmp_path / "match.json").write_text(record_to_json(record))
    asked = run(
        tmp_path, "replay", "match.json", "--decision", 1, "--bot", write_bot(tmp_path / "my.py", act)
    )
    assert "left (bot-fault): KeyError" in asked.stdout and "\x1b" not in asked.stdout
    assert asked.returncode == 1 and re.search(told, asked.stderr, re.S)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--decision 0 --bot random", "the match had decisions 1 to"),
        ("--decision 9999 --bot random", "the match had decisions 1 to"),
        ("--decision 1 --seat 1 --bot random", "decision 1 was for seat 0"),
        ("--decision 1", "give both"),
        ("--bot random", "give both"),
        ("--decision 1 --bot genius", "Give a house bot (random, strategist, search), file.py"),
        ("--decision 1 --bot stdio:./bot.py", "cannot run here"),
        ("--decision 1 --bot random --format html", "takes no --decision"),
    ],
)
def test_a_decision_that_cannot_be_asked_is_refused_with_the_cause(flags, cause):
    result = replay(played(), *flags.split())
    assert (result.exit_code, cause in result.output) == (2, True)


def test_the_manuals_commands_run(tmp_path):
    write_bot(tmp_path / "my_bot.py")
    printed = shell("".join(blocks("docs/bots.md#Debugging a lost match", "sh")), tmp_path)
    played_then, played_now = re.findall("(?:it played|The bot plays) (.*)", printed)
    assert played_then == played_now
    assert (tmp_path / "match.html").read_text().startswith("<!doctype html>")
