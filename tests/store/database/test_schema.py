import asyncio
from contextlib import closing

import psycopg
import pytest

from arbiter.core.refusal import Refusal
from arbiter.store import open_database
from arbiter.store.database import StoreError, StoreOutdated, schema
from tests.postgres import query
from tests.servers import eventually
from tests.store.filling import run

TODAY = schema.migrations()
LATER = ["CREATE TABLE later (number {serial}, word TEXT);", "INSERT INTO later (word) VALUES ('once');"]


def open_with(url, scripts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schema, "migrations", lambda: TODAY + scripts)
        return closing(open_database(url))


async def test_migrations_run_in_order_and_once_and_keep_what_is_stored(url):
    with open_with(url, []) as database:
        await run(database, "INSERT INTO catalogs VALUES ('digest', 'body')")
    for _ in range(2):
        with open_with(url, LATER) as database:
            assert await run(database, "SELECT * FROM later CROSS JOIN catalogs") == [
                (1, "once", "digest", "body")
            ]


async def test_a_failed_migration_undoes_the_whole_upgrade(url):
    open_database(url).close()
    with pytest.raises(StoreError, match=r"cannot open the store.*nowhere"):
        open_with(url, [*LATER, "DELETE FROM nowhere;"])
    with open_with(url, []) as database:
        assert await run(database, "SELECT max(version) FROM schema_versions") == [(len(TODAY),)]
        with pytest.raises(StoreError, match="later"):
            await run(database, "SELECT * FROM later")


def test_a_newer_schema_is_refused(url):
    with open_with(url, LATER):
        pass
    with pytest.raises(StoreError, match=f"has schema {len(TODAY) + 2}.*upgrade"):
        open_database(url)


async def test_once_another_has_migrated_the_store_no_table_takes_an_older_arbiters_write(postgres_url):
    with open_with(postgres_url, []) as older, open_with(postgres_url, LATER) as newer:
        tables = query(postgres_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        for table in {name for (name,) in tables} - {"schema_versions"}:
            with pytest.raises(StoreOutdated, match=f"schema {len(TODAY) + 2}: upgrade"):
                await run(older, f"DELETE FROM {table}")
        assert await run(newer, "DELETE FROM later RETURNING word") == [("once",)]


async def test_a_migration_waits_for_a_write_under_way_though_the_two_deadlock(postgres_url):
    open_database(postgres_url).close()
    with psycopg.connect(postgres_url) as writer:
        # So that the migration is the one to find the deadlock.
        writer.execute("SET deadlock_timeout = '60s'")
        writer.execute("INSERT INTO setups VALUES ('digest', 'body')")
        script = "CREATE TABLE copied AS SELECT body FROM catalogs;"
        migrating = asyncio.create_task(asyncio.to_thread(open_with, postgres_url, [script]))
        await eventually(lambda: query(postgres_url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        writer.execute("INSERT INTO catalogs VALUES ('digest', 'late')")
    with await migrating:
        assert query(postgres_url, "SELECT * FROM copied") == [("late",)]


def test_a_replica_from_before_the_check_is_shut_out_too_and_a_person_is_not(postgres_url):
    open_database(postgres_url).close()
    with psycopg.connect(postgres_url) as session:
        session.execute("DELETE FROM leases")
        session.execute("SET idle_in_transaction_session_timeout = '1500ms'; SET enable_mergejoin = off")
        with pytest.raises(psycopg.Error, match="upgrade this arbiter"):
            session.execute("DELETE FROM leases")


def test_a_running_server_stops_when_another_migrates_its_store_and_says_why(start_process, postgres_url):
    server = start_process(store=postgres_url)
    with open_with(postgres_url, LATER):
        assert server.process.wait(30) == 1
    assert any("a newer release has migrated the store" in line.get("cause", "") for line in server.log())


@pytest.mark.parametrize("text", ["", "arbiter.db", "sqlite:///", "mysql://ann:hunter2@127.0.0.1/db"])
def test_an_unknown_kind_of_store_is_refused_without_being_echoed(text):
    with pytest.raises(Refusal, match=r"^a store is sqlite:///FILE or postgresql://USER@HOST/DATABASE$"):
        open_database(text)
