"""Damages folders and ladders at random, and migrates those of the releases."""

import json
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import Refusal
from arbiter.offline import runner
from arbiter.offline.job import JobContext
from arbiter.offline.ladder.state import open_state
from arbiter.offline.runner import Pool, Runner
from arbiter.offline.storage import old_formats
from arbiter.offline.storage.folder import open_folder
from arbiter.offline.storage.job_store import open_jobs
from arbiter.offline.storage.resuming import Beginning
from arbiter.tournament.plan import Entrant, Kind, Plan
from tests.offline.ladder.test_ladder import SETUP, run
from tests.test_released import unpack

RELEASED = Path(__file__).parents[2] / "released"
PLAN = Plan(tuple(Entrant(name, Kind.HOUSE, "random") for name in "ab"), 8, duplicate=False)
FIELD = {"ann": "first", "bo": "first"}


def play(out):
    """Returns how many matches were missing."""
    tournament, played = JobContext(PLAN, SETUP.text, seed_from_text("a")), []
    with open_folder(out, to_play=True) as folder, ThreadPoolExecutor(1) as executor:
        folder.begin(Beginning.of(tournament, "a"))
        resumed = Runner(tournament)
        for results in folder.results():
            resumed.count(results)

        def counted(done):
            played.extend(done.results.winners)
            folder.append(done, resumed.schedule.draws)

        resumed.run(Pool(executor, 1, False), counted, keep_inputs=True)
    return len(played)


def digests(out):
    with open_folder(out, to_play=False) as folder:
        return {record.header.match_id: record.digest for record in folder.records()}


def sql(file, statement, *values):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()


def flip(file, table, chance, column=None):
    """Flips one bit of one stored value, and returns its row's id."""
    column = column or chance.choice(sql(file, f"SELECT name FROM pragma_table_info('{table}')"))[0]
    row, value = chance.choice(sql(file, f"SELECT rowid, {column} FROM {table}"))
    if isinstance(value, int):
        flipped, kind = value ^ 1 << chance.randrange(32), "INTEGER"
    else:
        flipped, kind = (
            (bytearray(value.encode()), "TEXT") if isinstance(value, str) else (bytearray(value), "BLOB")
        )
        flipped[chance.randrange(len(flipped))] ^= 1 << chance.randrange(8)
    sql(file, f"UPDATE {table} SET {column} = CAST(? AS {kind}) WHERE rowid = ?", flipped, row)
    return row


@pytest.fixture
def cup(tmp_path, monkeypatch):
    """A folder with five jobs, of which the first and last have one match."""
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_MAX_JOB_MATCHES", 2)
        assert play(tmp_path / "cup") == 8
    return tmp_path / "cup"


def test_a_flipped_bit_in_a_job_sets_its_matches_aside_and_only_they_are_played_again(cup, tmp_path, caplog):
    whole, chance = digests(cup), random.Random(1)
    sizes = dict(sql(cup / "tournament.db", "SELECT rowid, end_match - first_match FROM jobs"))
    for trial in range(30):
        out = shutil.copytree(cup, tmp_path / str(trial))
        size = sizes[flip(out / "tournament.db", "jobs", chance)]
        caplog.clear()
        left = digests(out)
        assert left.items() < whole.items() and "is damaged" in caplog.text
        assert play(out) == size
        caplog.clear()
        assert (digests(out), caplog.text) == (whole, "")


def test_damaged_inputs_are_named_and_cost_no_other_match_its_record(cup, caplog):
    sql(cup / "tournament.db", "UPDATE jobs SET inputs = substr(inputs, 2) WHERE first_match = 1")
    assert list(digests(cup)) == ["t1m1", "t1m4", "t1m5", "t1m6", "t1m7", "t1m8"]
    assert "t1m2 to t1m3" in caplog.text
    with open_folder(cup, to_play=False) as folder, pytest.raises(Refusal, match="t1m3 has no record"):
        next(folder.records("t1m3"))


