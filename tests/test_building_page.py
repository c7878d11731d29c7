"""Runs the backend of docs/building.md, and kills both it and its server."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

from arbiter_client import BlockingClient
from tests.servers import OPERATOR_KEY, eventually, free_port
from tests.test_docs import blocks, shell

[PROGRAM], [_, SCRIPT] = blocks("docs/building.md", "python"), blocks("docs/building.md", "sh")
SAVING_THE_CURSOR = 'db.execute("UPDATE feed'


@contextmanager
def granting(folder, address, program=PROGRAM):
    variables = os.environ | {"ARBITER_ADDRESS": address, "ARBITER_KEY": OPERATOR_KEY}
    with subprocess.Popen(
        [sys.executable, "-c", program, "grant-rewards"], cwd=folder, env=variables
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def test_each_winner_is_rewarded_once_though_the_backend_and_the_server_are_killed(
    start_process, tmp_path
):
    (tmp_path / "backend.py").write_text(PROGRAM)
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    address = f"127.0.0.1:{free_port()}"
    flags = "--grpc", address, "--operator-keys", tmp_path / "keys", "--private-matches"
    server = start_process(*flags)
    shell(SCRIPT.replace("127.0.0.1:50051", address), tmp_path)

    def rewards():
        with closing(sqlite3.connect(tmp_path / "backend.db")) as db:
            return db.execute("SELECT * FROM rewards ORDER BY rowid").fetchall()

    with BlockingClient(address, key=OPERATOR_KEY) as operator:
        [played] = operator.list_matches()
        expected = [(played.id, played.seats[played.result.winner].player_id, 100)]
        ann = operator.get_player(external_id="ann@example.com")

        def ann_wins(**labels):
            created = operator.create_match(color_clash={}, seats=[{"player_id": ann.id}, {}], labels=labels)
            operator.resign(created.match.id, token=created.seat_tokens[1])
            return created.match.id

        # Killed between granting a reward and saving its cursor.
        dying = PROGRAM.replace(SAVING_THE_CURSOR, f"os.kill(os.getpid(), 9); {SAVING_THE_CURSOR}")
        with granting(tmp_path, address, dying) as backend:
            assert backend.wait(60) == -9 and rewards() == []

        # Without the primary key's help, a result that came twice would end the program.
        strict = PROGRAM.replace("INSERT OR IGNORE", "INSERT")
        with granting(tmp_path, address, strict):
            await eventually(lambda: rewards() == expected)
            ann_wins()
            expected.append((ann_wins(prize="5"), ann.id, 5))
            server.kill()
            start_process(*flags)
            await eventually(lambda: rewards() == expected)
        expected.append((ann_wins(prize="7"), ann.id, 7))
        with granting(tmp_path, address, strict):
            await eventually(lambda: rewards() == expected)
