"""The whole upgrade of each release's store, on both databases, with kills on the way."""

import gzip
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from arbiter.core.signing import PublicKey
from arbiter.store import sqlite_path
from arbiter.wire.signature import check_signature
from tests.postgres import query, restore
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import serving
from tests.store.database.test_backfill import RELEASED
from tests.store.test_damage import change, lose_last_input, survey_of
from tests.test_released import unpack

# It dies with half of the inputs' rows moved, or else with every migration done but not committed.
KILLED = """
import itertools, os, signal, sys
from arbiter.store import open_database
from arbiter.store.database import backfill_checksums, schema

url, rows = sys.argv[1], int(sys.argv[2])
calls, checksum, last = itertools.count(1), backfill_checksums.input_checksum, len(schema.migrations())
fill = schema.BACKFILLS.get(last, lambda sql: None)
die = lambda: os.kill(os.getpid(), signal.SIGKILL)
backfill_checksums.BATCH_ROWS = 2
backfill_checksums.input_checksum = lambda *row: die() if next(calls) == rows else checksum(*row)
schema.BACKFILLS[last] = lambda sql: (fill(sql), die())
open_database(url)
"""


def contents(url):
    if path := sqlite_path(url):
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {table: sorted(query(url, f"SELECT {table}::text FROM {table}")) for (table,) in tables}


@pytest.mark.parametrize("release", ["1.0", "1.1"])
async def test_a_killed_upgrade_changes_nothing_and_a_whole_one_checks_and_signs_every_match(
    url, release, tmp_path
):
    folder = RELEASED / (release if sqlite_path(url) else f"{release}-postgresql")
    if sqlite_path(url):
        unpack(folder, "arbiter.db", tmp_path)
    else:
        restore(gzip.decompress((folder / "arbiter.sql.gz").read_bytes()), url)
    before = contents(url)
    [(rows,)], ids = change(url, "SELECT count(*) FROM inputs"), change(url, "SELECT id FROM matches")
    for fatal_row in rows // 2, 0:
        command = [sys.executable, "-c", KILLED, url, str(fatal_row)]
        killed = subprocess.run(command, capture_output=True, timeout=90)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert contents(url) == before

    damaged, whole = await survey_of(url)
    assert not damaged and set(whole) == {id for (id,) in ids}
    live = json.loads((folder / "kept.json").read_text())["live"]["id"]
    [(number,)] = change(url, "SELECT number FROM matches WHERE id = ?", live)
    if sqlite_path(url) and release == "1.0":
        last = len(whole[live]) - 1
        change(url, "DELETE FROM inputs WHERE match_number = ? AND position = ?", number, last)
    else:
        lose_last_input(url, number)
    assert (await survey_of(url))[0] == {live}

    async with serving(url, operator_keys={KEY: ""}) as server:
        key = PublicKey((await server.GetPublicKey()).public_key)
        for name in "clash", "color-clash", "timeouts", "aborted":
            saved = json.loads((folder / f"{name}.record.json").read_text())
            saved = saved.get("record", saved)
            record = (await server.GetRecord(KEY, matchId=saved["matchId"])).record
            check_signature(record, key)
            assert (record.digest, record.commitment) == (saved["digest"], saved["commitment"])
