"""Python bots under --in-process."""

import subprocess

from tests.offline.runs import ARBITER, result_of, write_bot

# It leans on all that a process holds: both generators, the hash seed, a neighbor and its directory.
MOODY = """
import random, sys, numpy, taste

class Bot:
    def __init__(self, luck, seen):
        self.luck, self.seen = luck, seen
        assert not seen

    def act(self, view):
        import taste as again
        self.seen.append(view.top)
        assert again is taste and open('cup.toml')
        if not random.randrange(self.luck):
            return [None, lambda: 1 / 0, sys.exit][random.randrange(3)]() if self.seen[1:] else 'draw'
        first = next(iter({str(move) for move in view.legal_moves}))
        return numpy.random.choice([m for m in view.legal_moves if str(m) == first] + [taste.pick(view)] * 3)
"""


def test_bots_that_share_a_process_give_the_result_that_they_give_apart(tmp_path):
    for folder, index in (("v1", 0), ("v2", -1)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bot.py").write_text(
            f"import pathlib, sys\nsys.path.append(pathlib.Path())\n{MOODY}"
        )
        (tmp_path / folder / "taste.py").write_text(f"def pick(view): return view.legal_moves[{index}]")
    (tmp_path / "cup.toml").write_text(
        """bots = ["v1/bot.py:Bot(400, seen=[])", "two = v2/bot.py:Bot(luck=500, seen=[])"]\n"""
        "matches = 12\nseed = 'a'\nworkers = 1\n"
    )
    apart, together = result_of(tmp_path / "cup.toml"), result_of(tmp_path / "cup.toml", "--in-process")
    for fault in together["faults"]:
        for example in fault["examples"] + fault["kinds"]:
            example["reproduce"] = example["reproduce"].replace(" --in-process", "")
    assert together == apart
    assert 0 < sum(fault["matches"] for fault in apart["faults"]) < 12


def test_a_breakpoint_opens_a_debugger_that_no_clock_hurries_and_quitting_it_stops_the_run(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "breakpoint()")
    options = "--bot", bot, "--bot", "random", "--in-process", "--decision-time", "0.1", "--format", "json"
    typed = "import time; time.sleep(0.3)\ncontinue\np 'seat', view.seat\nquit\n"
    command = [*ARBITER, "tournament", *options]
    run = subprocess.run(command, input=typed, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (run.returncode, run.stdout) == (130, "")
    assert "('seat', 0)" in run.stderr and "Stopped after 0 matches" in run.stderr
