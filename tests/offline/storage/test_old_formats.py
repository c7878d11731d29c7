"""The tournaments that releases 1.0 and 1.1 left in folders. See released/tournaments/capture.py."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from arbiter.offline.storage.folder import open_folder
from arbiter.reports.tournament.named import as_json, with_names
from arbiter.tournament.schedule import Schedule
from tests.offline.runs import arbiter, result_of
from tests.released.tournaments.capture import folder_options, write_bots
from tests.released.tournaments.opening import RELEASES, less_the_winner, unpack_release

KILLED_HALFWAY = """
import os, pathlib, signal, sys
from arbiter.offline.storage import old_formats
from arbiter.offline.storage.folder import open_folder

old_formats.compress = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
open_folder(pathlib.Path(sys.argv[1]), to_play=True).__enter__()
"""


def within(new, old):
    """Less the keys that have been added since."""
    if isinstance(old, dict):
        return {key: within(new[key], old[key]) for key in old}
    return [within(*pair) for pair in zip(new, old, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize("release", RELEASES)
def test_a_finished_tournament_of_each_system_shows_what_it_showed(release, tmp_path):
    for name, before in unpack_release(release, tmp_path)["folders"].items():
        with open_folder(tmp_path / name, to_play=True) as folder:
            schedule = Schedule(folder.beginning.plan, folder.draws)
            for results in folder.results():
                schedule.add(results)
            after = json.loads(as_json(with_names(folder.final_report, schedule.plan, "color-clash", "b")))
        assert schedule.finished and schedule.draws == folder.draws
        for example in (example for faults in before["faults"] for example in faults["examples"]):
            example["reproduce"] = None
        after["verdict"] = less_the_winner(after["verdict"], after["system"])
        assert within(after, before) == before and before["faults"]


def test_a_kill_halfway_leaves_the_old_folder_and_the_same_command_then_gives_its_standings(tmp_path):
    before, folder = unpack_release("1.0", tmp_path)["folders"]["long-swiss"], tmp_path / "long-swiss"
    killed = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, folder], capture_output=True, timeout=90)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    with closing(sqlite3.connect(folder / "tournament.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    write_bots(tmp_path)
    after = result_of(*folder_options("long-swiss"), cwd=tmp_path)
    assert (within(after, before)["standings"], after["rounds"]) == (before["standings"], before["rounds"])


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", ["long-swiss", "elimination"])
def test_a_half_played_tournament_keeps_the_rounds_that_it_began(release, name, tmp_path):
    before = unpack_release(release, tmp_path)["folders"][name]
    with closing(sqlite3.connect(tmp_path / name / "tournament.db")) as database, database:
        database.execute("DELETE FROM jobs WHERE table_number > 3")
    with open_folder(tmp_path / name, to_play=True) as folder:
        names = folder.beginning.plan.names
        kept = [[[names[entrant] for entrant in group] for group in draw] for draw in folder.draws]
        assert kept == [[bout["names"] for bout in bouts] for bouts in before["rounds"][:2]]
        assert folder.final_report is None


def test_a_half_played_folder_with_duplicates_for_python_bots_names_the_flag_that_finishes_it(tmp_path):
    before = unpack_release("1.1", tmp_path)["folders"]["elimination"]
    with closing(sqlite3.connect(tmp_path / "elimination/tournament.db")) as database, database:
        database.execute("DELETE FROM jobs WHERE table_number > 3")
    write_bots(tmp_path)
    refused = arbiter("tournament", *folder_options("elimination"), cwd=tmp_path)
    assert refused.returncode == 1 and "which now need --duplicate" in refused.stderr
    assert (
        result_of(*folder_options("elimination"), "--duplicate", cwd=tmp_path)["rounds"] == before["rounds"]
    )
