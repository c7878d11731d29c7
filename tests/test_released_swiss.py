"""A Swiss that release 1.0 left half played keeps its rounds and goes on. See released/swiss/capture.py."""

import asyncio
import json
from contextlib import aclosing

from google.protobuf.json_format import MessageToDict

from arbiter_client import Client
from tests.offline.runs import arbiter
from tests.released.swiss.capture import HERE, OPTIONS, REQUEST, Eager, write_bots
from tests.runtime.tournaments.steps import ended
from tests.servers import refused
from tests.test_released import unpack


def assert_it_went_on(rounds, kept, played):
    """`kept` is how 1.0 itself went on."""
    assert rounds[:played] == kept[:played] and len(rounds) == len(kept)


def test_a_folder_keeps_what_it_played(tmp_path):
    kept = json.loads((HERE / "folder.json").read_text())
    write_bots(tmp_path)
    (tmp_path / "out").mkdir()
    unpack(HERE, "tournament.db", tmp_path / "out")
    run = arbiter("tournament", *OPTIONS, "--duplicate", "--workers", 1, "--out", "out", cwd=tmp_path)
    assert "Resuming out after" in run.stderr
    resumed = json.loads(run.stdout)
    assert_it_went_on(resumed["rounds"], kept["rounds"], 3)


async def test_a_server_keeps_what_it_played_and_knows_the_request(start_server, tmp_path):
    kept = json.loads((HERE / "server.json").read_text())
    unpack(HERE, "arbiter.db", tmp_path)
    server = await start_server()

    async def play():
        async with Client(server.address, key=kept["key"]) as client, aclosing(client.play(Eager)) as results:
            async for _ in results:
                pass

    bot = asyncio.create_task(play())
    report = MessageToDict((await ended(server, kept["id"])).report)
    bot.cancel()
    await asyncio.wait([bot])
    assert_it_went_on(report["rounds"], kept["rounds"], 2)
    assert (await server.CreateTournament(entrants=kept["entrants"], **REQUEST)).tournament.id == kept["id"]
    with refused("REQUEST_ID_REUSED"):
        await server.CreateTournament(entrants=kept["entrants"], **REQUEST | {"matches": 3})
