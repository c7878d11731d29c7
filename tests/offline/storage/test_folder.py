import json
import os
import signal
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from arbiter.core.refusal import Refusal
from arbiter.match.record import verify
from arbiter.offline.job import JobContext
from arbiter.offline.storage.folder import open_folder
from arbiter.offline.storage.resuming import Beginning
from arbiter.tournament.plan import Sprt, System
from tests.client import commands
from tests.offline.runs import HOUSE, arbiter, result_of, running, wait_for, write_bot
from tests.records import record_from_json
from tests.tournament.plans import plan_of


def sql(out, statement):
    with closing(sqlite3.connect(out / "tournament.db", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def stored_matches(out):
    with suppress(sqlite3.OperationalError):
        if (out / "tournament.db").exists():
            return sql(out, "SELECT total(json_array_length(results, '$.winners')) FROM jobs")[0][0]
    return 0


def test_a_run_that_is_interrupted_and_then_killed_resumes_to_the_same_result(tmp_path):
    # The bot waits whenever the test holds it, so no run can finish before it is stopped.
    act = """
        global asked
        asked += 1
        while asked > 300 and os.path.exists('hold'): time.sleep(0.05)
    """
    bot, out = write_bot(tmp_path / "held.py", act, top="asked = 0"), tmp_path / "out"
    bots = "--bot", bot, *HOUSE, "--bot", "random"
    options = *bots, "--system", "swiss", "--matches", 101, "--decision-time", 150
    (tmp_path / "hold").touch()
    for stop in (signal.SIGINT, signal.SIGKILL):
        before = stored_matches(out)
        with running(*options, "--out", out, "--workers", 2, cwd=tmp_path) as run:
            wait_for(lambda before=before: stored_matches(out) > before)
            if stop == signal.SIGINT:
                second = arbiter("tournament", *options, "--out", out, cwd=tmp_path)
                assert second.returncode == 1 and "another run is using" in second.stderr
            os.killpg(run.pid, stop)
            printed, said = run.communicate()
        assert printed == "" and (stop == signal.SIGKILL or "The same command resumes it" in said)
    (tmp_path / "hold").unlink()
    resumed = result_of(*options, "--out", out, cwd=tmp_path)
    assert resumed == result_of(*options, "--seed", resumed["seed"], cwd=tmp_path)
    assert resumed["matches"] == stored_matches(out) == 404


@pytest.fixture
def finished(tmp_path):
    bot = write_bot(tmp_path / "shaky.py", "assert view.rng.below(40)")
    options = "--bot", bot, "--bot", "random", "--matches", 9, "--seed", "a", "--workers", 1, "--out", "out"
    options += ("--duplicate",)
    return options, result_of(*options, cwd=tmp_path)


def test_every_record_verifies_and_none_is_released_while_its_deal_is_in_play(tmp_path, finished):
    (_, result), out = finished, tmp_path / "out"
    assert arbiter("tournament", "--out", out, "--record", "all").returncode == 0
    key = (out / "public-key.txt").read_text().strip()
    assert key in (out / "report.html").read_text()
    for record in out / "records/t1m1.json", tmp_path / "one.json":
        (tmp_path / "one.json").write_text(arbiter("tournament", "--out", out, "--record", "t1m2").stdout)
        assert commands.run("verify", record, "--public-key", key).exit_code == 0
    referees = [verify(record_from_json(file.read_bytes())) for file in (out / "records").iterdir()]
    winners = [referee.seats[referee.result.winner].name for referee in referees]
    assert {row["name"]: row["wins"] for row in result["standings"]} == {
        n: winners.count(n) for n in ("shaky.py", "random")
    }
    assert sum(len(referee.departures) for referee in referees) == result["faults"][0]["matches"]
    assert (out / "tournament.db").stat().st_mode & 0o077 == 0

    # The first job is a single match, so this is the folder of a run that was killed after it.
    with open_folder(out, to_play=True) as folder:
        folder.store.forget([job.number for job in folder.store.jobs["0"][1:]])
    with open_folder(out, to_play=False) as folder:
        assert list(folder.records()) == []
        for key, cause in ("t1m1", "held back"), ("t1m2", "not been played"), ("7", "not a match's key"):
            with pytest.raises(Refusal, match=cause):
                next(folder.records(key))


def test_a_different_tournament_is_refused_and_changes_nothing(tmp_path, finished, monkeypatch):
    (options, result), out = finished, tmp_path / "out"
    monkeypatch.chdir(tmp_path)

    def refusal(*changes):
        ran = commands.run("tournament", *options, *changes)
        assert (ran.exit_code, ran.stdout) == (1, "")
        return ran.stderr

    assert "began with --matches 9, and this run has --matches 10" in refusal("--matches", 10)
    assert "this run has --decision-time 0.5" in refusal("--decision-time", "500ms")
    assert "its seed differs" in refusal("--seed", "b")
    assert "settings or catalog differ" in refusal("--set", "hands_to_win=3")
    write_bot(tmp_path / "shaky.py")
    assert "the file of shaky.py has changed" in refusal()
    assert json.loads((out / "result.json").read_text()) == result and stored_matches(out) == 9


def test_a_finished_folder_says_that_its_result_is_an_old_one(tmp_path, finished):
    options, result = finished
    again = arbiter("tournament", *options, "--format", "json", cwd=tmp_path)
    assert again.stderr.startswith("Nothing was played") and json.loads(again.stdout) == result


@pytest.mark.parametrize(
    "change",
    [
        {"system": System.GAUNTLET},
        {"sprt": Sprt(0, 5, beta=0.1)},
        {"sprt": None},
        {"matches": 11},
        {"duplicate": False},
        {"decision_ms": 10_001},
    ],
    ids=str,
)
def test_a_changed_term_is_refused_under_its_options_name(tmp_path, change):
    tournament = JobContext(plan_of(2, 10, sprt=Sprt(0, 5)), "", b"")
    with open_folder(tmp_path, True) as folder:
        folder.begin(Beginning.of(tournament, "a"))
        with pytest.raises(Refusal, match=f"began with (no )?--{next(iter(change)).removesuffix('_ms')}"):
            folder.begin(Beginning.of(replace(tournament, plan=replace(tournament.plan, **change)), "a"))


def test_a_new_folder_has_a_format_that_older_releases_refuse(tmp_path):
    with open_folder(tmp_path, True):
        assert sql(tmp_path, "PRAGMA user_version")[0][0] > 2


def test_a_folder_that_is_newer_damaged_or_someone_elses_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(Refusal, match="would be overwritten"), open_folder(tmp_path, True, ["report.html"]):
        pass
    sql(tmp_path, "PRAGMA user_version = 4")
    with pytest.raises(Refusal, match="newer arbiter"), open_folder(tmp_path, True):
        pass
    (tmp_path / "tournament.db").write_text("not a database" * 20)
    with pytest.raises(OSError, match="cannot use"), open_folder(tmp_path, True):
        pass
    assert (tmp_path / "tournament.db").read_text() == "not a database" * 20
