"""`arbiter check`, as an entrant runs it."""

import pytest

from tests.offline.runs import arbiter, write_bot
from tests.programs import require


def check(folder, *words):
    return arbiter("check", "--matches", 2, *words, cwd=folder)


@pytest.fixture
def sandbox():
    require("bwrap", "apt-get install bubblewrap")


def test_a_sound_entry_passes_and_leaves_nothing_behind(tmp_path, sandbox):
    (tmp_path / "ann/mybot").mkdir(parents=True)
    write_bot(
        tmp_path / "ann/mybot/bot.py",
        top="import pwd, socket; pwd.getpwuid(os.getuid()); socket.gethostbyname('localhost')",
    )
    run = check(tmp_path, "ann")
    assert run.returncode == 0, run.stdout + run.stderr
    assert "ann played 2 matches" in run.stdout and "of the 2 s allowed" in run.stdout
    assert "Not checked" not in run.stdout and len([*tmp_path.rglob("*")]) == 3


@pytest.mark.parametrize(
    ("bot", "said"),
    [
        ({"top": "import beside"}, "ModuleNotFoundError for beside"),
        ({"act": "open('log.txt', 'w')"}, "It wrote to a read-only place at line 5; write files in /tmp"),
        ({"act": "bytearray(2 << 30)"}, "It ran out of memory"),
    ],
)
def test_what_would_fail_only_on_a_ladder_fails_the_check(tmp_path, sandbox, bot, said):
    (tmp_path / "beside.py").touch()
    write_bot(tmp_path / "ann.py", **bot)
    run = check(tmp_path, "ann.py")
    assert run.returncode == 1 and said in run.stdout


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo hello\n", "has no #! line"),
        ("#!/bin/sh\necho hello; exec cat\n", "anything else to standard error"),
    ],
)
def test_a_run_that_cannot_play_is_told_what_to_change(tmp_path, sandbox, script, said):
    (tmp_path / "run").write_text(script)
    (tmp_path / "run").chmod(0o755)
    run = check(tmp_path, ".")
    assert run.returncode == 1 and said in run.stdout


def test_with_no_sandbox_it_says_what_it_could_not_check_unless_one_was_asked_for(tmp_path, monkeypatch):
    write_bot(tmp_path / "ann.py")
    monkeypatch.setenv("PATH", "")
    run = check(tmp_path, "ann.py")
    assert run.returncode == 0 and "Not checked" in run.stdout and "needs Linux and bubblewrap" in run.stderr
    run = check(tmp_path, "ann.py", "--sandbox")
    assert run.returncode == 1 and "no bot was run" in run.stderr
