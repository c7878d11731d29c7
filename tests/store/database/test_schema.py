from contextlib import closing

import pytest

from arbiter.core.refusal import Refusal
from arbiter.store import open_database
from arbiter.store.database import StoreError, schema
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


@pytest.mark.parametrize("text", ["", "arbiter.db", "sqlite:///", "mysql://ann:hunter2@127.0.0.1/db"])
def test_an_unknown_kind_of_store_is_refused_without_being_echoed(text):
    with pytest.raises(Refusal, match=r"^a store is sqlite:///FILE or postgresql://USER@HOST/DATABASE$"):
        open_database(text)
