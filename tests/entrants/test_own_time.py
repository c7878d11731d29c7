"""A bot is late only by its own doing."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.process import BotProcess
from arbiter.entrants.sandbox.bubblewrap import Sandbox
from tests.programs import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

# It runs each line that it is sent, and answers with `said`.
OBEYS = """
import os, signal, subprocess, sys, threading, time
def work(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until: pass
for line in sys.stdin:
    said = ""
    exec(line)
    print(said, flush=True)
"""


@contextmanager
def obedient(folder, sandbox=None):
    folder.chmod(0o755)
    with closing(BotProcess([sys.executable, "-c", OBEYS], str(folder), {}, print, sandbox=sandbox)) as bot:
        ask(bot, "pass")
        yield bot


def ask(bot, line, limit=30, starting=False):
    bot.send(f"{line}\n".encode())
    return bot.receive(limit, starting).decode().strip()


@contextmanager
def hogs_on(core, count):
    with ExitStack() as stack:
        for _ in range(count):
            hog = stack.enter_context(
                subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            )
            stack.callback(hog.kill)
            os.sched_setaffinity(hog.pid, [core])
        yield


def test_a_bot_is_not_charged_for_the_time_that_a_hog_takes_from_it(tmp_path):
    core = min(os.sched_getaffinity(0))
    with obedient(tmp_path) as bot:
        ask(bot, f"os.sched_setaffinity(0, [{core}])")
        with hogs_on(core, 15):
            took = ask(bot, "began = time.time(); work(0.05); said = time.time() - began", limit=0.2)
    assert float(took) > 0.2 and bot.delay > 0.1


@pytest.mark.parametrize(
    "conduct",
    [
        "time.sleep(30)",
        "work(30)",
        "os.kill(os.getpid(), signal.SIGSTOP)",
        "[(work(0.002), time.sleep(0.002)) for _ in range(5000)]",
        "subprocess.run(['sh', '-c', 'while :; do sh -c :; done'], start_new_session=True, timeout=30)",
    ],
)
def test_a_bot_that_sleeps_blocks_or_computes_for_too_long_times_out(tmp_path, conduct):
    with obedient(tmp_path) as bot, pytest.raises(Misconduct, match=r"no answer within 0\.15 s"):
        ask(bot, conduct, limit=0.15)


def test_a_bot_that_is_starting_may_compute_for_longer_than_it_may_sleep(tmp_path):
    with obedient(tmp_path) as bot:
        assert ask(bot, "work(0.3); said = 'ready'", limit=0.1, starting=True) == "ready"
        with pytest.raises(Misconduct):
            ask(bot, "time.sleep(30)", limit=0.1, starting=True)


def test_a_sandboxed_bot_stands_still_while_another_thinks_and_cannot_wake_itself(tmp_path):
    require("bwrap", "apt install bubblewrap")
    with obedient(tmp_path, Sandbox()) as ponderer, obedient(tmp_path) as rival:
        ask(ponderer, "threading.Thread(target=work, args=[30], daemon=True).start()")
        before = float(ask(ponderer, "said = time.process_time()"))
        ask(rival, "work(0.5)")
        assert float(ask(ponderer, "said = time.process_time()")) - before < 0.2
        wakes = "said = subprocess.call(['sh', '-c', 'kill -0 $$ && kill -CONT $$'])"
        assert ask(ponderer, wakes) == "1"
