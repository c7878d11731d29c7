"""Has releases 1.0 and 1.1 finish a tournament of each system, with bots that fail, and keeps what 1.1 shows.

python -m tests.released.tournaments.capture PATH/TO/1.0/bin/arbiter PATH/TO/1.1/bin/arbiter
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from arbiter_client import BlockingClient
from tests.offline.runs import write_bot
from tests.servers import free_port

HERE = Path(__file__).parent
TERMS = {
    "round-robin": {"system": "round-robin"},
    "three-seats": {"system": "round-robin", "seats": 3},
    "gauntlet": {"system": "gauntlet"},
    "swiss": {"system": "swiss"},
    "long-swiss": {"system": "swiss", "rounds": 7},
    "elimination": {"system": "elimination"},
}
BOTS = ["random", "random", "strategist", "crashing.py", "crashing.py", "broken.py", "random"]


def folder_options(name):
    terms = [f"--{key}={value}" for key, value in TERMS[name].items()]
    bots = [f"--bot={bot}" for bot in BOTS]
    return [*terms, *bots, "--matches=3", "--seed=b", "--workers=1", "--format=json", f"--out={name}"]


def write_bots(folder):
    write_bot(folder / "crashing.py", "import absent")
    write_bot(folder / "broken.py", top="import absent")


def keep(database, kept):
    with closing(sqlite3.connect(database)) as source:
        source.execute("VACUUM INTO ?", (str(kept),))


def capture_folders(arbiter, newest, scratch, kept):
    write_bots(scratch)
    shown = {}
    for name in TERMS:
        command = ["tournament", *folder_options(name)]
        subprocess.run([arbiter, *command], cwd=scratch, capture_output=True, check=True)
        (kept / name).mkdir()
        keep(scratch / name / "tournament.db", kept / name / "tournament.db")
        shown[name] = json.loads(subprocess.check_output([newest, *command], cwd=scratch))
    return shown


@contextmanager
def serving(arbiter, scratch):
    address = f"127.0.0.1:{free_port()}"
    command = [arbiter, "serve", "--store", f"sqlite:///{scratch}/arbiter.db", "--grpc", address]
    with subprocess.Popen([*command, "--metrics", "127.0.0.1:0"], cwd=scratch) as server:
        try:
            with BlockingClient(address) as client:
                yield client
        finally:
            server.terminate()


def capture_store(arbiter, newest, scratch, kept):
    """The remote entrants never connect."""
    with serving(arbiter, scratch) as client:
        absent = [{"player_id": client.call("CreatePlayer", name=name).player.id} for name in ("ann", "bo")]
        house = [{"name": f"random-{number}", "house_bot": "random"} for number in range(5)]
        requests = {
            name: terms
            | {"system": "TOURNAMENT_SYSTEM_" + terms["system"].upper().replace("-", "_")}
            | {"entrants": [*house[:3], *absent, *house[3:]]}
            for name, terms in TERMS.items()
        }
        requests["sprt"] = {"entrants": [house[0], absent[0]], "matches": 60, "sprt": {"elo1": 300}}
        requests["cancelled"] = {"entrants": [*house[:2], absent[0]], "decision_ms": 86_400_000}
        ids = []
        for name, request in requests.items():
            fields = {"name": name, "color_clash": {"hands_to_win": 1}, "matches": 3, "decision_ms": 200}
            ids.append(client.call("CreateTournament", **fields | request).tournament.id)
            client.call("StartTournament", tournament_id=ids[-1])
            for tournament in client.watch_tournament(ids[-1]):
                if name == "cancelled" and tournament.report.matches == 3:
                    client.call("CancelTournament", tournament_id=ids[-1])
    keep(scratch / "arbiter.db", kept / "arbiter.db")
    with serving(newest, scratch) as client:
        return [MessageToDict(client.call("GetTournament", tournament_id=id).tournament) for id in ids]


if __name__ == "__main__":
    for release, arbiter in zip(("1.0", "1.1"), sys.argv[1:], strict=True):
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as kept:
            places = arbiter, sys.argv[2], Path(scratch), Path(kept)
            shown = {"folders": capture_folders(*places), "store": capture_store(*places)}
            Path(kept, "shown.json").write_text(json.dumps(shown))
            with tarfile.open(HERE / f"{release}.tar.xz", "w:xz") as archive:
                archive.add(kept, ".")
