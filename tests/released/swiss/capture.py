"""Has release 1.0 play half of two long Swiss tournaments, and keeps them with the results that it gave.

python -m tests.released.swiss.capture PATH/TO/1.0/bin/arbiter
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from arbiter_client import BlockingClient
from tests.offline.runs import wait_for, write_bot
from tests.servers import free_port

HERE = Path(__file__).parent
OPTIONS = ["--system", "swiss", "--rounds", "7", "--matches", "4", "--seed", "b", "--format", "json"]
OPTIONS += [f"--bot={bot}" for bot in ("slow.py", "broken.py", "broken.py", *["random"] * 4)]
REQUEST = {"color_clash": {}, "system": "TOURNAMENT_SYSTEM_SWISS", "rounds": 7, "matches": 2, "seed": "b"}
REQUEST |= {"decision_ms": 86_400_000, "request_id": "a-request-from-before-the-upgrade"}
HOUSE = [{"name": f"random-{number}", "house_bot": "random"} for number in range(6)]


class Eager:
    def act(self, view):
        return view.legal_moves[0]


def write_bots(folder):
    write_bot(folder / "slow.py", "time.sleep(float(os.environ.get('PAUSE', 0)))")
    write_bot(folder / "broken.py", top="import absent")


def keep(database, name):
    copy = f"{database}.copy"
    with closing(sqlite3.connect(database)) as source:
        source.execute("VACUUM INTO ?", (copy,))
    (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(copy).read_bytes(), mtime=0))


def capture_folder(arbiter, folder):
    def pairings_begun():
        with closing(sqlite3.connect(folder / "out/tournament.db")) as database:
            return database.execute("SELECT count(DISTINCT table_number) FROM jobs").fetchone()[0]

    write_bots(folder)
    command = [arbiter, "tournament", *OPTIONS, "--workers", "1", "--out", "out"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"PAUSE": "0.02"}) as run:
        wait_for((folder / "out/tournament.db-wal").exists)
        wait_for(lambda: pairings_begun() >= 10)
        run.kill()
    keep(folder / "out/tournament.db", "tournament.db")
    result = json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
    return {key: result[key] for key in ("standings", "rounds")}


def capture_server(arbiter, folder):
    address = f"127.0.0.1:{free_port()}"
    command = [arbiter, "serve", "--store", f"sqlite:///{folder}/arbiter.db", "--grpc", address]
    with subprocess.Popen([*command, "--metrics", "127.0.0.1:0"], cwd=folder) as server:
        try:
            with BlockingClient(address) as client:
                player = client.call("CreatePlayer", name="ann")
                entrants = [{"player_id": player.player.id}, *HOUSE]
                id = client.call("CreateTournament", entrants=entrants, **REQUEST).tournament.id
                client.call("StartTournament", tournament_id=id)
            with BlockingClient(address, key=player.key) as client:
                for count in 5, 7:
                    with closing(client.play(Eager)) as results:
                        for _ in range(count):
                            next(results)
                    if count == 5:
                        keep(folder / "arbiter.db", "arbiter.db")
                *_, last = client.watch_tournament(id)
        finally:
            server.kill()
    report = MessageToDict(last.report)
    kept = {"id": id, "key": player.key, "entrants": entrants}
    return kept | {key: report[key] for key in ("standings", "rounds")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for capture, name in (capture_folder, "folder.json"), (capture_server, "server.json"):
            (HERE / name).write_text(json.dumps(capture(sys.argv[1], Path(scratch))) + "\n")
