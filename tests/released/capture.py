"""`python -m tests.released.capture NAME` keeps what this version promises and stores.

It writes the folders NAME and NAME-postgresql beside this file, which must never be edited afterwards.
"""

import asyncio
import gzip
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from arbiter.runtime.policy import Policy
from tests.offline.runs import HOUSE, arbiter, running, wait_for, write_bot
from tests.postgres import Cluster, postgres_program
from tests.released.filling import fill_backend, fill_store
from tests.released.surface import documented, surface
from tests.servers import OPERATOR_KEY, serving

TOURNAMENT = [*HOUSE, "--matches", "3000", "--workers", "1", "--seed", "released"]
LADDER_BOTS = {"ann": "", "bo": "return view.legal_moves[-1]", "illegal": "return None", "broken": "return ("}


def pack(database, folder):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (folder / f"{database.name}.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))


async def capture_store(url, folder):
    """Returns the surface, which needs a server too."""
    async with serving(
        url, operator_keys={OPERATOR_KEY: ""}, guests=True, policy=Policy(public=True)
    ) as server:
        kept = await fill_store(server, folder) | await fill_backend(server, folder)
        (folder / "kept.json").write_text(json.dumps(kept, indent=2) + "\n")
        return documented(surface(server))


def capture_sqlite(scratch, folder):
    names = asyncio.run(capture_store(f"sqlite:///{scratch}/arbiter.db", folder))
    (folder / "surface.txt").write_text("\n".join(sorted(names)) + "\n")
    pack(scratch / "arbiter.db", folder)


def capture_postgresql(folder):
    folder.mkdir()
    with Cluster() as cluster:
        asyncio.run(capture_store(url := cluster.create_database(), folder))
        dump = subprocess.check_output([postgres_program("pg_dump"), "--no-owner", "--no-privileges", url])
    (folder / "arbiter.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


def run_ladder(home, **acts):
    """Gives the ladder's JSON after a run with those bots."""
    (home / "bots").mkdir(exist_ok=True)
    for name, act in acts.items():
        write_bot(home / f"bots/{name}.py", act)
    options = "--out site --state state --matches 4 --workers 1 --decision-time 60 --no-sandbox --format json"
    run = arbiter("ladder", "bots", *options.split(), cwd=home)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def capture_ladder(scratch, folder):
    run_ladder(scratch, **LADDER_BOTS | {"bo": "pass"})
    (folder / "ladder.json").write_text(json.dumps(run_ladder(scratch, **LADDER_BOTS), indent=2) + "\n")
    pack(scratch / "state/ladder.db", folder)


def capture_tournament(scratch, folder):
    def stored():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{scratch}/cup/tournament.db?mode=ro", uri=True)) as database,
        ):
            return database.execute("SELECT max(first_match) FROM jobs").fetchone()[0] or 0
        return 0

    with running(*TOURNAMENT, "--out", scratch / "cup") as run:
        wait_for(lambda: stored() > 600)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    (folder / "t1m2.record.json").write_text(
        arbiter("tournament", "--out", scratch / "cup", "--record", "t1m2").stdout
    )
    pack(scratch / "cup/tournament.db", folder)


if __name__ == "__main__":
    release = Path(__file__).parent / sys.argv[1]
    release.mkdir()
    buf = shutil.which("buf", path=Path(sys.executable).parent)
    subprocess.run(
        [buf, "build", "--exclude-source-info", "--output", release / "contract.binpb"], check=True
    )
    with tempfile.TemporaryDirectory() as temporary:
        for capture in capture_sqlite, capture_tournament, capture_ladder:
            capture(Path(temporary), release)
    capture_postgresql(release.with_name(f"{release.name}-postgresql"))
