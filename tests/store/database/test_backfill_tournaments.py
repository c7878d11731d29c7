"""The tournaments that 1.0 and 1.1 stored, on both databases. See released/tournaments/capture.py."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest.mock import patch

import pytest
from google.protobuf.json_format import MessageToDict

from arbiter.store import open_database
from arbiter.store.database import schema
from arbiter.store.database.sqlite.journal import Journal
from arbiter.store.tournaments import TournamentStore
from tests.released.tournaments.opening import RELEASES, less_the_winner, unpack_release
from tests.runtime.tournaments.steps import get, matches_of
from tests.servers import refused, serving
from tests.store.filling import run

SCHEMAS = {"1.0": 1, "1.1": 6}
KILLED_HALFWAY = """
import os, signal, sys
from arbiter.store import open_database
from arbiter.store.database import backfill_tournaments as backfill

fill = backfill._fill
backfill._fill = lambda sql, number: fill(sql, number) if number < 5 else os.kill(os.getpid(), signal.SIGKILL)
open_database(sys.argv[1])
"""


@pytest.fixture
def old_store(url, tmp_path):
    """Fills `url` with a release's rows about tournaments, after the given statements have changed them."""

    async def fill(release, *statements):
        shown = unpack_release(release, tmp_path / "kept")["store"]
        with (
            patch.object(schema, "migrations", return_value=schema.migrations()[: SCHEMAS[release]]),
            patch.object(Journal, "recover"),
            closing(open_database(url)) as database,
            closing(sqlite3.connect(tmp_path / "kept/arbiter.db")) as kept,
        ):
            for statement in statements:
                kept.execute(statement)
            tables = {
                name: kept.execute(f"SELECT * FROM {name}") for name in ("setups", "tournaments", "fixtures")
            }
            rows = [(name, row) for name, found in tables.items() for row in found]
            await database.write(
                lambda sql: [
                    sql.send(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", *row)
                    for name, row in rows
                ]
            )
        return {tournament["name"]: tournament for tournament in shown}

    return fill


@pytest.mark.parametrize("release", RELEASES)
async def test_an_ended_tournament_of_each_system_shows_what_it_showed_even_after_a_kill_halfway(
    release, old_store, url
):
    shown = await old_store(release)
    killed = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, url], capture_output=True, timeout=90)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    async with serving(url) as server:
        for name, before in shown.items():
            after = MessageToDict(await get(server, before["id"]))
            report, old = after.pop("report"), before.pop("report")
            assert after == before
            # Neither release showed this count.
            for row in report["standings"]:
                row.pop("unrated", None)
            winners, verdict = report.pop("winners", []), report.pop("verdict")
            assert bool(winners) == (name not in ("gauntlet", "cancelled"))
            # Release 1.0 stored a verdict in fewer words.
            assert less_the_winner(verdict, before["system"]) == old.pop("verdict") or release == "1.0"
            assert report == {key: value for key, value in old.items() if key != "verdict"}
            assert len(await matches_of(server, before["id"])) >= report["matches"]
        stored = await run(server.replica.database, "SELECT report, draws FROM tournaments")
        assert not [row for row in stored if "random-" in str(row) or row[1] == "[]"]


@pytest.mark.parametrize("release", RELEASES)
async def test_rounds_that_a_report_had_not_caught_up_with_are_written_down_too(release, old_store, url):
    only_one_round = "json_set(report, '$.rounds', json_array(json_extract(report, '$.rounds[0]')))"
    shown = await old_store(
        release, f"UPDATE tournaments SET report = {only_one_round} WHERE report LIKE '%names%'"
    )
    with closing(open_database(url)) as database:
        for name in "swiss", "long-swiss", "elimination":
            before = shown[name]
            names = [entrant["name"] for entrant in before["entrants"]]
            draws = json.loads((await TournamentStore(database).get(before["id"])).draws)
            kept = [[[names[entrant] for entrant in group] for group in draw] for draw in draws]
            played = [[bout["names"] for bout in each["bouts"]] for each in before["report"]["rounds"]]
            # Only the place of a bye in its round is not known.
            assert [sorted(draw, key=len) for draw in kept] == [sorted(draw, key=len) for draw in played]


async def test_a_damaged_tournament_is_set_aside_and_the_others_are_migrated(old_store, url):
    shown = await old_store("1.1", "UPDATE tournaments SET report = '[1' WHERE number = 1")
    async with serving(url) as server:
        with refused("TOURNAMENT_SET_ASIDE"):
            await get(server, shown["round-robin"]["id"])
        assert (await get(server, shown["swiss"]["id"])).report.winners
