import asyncio
import os
import re
import sys
from pathlib import Path

from arbiter.v1.match_pb2 import MATCH_STATE_FINISHED
from tests.programs import require
from tests.rpc.web.callers import ANY_PORT
from tests.web.browsing import ONE_BROWSER

pytestmark = ONE_BROWSER

PAGE = Path(__file__).parents[2] / "docs/building.md"


async def test_the_manuals_curl_example_plays_a_whole_match(start_server, tmp_path):
    for program in "bash", "curl", "jq":
        require(program, f"apt-get install {program}")
    server = await start_server(web=ANY_PORT)
    [script] = re.findall(r"```bash\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert script.count("127.0.0.1:8080") == 1
    shell = await asyncio.create_subprocess_exec(
        *(
            "bash",
            "-e",
            "-o",
            "pipefail",
            "-c",
            script.replace("127.0.0.1:8080", str(server.addresses["web"])),
        ),
        cwd=tmp_path,
        env={"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])},
        stdout=asyncio.subprocess.PIPE,
    )
    output, _ = await shell.communicate()
    assert shell.returncode == 0
    assert output.startswith(b"Verified")
    [match] = (await server.ListMatches()).matches
    assert match.state == MATCH_STATE_FINISHED