def test_a_last_job_that_vanishes_is_noticed(cup, caplog):
    sql(cup / "tournament.db", "DELETE FROM jobs WHERE end_match = 8")
    assert play(cup) == 1 and "is damaged" in caplog.text


def test_a_flipped_bit_in_a_fact_is_mended_from_its_copy_and_one_in_both_is_refused(cup, caplog):
    whole, chance = digests(cup), random.Random(2)
    for _ in range(15):
        flip(cup / "tournament.db", "facts", chance)
        assert (digests(cup), play(cup)) == (whole, 0)
    assert caplog.text.count("is mended") == 15
    sql(cup / "tournament.db", "UPDATE facts SET json = replace(json, '\"a\"', '\"c\"')")
    with pytest.raises(Refusal, match=r"tournament\.db is damaged"):
        play(cup)


def test_a_ladder_names_its_damaged_matches_and_plays_them_again(tmp_path, caplog):
    def played():
        with open_state(tmp_path, SETUP.text, "strategist") as state:
            result = run(state, FIELD, 2)
        assert result["matches"] == 6
        return result["played"]

    assert played() == 6
    sql(
        tmp_path / "ladder.db", "UPDATE jobs SET terms = replace(terms, '1000', '1001') WHERE pairing = '2 1'"
    )
    assert (played(), played()) == (2, 0)
    assert caplog.text.count("matches 2 to 2 of 'bo' against 'ann'") == 1


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE terms SET setup = '[]'",
        "UPDATE versions SET standing = '[1]'",
        "UPDATE versions SET standing = '{\"matches\": 1}'",
        "DROP TABLE versions",
        "DELETE FROM terms",
    ],
)
def test_a_ladders_state_of_the_wrong_shape_gets_one_line_that_names_the_file(tmp_path, change):
    unpack(RELEASED / "1.1", "ladder.db", tmp_path)
    [(setup, anchor)] = sql(tmp_path / "ladder.db", "SELECT * FROM terms")
    sql(tmp_path / "ladder.db", change)
    with (
        pytest.raises((Refusal, OSError), match=r"^[^\n]*ladder\.db[^\n]*$"),
        open_state(tmp_path, setup, anchor),
    ):
        pass


@pytest.mark.parametrize("name", ["1.0/tournament.db", "1.1/tournament.db", "1.1/ladder.db"])
def test_a_migration_that_stops_halfway_changes_nothing_and_the_next_keeps_every_job(
    name, tmp_path, monkeypatch
):
    unpack((RELEASED / name).parent, Path(name).name, tmp_path)
    file = tmp_path / Path(name).name
    old = sql(file, "SELECT json_remove(results, '$.upheld'), inputs FROM jobs")
    real, seen = old_formats.unpack_inputs, []

    def killed_at_the_last_job(inputs):
        seen.append(inputs)
        if len(seen) == len(old):
            # All that a kill would leave.
            shutil.copytree(tmp_path, tmp_path / "killed", ignore=shutil.ignore_patterns("killed", "*-shm"))
        return real(inputs)

    monkeypatch.setattr(old_formats, "unpack_inputs", killed_at_the_last_job)
    for each in file, tmp_path / "killed" / file.name:
        assert sql(each, "PRAGMA user_version")[0][0] < 3
        with open_jobs(each, to_play=False) as store:
            assert not store.damaged and sum(map(len, store.jobs.values())) == len(old)
        assert sql(each, "SELECT json_remove(results, '$.upheld'), inputs FROM jobs") == old


def test_the_migration_vouches_for_no_job_that_is_damaged_already(tmp_path):
    unpack(RELEASED / "1.1", "tournament.db", tmp_path)
    row = flip(tmp_path / "tournament.db", "jobs", random.Random(3), "inputs")
    [(results,)] = sql(tmp_path / "tournament.db", "SELECT results FROM jobs WHERE rowid = ?", row)
    with open_jobs(tmp_path / "tournament.db", to_play=False) as store:
        assert [job.first_match for job in store.damaged.values()] == [json.loads(results)["first"]]
