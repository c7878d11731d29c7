"""A run is fair with its defaults."""

import json

import pytest

from tests.offline.runs import HOUSE, arbiter, result_of, write_bot

SHORT = "--bot", "random", "--matches", 4, "--workers", 1
# It prints its first hand of each match, and a throw of its dice.
TELLING = """
    if not hasattr(self, "told"):
        self.told = print(sorted(map(str, view.hand)), view.rng.below(10**9), file=open("seen.txt", "a"))
"""


@pytest.mark.parametrize(("flags", "hands"), [([], 8), (["--duplicate"], 4)])
def test_users_bots_meet_no_hand_or_dice_twice_unless_their_author_asks(flags, hands, tmp_path):
    bot = write_bot(tmp_path / "bot.py", TELLING)
    result_of("--bot", bot, "--bot", bot, *SHORT[2:], *flags, "--seed", "a", cwd=tmp_path)
    throws = [line.split()[-1] for line in (tmp_path / "seen.txt").read_text().splitlines()]
    assert (len(throws), len(set(throws))) == (8, hands)


def test_a_changed_module_or_data_file_is_named_and_a_bots_own_log_is_no_change(tmp_path):
    files = {"helper.py": "DEPTH = 1", "book.txt": "a", "seen.txt": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    bot = write_bot(tmp_path / "bot.py", TELLING, top="import helper\nBOOK = 'book.txt'")
    command = "tournament", "--bot", bot, *SHORT, "--out", "cup"
    first = arbiter(*command, cwd=tmp_path)
    for name in "helper.py", "book.txt":
        (tmp_path / name).write_text("DEPTH = 2")
        again = arbiter(*command, cwd=tmp_path)
        assert (again.returncode, again.stdout) == (1, "")
        assert f"{name}, which bot.py uses, has changed since it began" in again.stderr
        (tmp_path / name).write_text(files[name])
    assert arbiter(*command, cwd=tmp_path).stdout == first.stdout != ""


def test_a_module_that_changes_during_a_run_stops_it_before_anything_is_blended(tmp_path):
    (tmp_path / "helper.py").touch()
    bot = write_bot(tmp_path / "bot.py", "open(helper.__file__, 'w').write('1')", top="import helper")
    run = arbiter("tournament", "--bot", bot, *SHORT, cwd=tmp_path)
    assert (run.returncode, run.stdout) == (1, "")
    assert "helper.py, which bot.py uses, has changed during the run" in run.stderr


def test_a_sandboxed_run_does_not_deal_what_its_typed_seed_would_and_can_be_repeated(tmp_path):
    def deal(out, *flags):
        options = "--bot", write_bot(tmp_path / "bot.py"), *SHORT, "--out", out, *flags
        said = arbiter("tournament", *options, cwd=tmp_path).stderr
        record = arbiter("tournament", "--out", out, "--record", "t1m1", cwd=tmp_path).stdout
        return json.loads(record)["chosenSeed"], said.split()[-1]

    hidden, portable = deal("hidden", "--seed", 1, "--sandbox")
    assert deal("open", "--seed", 1)[0] != hidden == deal("elsewhere", "--seed", portable)[0]


def test_the_exit_status_can_say_whether_the_first_bot_was_shown_to_be_better():
    options = "--matches", 400, "--seed", "a", "--workers", 1, "--require-better"
    worse = arbiter("tournament", *HOUSE, *options)
    assert worse.returncode == 3 and "is worse than" in worse.stdout
    assert arbiter("tournament", *HOUSE[2:], *HOUSE[:2], *options).returncode == 0
