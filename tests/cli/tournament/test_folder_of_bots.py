import csv
import json
import os
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from arbiter.offline.storage.folder import open_folder
from tests.client import commands
from tests.offline.runs import arbiter, result_of, row_of, write_bot
from tests.test_docs import shell

SHORT = "--matches", 2, "--workers", 1


def test_a_folders_bots_join_the_others_and_a_fault_in_a_subfolder_can_be_played_again(tmp_path):
    (tmp_path / "class/bo").mkdir(parents=True)
    (tmp_path / "class/.git").mkdir()
    write_bot(tmp_path / "class/.git/bot.py")
    write_bot(tmp_path / "class/random.py")
    write_bot(tmp_path / "class/bo/bot.py", "raise KeyError(open('beside').read())")
    (tmp_path / "class/bo/beside").write_text("its own file")
    result = result_of("class", "--bot", "random", *SHORT, cwd=tmp_path)
    kinds = {row["name"]: row["kind"] for row in result["standings"]}
    assert kinds == {"random": "house", "random#2": "python", "bo": "python"}
    assert row_of(result, "bo")["forfeits"] == 4
    again = shlex.split(result["faults"][0]["examples"][0]["reproduce"])[1:]
    assert "--sandbox" in again and "KeyError: 'its own file'" in arbiter(*again, cwd=tmp_path).stdout


def test_an_entry_of_several_files_with_no_bot_py_is_played_again_as_one_bot(tmp_path):
    (tmp_path / "class/ann lee").mkdir(parents=True)
    write_bot(tmp_path / "class/ann lee/agent.py", "raise KeyError('again')")
    (tmp_path / "class/ann lee/weights.npy").touch()
    result = result_of("class", "--bot", "random", *SHORT, cwd=tmp_path)
    again = shlex.split(result["faults"][0]["examples"][0]["reproduce"])[1:]
    assert "KeyError: 'again'" in arbiter(*again, cwd=tmp_path).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_an_entry_whose_file_name_is_not_utf_8_plays_resumes_and_can_be_played_again(tmp_path):
    (tmp_path / "class").mkdir()
    write_bot(tmp_path / "class" / os.fsdecode(b"j\xf6rg's.py"), "raise KeyError('again')")
    command = "class", "--bot", "random", *SHORT, "--out", "cup"
    result = result_of(*command, cwd=tmp_path)
    assert result_of(*command, cwd=tmp_path) == result
    assert "KeyError: 'again'" in shell(result["faults"][0]["examples"][0]["reproduce"], tmp_path)


def test_a_finished_folders_damaged_match_is_not_played_again_outside_the_sandbox_unasked(tmp_path):
    (tmp_path / "class").mkdir()
    write_bot(tmp_path / "class/ann.py")
    command = "class", "--bot", "random", *SHORT, "--out", "cup"
    result_of(*command, "--no-sandbox", cwd=tmp_path)
    with closing(sqlite3.connect(tmp_path / "cup/tournament.db")) as database, database:
        database.execute("UPDATE jobs SET checksum = checksum + 1")
    result_of(*command, cwd=tmp_path)
    with open_folder(tmp_path / "cup", to_play=False) as folder:
        assert folder.beginning.sandboxed


def test_a_bot_is_not_shown_to_be_better_than_one_that_never_played(tmp_path):
    write_bot(tmp_path / "old.py", top="raise ImportError")
    bots = "--bot", "random", "--bot", "old.py"
    assert arbiter("tournament", *bots, "--matches", 50, "--require-better", cwd=tmp_path).returncode == 3


@pytest.mark.parametrize(
    ("words", "forfeits"),
    [("class", 0), ("--bot class --bot random", 0), ("cup.toml", 0), ("class --no-sandbox", 2)],
)
def test_a_folders_bot_cannot_see_the_organizers_files_however_the_folder_is_given(words, forfeits, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "cup.toml").write_text('bots = ["class", "random"]')
    write_bot(tmp_path / "class/nosy.py", f"assert not os.path.exists({str(tmp_path / 'cup.toml')!r})")
    rival = ["--bot", "random"] if words.startswith("class") else []
    assert row_of(result_of(*words.split(), *rival, *SHORT, cwd=tmp_path), "nosy")["forfeits"] == forfeits


def test_an_option_that_the_sandbox_cannot_allow_names_the_way_out(tmp_path):
    write_bot(tmp_path / "ann.py")
    ran = commands.run("tournament", tmp_path, "--bot", "random", "--duplicate")
    assert ran.exit_code == 2 and "--no-sandbox" in ran.stderr


@pytest.mark.parametrize("confined", ["--sandbox", "--no-sandbox"])
def test_an_entry_that_cannot_play_is_listed_with_no_place_and_a_change_to_one_is_named(confined, tmp_path):
    (tmp_path / "class/cy").mkdir(parents=True)
    write_bot(tmp_path / "class/cy/bot.py")
    shutil.make_archive(tmp_path / "class/cy", "zip", tmp_path / "class/cy")
    shutil.rmtree(tmp_path / "class/cy")
    write_bot(tmp_path / "class/fine.py")
    write_bot(tmp_path / "class/needy.py", top="import no_such_module")
    (tmp_path / "class/helper.py").touch()
    (tmp_path / "class/fay.js").touch()
    command = "tournament", "class", confined, *SHORT, "--system", "elimination", "--out", "cup"
    run = arbiter(*command, "--format", "json", cwd=tmp_path)
    assert "needy cannot load: ModuleNotFoundError" in run.stderr
    result = json.loads(run.stdout)
    assert sorted(result["rounds"][0][0]["names"]) == ["cy", "fine"]
    assert [entry["name"] for entry in result["broken"]] == ["fay", "helper", "needy"]
    rows = list(csv.DictReader(arbiter(*command, "--format", "csv", cwd=tmp_path).stdout.splitlines()))
    assert [(row["name"], row["rank"], row["rating"]) for row in rows[2:]] == [
        (entry["name"], "", "") for entry in result["broken"]
    ]
    (tmp_path / "class/cy").mkdir()
    write_bot(tmp_path / "class/cy/bot.py", top="CHANGED = 1")
    shutil.make_archive(tmp_path / "class/cy", "zip", tmp_path / "class/cy")
    shutil.rmtree(tmp_path / "class/cy")
    assert "the files of cy have changed" in arbiter(*command, cwd=tmp_path).stderr


def test_every_bot_that_cannot_load_is_named_at_once_and_only_a_missing_bot_stops_the_run(tmp_path):
    write_bot(tmp_path / "needy.py", top="import no_such_module")
    (tmp_path / "typo.py").write_text("class Bot")
    run = arbiter("tournament", ".", "--bot", "gone.py", "--no-sandbox", cwd=tmp_path)
    named = [line.partition(" cannot load: ")[0] for line in run.stderr.removeprefix("Error: ").splitlines()]
    assert (run.returncode, run.stdout, named) == (1, "", ["gone.py", "needy", "typo"])


def test_a_folder_with_no_bot_is_refused(tmp_path):
    run = arbiter("tournament", tmp_path)
    assert run.returncode == 1 and "holds no bot" in run.stderr
