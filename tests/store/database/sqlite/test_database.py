import random
import sqlite3
import stat
from contextlib import closing

import pytest

from arbiter.store.database import StoreError
from arbiter.store.database.sqlite.database import SqliteDatabase
from arbiter.store.matches import MatchStore
from tests.store.filling import MINUTE, create, run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "arbiter.db"


async def test_every_file_is_private_even_if_it_was_not(path):
    path.touch()
    path.chmod(0o666)
    with closing(SqliteDatabase(path)) as database:
        await create(MatchStore(database), "m")
        modes = {file.suffix: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == dict.fromkeys([".db", ".db-wal", ".db-shm", ".lock"], 0o600)


async def test_every_commit_is_synced(path):
    with closing(SqliteDatabase(path)) as database:
        assert await run(database, "PRAGMA synchronous") == [(2,)]


def test_a_second_opener_is_refused_under_any_name_until_the_first_closes(path):
    alias = path.with_name("alias.db")
    alias.symlink_to(path)
    with closing(SqliteDatabase(path)):
        for name in path, alias:
            with pytest.raises(StoreError, match="another arbiter is using it"):
                SqliteDatabase(name)
    SqliteDatabase(alias).close()


async def test_the_next_opener_need_not_wait_for_the_last_ones_lease(path):
    with closing(SqliteDatabase(path)) as database:
        await MatchStore(database).renew_lease("a", MINUTE)
        await create(MatchStore(database), "m")
    with closing(SqliteDatabase(path)) as database:
        assert (await MatchStore(database).renew_lease("b", MINUTE)).adopted == ["m"]


def another_programs(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name TEXT)")


def cut_short(path):
    SqliteDatabase(path).close()
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (another_programs, "another program's database"),
        (lambda path: path.write_text("a shopping list\n" * 100), "not a database"),
        (cut_short, "malformed"),
    ],
)
def test_a_foreign_or_corrupt_file_is_refused_and_left_as_it_was(path, make, cause):
    make(path)
    path.chmod(0o644)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=f"{path.name}.*{cause}"):
        SqliteDatabase(path)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (before, 0o644)


def test_a_folder_or_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StoreError, match="it is a folder"):
        SqliteDatabase(tmp_path)
    with pytest.raises(StoreError, match=r"missing/arbiter\.db: No such file"):
        SqliteDatabase(tmp_path / "missing" / "arbiter.db")


def test_too_old_a_sqlite_is_named_as_the_cause(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.35"):
        SqliteDatabase(path)


async def test_nothing_deleted_stays_in_the_files_once_a_long_reader_has_gone(path):
    def fill(sql):
        # Rows that grow, in no order, move between pages and leave copies behind.
        sql.run("CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT, rest TEXT)")
        ids = random.Random(1).sample(range(3000), 3000)
        for id in ids:
            sql.run("INSERT INTO names VALUES (?, 'Quux', '')", id)
        for id in ids:
            sql.run("UPDATE names SET rest = ? WHERE id = ?", "x" * (id % 400), id)

    with closing(SqliteDatabase(path)) as database:
        await database.write(fill)
        with closing(sqlite3.connect(path)) as backup:
            backup.executescript("BEGIN; SELECT count(*) FROM names")
            await database.write(lambda sql: sql.run("UPDATE names SET name = 'Anon'"))
            assert not await database.drop_old_pages()
        assert await database.drop_old_pages()
        assert not any(b"Quux" in file.read_bytes() for file in path.parent.iterdir())
