import asyncio
import os
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest

LOADTESTS = Path(__file__).parents[2] / "loadtests"


@pytest.fixture
async def run_script(tmp_path):
    """Runs a script of loadtests/ while this test's servers go on serving. Gives its exit code and output."""
    started = []

    async def run(name, *arguments, key=""):
        command = [sys.executable, LOADTESTS / name, *map(str, arguments)]
        variables = {**os.environ, "ARBITER_KEY": key}
        started.append(
            process := await asyncio.create_subprocess_exec(
                *command, stdout=PIPE, stderr=STDOUT, cwd=tmp_path, env=variables
            )
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode()

    yield run
    for process in started:
        if process.returncode is None:
            process.kill()
            await process.wait()
