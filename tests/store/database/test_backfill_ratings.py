"""The upgrade rates release 1.1's results again, on SQLite and on PostgreSQL."""

import gzip
import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from arbiter.store import open_database
from arbiter.store.database import backfill_ratings
from arbiter.store.leaderboards import TOP, Leaderboards
from arbiter.store.ratings import Pool, RatingStore
from arbiter.store.rows import RATING_PARTS
from tests.postgres import restore
from tests.store.database.test_backfill import RELEASED, open_as_released
from tests.store.filling import run
from tests.test_released import unpack

POOL = Pool("clash")
WRONG = 40.0, 2.0
KILLED_HALFWAY = """
import os, signal, sys
from arbiter.store import open_database
from arbiter.store.database import backfill, backfill_ratings

def rate_and_die(sql):
    backfill_ratings.rate_again(sql)
    assert sql.run("SELECT 1 FROM ratings WHERE player_id = 'a' AND mu < 30000000000")
    os.kill(os.getpid(), signal.SIGKILL)

backfill.BACKFILLS[9] = rate_and_die
open_database(sys.argv[1])
"""


@pytest.fixture
def old_url(url, tmp_path):
    """A store that 1.1 wrote."""
    if url.startswith("postgresql"):
        restore(gzip.decompress((RELEASED / "1.1-postgresql/arbiter.sql.gz").read_bytes()), url)
    else:
        unpack(RELEASED / "1.1", "arbiter.db", tmp_path)
    return url


async def add(url, tables, counted, due=(), aborted=()):
    """Matches that each table's first player won, and a wrong rating from that many for each of `counted`."""
    with open_as_released(url, 6) as database:
        for number, table in enumerate(tables):
            await run(
                database,
                "INSERT INTO matches (id, setup_digest, terms, secret, commitment, no_spectators, creator,"
                " start_limit_ms, tokens, created_ms, driver, state, result, ended_ms, game, feed_position,"
                " rated, rating_due)"
                " VALUES (?, (SELECT min(digest) FROM setups), ?, '', '', 0, '', 0, '[]', 0, '', '', ?, 1,"
                " 'clash', ?, 1, ?)",
                f"m{number}",
                json.dumps({"seats": [["", "", id, False] for id in table]}),
                '[null, [], "operator"]' if number in aborted else "[0, [], null]",
                *(1000 + number, int(number in due)),
            )
        for id, matches in counted.items():
            await run(database, "INSERT INTO players (id, name, guest, created_ms) VALUES (?, '', 0, 0)", id)
            row = (
                id,
                *(int(value * RATING_PARTS) for value in WRONG),
                matches,
                None if id == "r" else 34 * RATING_PARTS,
            )
            await run(database, "INSERT INTO ratings VALUES (?, 'clash', ?, ?, ?, ?)", *row)


async def upgraded(url):
    with closing(open_database(url)) as database:
        await RatingStore(database).count(10)
        page = await Leaderboards(database).below(POOL, TOP, 10)
        return {one.place.player_id: pytest.approx(one.rating, abs=0.001) for one in page.standings}


async def test_results_are_rated_again_in_order_and_a_kill_halfway_changes_nothing(old_url, monkeypatch):
    # "x" has been deleted and "r" revoked. The last match was not counted yet.
    tables = ["abcr", "ab", "xd", "ba", "cd"]
    await add(old_url, tables, {"a": 2, "b": 2, "c": 1, "d": 1, "r": 1}, due=[4], aborted=[1])
    killed = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, old_url], capture_output=True, timeout=90)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    with open_as_released(old_url, 6) as database:
        assert await run(database, "SELECT DISTINCT mu FROM ratings WHERE game = 'clash'") == [
            (40 * RATING_PARTS,)
        ]
    monkeypatch.setattr(backfill_ratings, "BATCH_ROWS", 2)
    assert list((await upgraded(old_url)).items()) == [
        ("b", (26.757, 7.887, 2)),
        ("c", (26.119, 7.875, 2)),
        ("a", (25.879, 7.887, 2)),
        ("d", (19.968, 7.816, 2)),
    ]


async def test_a_player_who_has_lost_results_to_retention_keeps_its_rating(old_url):
    await add(old_url, ["ab", "cd"], {"a": 7, "b": 1, "c": 1, "d": 1, "e": 3})
    assert await upgraded(old_url) == {
        "a": (*WRONG, 7),
        "e": (*WRONG, 3),
        "b": (23.723, 7.995, 1),
        "c": (27.635, 8.066, 1),
        "d": (22.365, 8.066, 1),
    }
