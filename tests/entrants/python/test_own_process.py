"""Python bots that misbehave."""

import json
import os
import shlex
import signal
from pathlib import Path

import psutil
import pytest

from arbiter.entrants.base import TAIL_BYTES
from arbiter.tournament.results import Cause, Fault, ResultBatch
from arbiter.tournament.strikes import Strikes
from tests.offline.runs import alive, arbiter, result_of, row_of, running, wait_for, write_bot

ROOT = Path(__file__).parents[3]
MISCHIEF = {
    "raises": ("raise KeyError('oops')", "crash", "KeyError: 'oops'"),
    "exits": ("print('last words'); os._exit(3)", "exit", "status 3"),
    "segfaults": ("os.kill(os.getpid(), 11)", "exit", "SIGSEGV"),
    "floods": ("sys.stderr.write('x' * 50_000_000)", "flood", "over 16 MiB"),
    "babbles": ("return 'draw'", "illegal-action", "returned 'draw'"),
    "confuses": ("return view.hand[0]", "illegal-action", "return one of view.legal_moves: [Move."),
    "cheats": (
        "return next(m for m in type(view.legal_moves[0]) if m not in view.legal_moves)",
        "illegal-action",
        "seat",
    ),
}


@pytest.fixture(scope="module")
def mischief(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mischief")
    bots = [f"{name}={write_bot(folder / f'{name}.py', act)}" for name, (act, _, _) in MISCHIEF.items()]
    bots += ["stillborn=" + write_bot(folder / "stillborn.py", top="import absent")]
    words = [word for bot in ["random", *bots] for word in ("--bot", bot)]
    return result_of(*words, "--system", "gauntlet", "--matches", 40, "--seed", "a", cwd=folder)


def faults_of(result, name):
    return {faults["cause"]: faults for faults in result["faults"] if faults["name"] == name}


def test_each_kind_of_fault_loses_its_matches_and_is_reported_with_its_cause(mischief):
    assert row_of(mischief, "random")["wins"] == mischief["matches"] == 320
    for name, (_, cause, detail) in (MISCHIEF | {"stillborn": ("", "no-start", "named 'absent'")}).items():
        assert row_of(mischief, name)["forfeits"] == 40
        assert detail in faults_of(mischief, name)[cause]["examples"][0]["detail"]
    assert faults_of(mischief, "exits")["exit"]["examples"][0]["output"] == "last words\n"
    assert faults_of(mischief, "floods")["flood"]["examples"][0]["output"] == "x" * TAIL_BYTES
    assert list(faults_of(mischief, "raises")) == ["crash"]


def test_a_bot_that_always_hangs_costs_three_limits_and_not_a_thousand(tmp_path):
    bot = write_bot(tmp_path / "hangs.py", "while True: pass")
    result = result_of("--bot", bot, "--bot", "random", "--decision-time", 0.2, cwd=tmp_path)
    assert {cause: f["matches"] for cause, f in faults_of(result, bot).items()} == {
        "timeout": 3,
        "withdrawn": 997,
    }
    assert "hangs.py forfeited 1,000 of its 1,000 matches" in result["verdict"]


def test_a_fault_loses_only_its_own_match_and_its_command_plays_it_again(tmp_path):
    bot = write_bot(tmp_path / "a bot.py", "assert view.rng.below(200), view.hand")
    result = result_of("--bot", "random", "--bot", bot, "--matches", 60, "--seed", "a", cwd=tmp_path)
    assert 0 < row_of(result, bot)["forfeits"] < 30 and row_of(result, bot)["wins"] > 10
    example = faults_of(result, bot)["crash"]["examples"][-1]
    again = arbiter(*shlex.split(example["reproduce"])[1:], "--format", "json", cwd=tmp_path)
    assert faults_of(json.loads(again.stdout), bot)["crash"]["examples"][0]["detail"] == example["detail"]
    assert "AssertionError" in again.stderr


def test_a_match_that_is_played_again_shows_what_the_bot_printed_even_with_no_fault(tmp_path):
    bot = write_bot(tmp_path / "chatty.py", "print('thinking aloud')")
    run = arbiter("tournament", "--bot", bot, "--bot", "random", "--deal", "ab" * 32, cwd=tmp_path)
    assert "| thinking aloud" in run.stderr and "aloud" not in run.stdout


def test_an_error_is_shown_though_a_stack_is_printed_after_it(tmp_path):
    bot = write_bot(tmp_path / "dies.py", "print('the cause' + '\\n  at a frame' * 15); os._exit(1)")
    run = arbiter("tournament", "--bot", bot, "--bot", "random", "--matches", 1, cwd=tmp_path)
    assert "| the cause" in run.stdout


def test_the_others_play_on_and_a_withdrawal_comes_at_the_same_match_for_any_workers(tmp_path):
    bot = write_bot(tmp_path / "frail.py", "if not view.rng.below(12): os._exit(1)")
    options = (
        "--bot",
        bot,
        "--bot",
        "random",
        "--bot",
        "strategist",
        "--seats",
        3,
        "--matches",
        90,
        "--seed",
        "a",
    )
    result = result_of(*options, "--workers", 1, cwd=tmp_path)
    assert result == result_of(*options, "--workers", 3, cwd=tmp_path)
    assert faults_of(result, bot)["withdrawn"]["matches"] > 50
    assert min(row_of(result, name)["wins"] for name in ("random", "strategist")) > 15


@pytest.mark.parametrize(
    ("struck", "withdrawn"),
    [("0 0 - 0 0", set()), ("- 0 0 0", {0}), ("0 1 0 1", set()), ("0 1 0 1 0 1", {0, 1})],
)
def test_only_strikes_in_a_row_withdraw_a_bot(struck, withdrawn):
    strikes = Strikes()
    for match, who in enumerate(struck.split()):
        strikes.add(
            ResultBatch(0, match, [0], [0], [] if who == "-" else [Fault(match, int(who), Cause.TIMEOUT)])
        )
    assert strikes.withdrawn == withdrawn


def test_a_bot_is_new_for_each_match_and_its_process_holds_no_hidden_card(tmp_path):
    act = """
        self.seen = getattr(self, 'seen', [])
        assert list(view.history[: len(self.seen)]) == self.seen and len(view.history) > len(self.seen)
        if not self.seen:
            secret = ('Referee', 'ColorClashPosition', 'WholeDeal')
            assert not [o for o in gc.get_objects() if type(o).__name__ in secret]
        self.seen = list(view.history)
    """
    bot = write_bot(tmp_path / "curious.py", act, top="import gc")
    assert result_of("--bot", bot, "--bot", "random", "--matches", 6, cwd=tmp_path)["faults"] == []


SPAWNS = """
    line = 'sleep 600 >/dev/null 2>&1 & echo $!'
    orphan = subprocess.check_output(line, shell=True, start_new_session=True)
    with open('pids', 'a') as pids: print(os.getpid(), int(orphan), file=pids)
"""


@pytest.mark.parametrize("ending", ["finishes", "Ctrl-C", "kill -9", "kill -9 of the group"])
def test_no_process_outlives_the_run(tmp_path, ending):
    bot = write_bot(tmp_path / "spawns.py", SPAWNS + "    while not os.path.exists('go'): time.sleep(0.05)")
    pids = tmp_path / "pids"
    options = "--bot", bot, "--bot", "random", "--matches", 1, "--decision-time", 150
    with running(*options, cwd=tmp_path) as run:
        started = wait_for(lambda: pids.exists() and pids.read_text().split())
        family = [
            *psutil.Process(run.pid).children(recursive=True),
            *[psutil.Process(int(pid)) for pid in started],
        ]
        if ending == "finishes":
            (tmp_path / "go").touch()
        elif ending == "kill -9":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT if ending == "Ctrl-C" else signal.SIGKILL)
        run.wait()
        if ending in ("finishes", "Ctrl-C"):
            assert not any(map(alive, family[-2:]))
            assert "Traceback" not in run.stderr.read()
        wait_for(lambda: not any(map(alive, family)), 30)


def test_a_bot_that_answers_at_once_does_not_pay_for_the_workers_stall(tmp_path):
    act = """
        if not stalled:
            stalled.append(psutil.Process().parent().parent())
            stalled[0].suspend()
            threading.Timer(2.5, stalled[0].resume).start()
    """
    bot = write_bot(tmp_path / "prompt.py", act, top="import psutil, threading; stalled = []")
    options = "--bot", bot, "--bot", "random", "--matches", 1, "--decision-time", 2
    assert result_of(*options, cwd=tmp_path)["faults"] == []


@pytest.mark.parametrize("where", [(), ("--in-process",)])
def test_a_demanding_bot_plays_without_a_fault(where):
    options = "--bot", "random", "--matches", 2, "--decision-time", 1, "--workers", 1, *where
    assert result_of("--bot", "demanding:Demanding", *options, cwd=ROOT / "tests/client")["faults"] == []
