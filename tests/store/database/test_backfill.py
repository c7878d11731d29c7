"""What release 1.0 stored gains results and history, on SQLite and on PostgreSQL."""

import gzip
import json
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from structlog.testing import capture_logs

from arbiter.store import open_database
from arbiter.store.database import StoreError, backfill, schema
from arbiter.store.database.sqlite.journal import Journal
from arbiter.store.matches import MatchStore
from arbiter.v1.match_pb2 import MatchOrigin
from tests.load import results_of
from tests.postgres import restore
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import serving
from tests.store.filling import run
from tests.test_released import unpack

RELEASED = Path(__file__).parents[2] / "released"


def open_as_released(url, schema_version=1):
    with (
        patch.object(schema, "migrations", return_value=schema.migrations()[:schema_version]),
        patch.object(Journal, "recover"),
    ):
        return closing(open_database(url))


def folder_of(url):
    return RELEASED / ("1.0-postgresql" if url.startswith("postgresql") else "1.0")


@pytest.fixture
def old_url(url, tmp_path):
    """A store that 1.0 wrote."""
    if url.startswith("postgresql"):
        restore(gzip.decompress((folder_of(url) / "arbiter.sql.gz").read_bytes()), url)
    else:
        unpack(folder_of(url), "arbiter.db", tmp_path)
    return url


async def ended_in_order(url):
    with open_as_released(url) as database:
        rows = await run(database, "SELECT id FROM matches WHERE ended_ms IS NOT NULL ORDER BY ended_ms")
    return [id for (id,) in rows]


async def test_old_matches_are_in_the_feed_and_in_history_with_their_ends_origins_and_catalogs(old_url):
    ended = await ended_in_order(old_url)
    async with serving(old_url, operator_keys={KEY: ""}) as server:
        feed = server.WatchResults(KEY)
        results = (await feed.read()).matches
        assert [match.id for match in results] == ended and len(ended) == 8
        for match in results:
            assert match == (await server.GetMatch(KEY, matchId=match.id)).match
            assert match.end_time.ToMilliseconds() >= match.create_time.ToMilliseconds() > 0
        live = json.loads((folder_of(old_url) / "kept.json").read_text())["live"]["id"]
        await server.AbortMatch(KEY, matchId=live)
        assert [match.id for match in (await feed.read()).matches] == [live]

        oldest = list((await server.ListMatches(KEY)).matches)[::-1][:8]
        origins = [MatchOrigin.Name(match.origin).removeprefix("MATCH_ORIGIN_") for match in oldest]
        assert origins == ["LOBBY", *["OPERATOR"] * 5, "LOBBY", "TOURNAMENT"]
        # The second seat of the oldest was claimed by invitation.
        for seat in oldest[0].seats:
            assert (await server.ListMatches(KEY, playerId=seat.player_id)).matches[-1] == oldest[0]
        clash = (await server.ListMatches(KEY, game="clash")).matches
        assert [match.id for match in clash] == [oldest[5].id, oldest[2].id]
        assert len(clash[0].catalog_digest) == 64 and not oldest[0].catalog_digest
        assert await run(server.replica.database, "SELECT digest FROM catalogs") == [
            (clash[0].catalog_digest,)
        ]


async def test_the_migration_shows_its_progress(old_url, monkeypatch):
    ended = await ended_in_order(old_url)
    monkeypatch.setattr(backfill, "BATCH_ROWS", 3)
    monkeypatch.setattr(backfill, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(backfill, "log", backfill.structlog.get_logger())
    with capture_logs() as logs, closing(open_database(old_url)) as database:
        assert [match.id for match in (await MatchStore(database).results(None, 99)).matches] == ended
    assert [(line["matches_done"], line["matches"]) for line in logs] == [
        (n, 12) for n in (0, 3, 6, 8, 11, 12)
    ]


async def test_damaged_rows_stop_neither_the_migration_nor_the_feed(old_url):
    ended = await ended_in_order(old_url)
    with open_as_released(old_url) as database:
        await run(database, "UPDATE matches SET terms = '{' WHERE id = ?", ended[0])
        await run(database, "UPDATE setups SET body = '[]' WHERE length(body) > 1000")
    async with serving(old_url) as server:
        assert await results_of(server, len(ended)) == ended


async def test_a_replica_of_the_old_release_that_is_left_running_can_neither_create_nor_end_a_match(old_url):
    with closing(open_database(old_url)) as database:
        for column in "setup", "summarized":
            with pytest.raises(StoreError, match=column):
                await run(database, f"UPDATE matches SET {column} = {column}")
