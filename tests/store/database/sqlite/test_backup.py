import asyncio
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from arbiter.store.database import StoreError
from arbiter.store.database.sqlite.backup import back_up
from arbiter.store.database.sqlite.database import SqliteDatabase
from tests.programs import under_limit
from tests.servers import eventually


def arbiter(*arguments, prefix=(), **options):
    command = [*prefix, sys.executable, "-m", "arbiter", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.fixture
def path(tmp_path):
    SqliteDatabase(tmp_path / "arbiter.db").close()
    return tmp_path / "arbiter.db"


async def test_a_backup_made_during_play_is_a_private_store_that_plays_on(start_server, store_url, tmp_path):
    server, backup, revisions = await start_server(), tmp_path / "it's a backup?.db", []
    match_id, tokens = await server.create(colorClash={"handsToWin": 5})

    async def play():
        while True:
            revisions.append((await server.move(match_id, tokens)).view.revision)
            await asyncio.sleep(0.03)

    playing = asyncio.create_task(play())
    await eventually(lambda: revisions)
    before = revisions[-1]
    done = await asyncio.to_thread(arbiter, "store", "backup", backup, "--store", store_url, umask=0)
    assert playing.cancel() and revisions[-1] > before
    assert (done.returncode, done.stdout) == (0, f"Backed up 1 match to {backup}\n")
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600 and not list(tmp_path.glob(".*"))
    restored = await start_server(f"sqlite:///{backup}")
    assert (await restored.view(match_id)).revision >= before
    assert await restored.GetPublicKey() == await server.GetPublicKey()
    await restored.move(match_id, tokens)


def test_a_transaction_under_way_is_left_out_and_not_held_up(path, tmp_path):
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("INSERT INTO setups (digest, body) VALUES ('committed', '')")
        writer.commit()
        writer.execute("INSERT INTO setups (digest, body) VALUES ('open', '')")
        back_up(path, tmp_path / "backup")
        writer.commit()
    with closing(sqlite3.connect(tmp_path / "backup")) as backup:
        assert backup.execute("SELECT digest FROM setups").fetchall() == [("committed",)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("taken", "never overwrites"),
        ("arbiter.db", "never overwrites"),
        ("dangling", "never overwrites"),
        ("arbiter.db-journal", "keeps the name"),
        ("old", "old-wal is left from another store"),
        ("missing/backup", "No such file"),
    ],
)
def test_a_bad_destination_is_refused_and_nothing_changes(path, tmp_path, name, cause):
    for taken in "taken", "old-wal":
        (tmp_path / taken).write_text("precious")
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")
    before = {file: file.read_bytes() for file in tmp_path.iterdir() if file.exists()}
    with pytest.raises(StoreError, match=cause):
        back_up(path, tmp_path / name)
    assert {file: file.read_bytes() for file in before} == before
    assert tmp_path / name in before or not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "there is no store"), (b"", "not an arbiter's store"), (b"words " * 100, "not a database")],
)
def test_what_is_not_a_store_is_not_backed_up(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "source").write_bytes(content)
    with pytest.raises(StoreError, match=cause):
        back_up(tmp_path / "source", tmp_path / "backup")
    assert len(list(tmp_path.iterdir())) == (content is not None)


def test_a_full_disk_leaves_no_partial_backup(path, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    done = arbiter(
        *("store", "backup", folder / "backup", "--store", f"sqlite:///{path}"),
        prefix=under_limit("FSIZE", 40_000),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: cannot back up")
    assert list(folder.iterdir()) == []


def test_postgresql_is_left_to_pg_dump(tmp_path):
    done = arbiter("store", "backup", tmp_path / "backup", "--store", "postgresql://ann:hunter2@127.0.0.1/db")
    assert done.returncode == 1 and "pg_dump" in done.stderr and "hunter2" not in done.stderr
