"""The commands for tournaments on a server."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.client.commands import run
from tests.offline.runs import ARBITER, result_of
from tests.servers import OPERATOR_KEY, ServerProcess
from tests.test_docs import blocks, shell


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "keys").write_text(OPERATOR_KEY)
    with ServerProcess(
        folder, f"sqlite:///{folder}/arbiter.db", "--operator-keys", folder / "keys"
    ) as server:
        yield server.address


@pytest.fixture(autouse=True)
def as_operator(address, monkeypatch):
    monkeypatch.setenv("ARBITER_ADDRESS", address)
    monkeypatch.setenv("ARBITER_KEY", OPERATOR_KEY)


def tournament(*words, **variables):
    ran = run("tournament", *words, **variables)
    assert ran.exit_code == 0, ran.output
    return ran


def create(*words):
    return tournament("create", *words).stdout.strip()


def test_the_manuals_example_runs(tmp_path):
    printed = shell(blocks("docs/server-tournaments.md", "sh")[0], tmp_path)
    assert "clash, round-robin: 10 matches\n" in printed
    assert "<h2>Cross-table</h2>" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "terms",
    [
        "--system swiss --matches 2 --set hands_to_win=3 --bot random --bot <b>=strategist --bot random",
        "--game clash --sprt 0 200 --matches 20 --bot strategist --bot random",
    ],
    ids=["swiss", "sprt"],
)
def test_the_result_is_that_of_an_offline_run_in_every_format(terms):
    words = [*terms.split(), "--seed", "both ways"]
    id = create(*words)
    tournament("start", id)
    result = json.loads(tournament("watch", id, "--format", "json").stdout)
    assert result == result_of(*words, "--no-duplicate", "--workers", 1) | {"seed": None}
    assert tournament("report", id).stdout.splitlines()[-1] == result["verdict"]
    assert tournament("report", id, "--format", "csv").stdout.startswith("rank,name,kind,matches,wins,")
    page = tournament("report", id, "--format", "html").stdout
    assert "<h2>Standings</h2>" in page and "<b>" not in page and "Seed" not in page


def test_players_enter_themselves_or_are_entered_and_two_absent_ones_give_no_winner():
    issued = [run("keys", "issue", name) for name in ("ann", "bo")]
    id = create("--matches", 10, "--decision-time", "100ms", "--name", "Spring cup")
    assert "TOKEN_REQUIRED" in run("tournament", "start", id, ARBITER_KEY="").stderr
    tournament("enter", id, "--name", "Ann's bot", ARBITER_KEY=issued[0].stdout.strip())
    assert "TOO_FEW_ENTRANTS" in run("tournament", "start", id).stderr
    player = re.search(r"player (\S+)\.", issued[1].stderr)[1]
    assert "is open. Entrants: Ann's bot, bo." in tournament("enter", id, "--bot", player).stderr
    assert "nothing has been played" in run("tournament", "report", id).stderr
    tournament("start", id)
    printed = tournament("watch", id).stdout
    assert "No match could be rated, so there is no winner." in printed
    assert "Ann's bot forfeited 2 (timeout)" in printed and "bo forfeited 3 (timeout)" in printed
    assert "The match's id is " in printed
    assert re.search(rf"^{id}  finished .* color-clash  Spring cup$", tournament("list").stdout, re.MULTILINE)


def test_a_terminal_shows_live_standings_until_a_tournament_is_cancelled():
    player = re.search(r"player (\S+)\.", run("keys", "issue", "late").stderr)[1]
    id = create(
        "--matches", 4, "--decision-time", "1h", "--bot", player, "--bot", "random", "--name", "<i>Cup"
    )
    tournament("start", id)
    assert "is running, after 0 of 4 matches" in tournament("report", id).stderr
    ours, theirs = pty.openpty()
    command, terminal = [*ARBITER, "tournament", "watch", id], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=terminal) as watch:
        os.close(theirs)
        shown = b""
        while b"Losses" not in shown:
            shown += os.read(ours, 4096)
        tournament("cancel", id)
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
        os.close(ours)
        assert b"0 of 4 matches" in shown and b"is cancelled" in shown
        assert b"Too few matches" in watch.stdout.read()
    assert watch.returncode == 0
    page = tournament("report", id, "--format", "html").stdout
    assert "<title>&lt;i&gt;Cup</title>" in page and "<h1><bdi>&lt;i&gt;Cup</bdi></h1>" in page
    assert "This tournament was cancelled, after 0 of 4 matches." in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("create", "Missing option '--matches'"),
        ("create --matches 1 --bot my_bot.py", "neither a house bot"),
        ("create --matches 1 --sprt-errors 0.1 0.1", "needs --sprt"),
        ("enter x --bot random --name y", "NAME=BOT"),
        ("watch nothing", "TOURNAMENT_NOT_FOUND"),
    ],
)
def test_a_mistake_gets_one_line(words, message):
    ran = run("tournament", *words.split())
    assert ran.exit_code and message in ran.stderr.splitlines()[-1]


def test_a_file_with_a_commands_name_is_still_a_file(tmp_path, monkeypatch):
    (tmp_path / "report").write_text('bots = ["random", "random"]\nmatches = 2')
    assert result_of("report", "--workers", 1, cwd=tmp_path)["matches"] == 2
    monkeypatch.chdir(tmp_path)
    assert "TOURNAMENT_NOT_FOUND" in run("tournament", "report", "nothing").stderr
