"""Runs the Dockerfile's install and start commands with no Docker, in a scratch folder and on 127.0.0.1.

    python -m tests.deploy.rehearse_image [PYTHON]

It needs a C compiler and a package index. Started by root, it runs every command as the image's user, who
must then be able to run PYTHON.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.deploy.files import ROOT, image_settings, stages, start_command
from tests.runtime.tournaments.steps import begin, ended, house
from tests.servers import OPERATOR_KEY, Client, eventually


def copy_context(source):
    """As `COPY . .` does, under a .dockerignore that bars everything and then lists what it admits."""
    everything, *rules = [
        line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"
    ]
    assert everything == "*"
    barred = shutil.ignore_patterns(*[rule.removeprefix("**/") for rule in rules if rule[0] != "!"])
    source.mkdir()
    for name in [rule[1:] for rule in rules if rule[0] == "!"]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=barred)
        else:
            shutil.copy(ROOT / name, source / name)


async def play(log):
    def listening():
        lines = [json.loads(line) for line in log.read_text().splitlines() if line.endswith("}")]
        return [line for line in lines if line["event"] == "listening"]

    [addresses] = await eventually(listening, 90)
    async with Client(addresses["grpc"]) as server:
        id = await begin(server, house("search", "random"), OPERATOR_KEY)
        report = (await ended(server, id)).report
    assert (report.matches, list(report.faults)) == (2, [])


def rehearse(scratch, python):
    build, final = stages()
    copy_context(scratch / "src")
    for folder in "bin", "opt", "data":
        (scratch / folder).mkdir()
    (scratch / "bin/python").symlink_to(python)
    (scratch / "keys").write_text(OPERATOR_KEY)
    user = {}
    if os.geteuid() == 0:
        uid, gid = map(int, dict(final)["USER"].split(":"))
        user = {"user": uid, "group": gid, "extra_groups": []}
        for path in scratch, *scratch.rglob("*"):
            os.chown(path, uid, gid, follow_symlinks=False)

    # pip keeps its own settings, for an index behind a proxy.
    kept = {
        name: value for name, value in os.environ.items() if name.upper().startswith(("PIP_", "HTTP", "SSL_"))
    }
    variables = kept | {"HOME": str(scratch), "PATH": f"{scratch}/bin:{os.defpath}", "PIP_NO_CACHE_DIR": "1"}
    for instruction, command in build:
        if instruction == "RUN":
            moved = command.replace("/opt/", f"{scratch}/opt/")
            subprocess.run(["sh", "-c", moved], cwd=scratch / "src", env=variables, check=True, **user)

    # The last stage has only this one folder of the build.
    shutil.rmtree(scratch / "src")
    shutil.rmtree(scratch / "opt/build")
    variables = image_settings() | {
        "PATH": f"{scratch}/opt/arbiter/bin",
        "ARBITER_GRPC": "127.0.0.1:0",
        "ARBITER_WEB": "127.0.0.1:0",
        "ARBITER_METRICS": "127.0.0.1:0",
        "ARBITER_STORE": image_settings()["ARBITER_STORE"].replace("/data/", f"{scratch}/data/"),
        "ARBITER_OPERATOR_KEYS": str(scratch / "keys"),
    }
    container = {"cwd": scratch / "data", "env": variables, **user}
    subprocess.run(
        ["python", "-c", "import arbiter.store.database.postgres.database"], check=True, **container
    )
    with (
        (scratch / "log").open("w") as log,
        subprocess.Popen(start_command(), stderr=log, **container) as server,
    ):
        try:
            asyncio.run(play(scratch / "log"))
            server.terminate()
            assert server.wait(30) == 0
        finally:
            server.kill()
            print((scratch / "log").read_text())
    return (scratch / "data/arbiter.db").stat().st_uid


def main():
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        uid = rehearse(
            Path(scratch).resolve(), Path(sys.argv[1] if sys.argv[1:] else sys.executable).resolve()
        )
    assert uid != 0
    seconds = time.monotonic() - started
    print(f"Installed compiled, ran a server tournament and stopped, as user {uid} ({seconds:.0f} s).")


if __name__ == "__main__":
    main()
