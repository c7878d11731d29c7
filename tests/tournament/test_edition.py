"""A Swiss that release 1.0 left half played ends as 1.0 ended it. See released/swiss/capture.py."""

import asyncio
import json
from contextlib import aclosing

from google.protobuf.json_format import MessageToDict

from arbiter_client import Client
from tests.offline.runs import arbiter
from tests.released.swiss.capture import HERE, OPTIONS, REQUEST, Eager, write_bots
from tests.runtime.tournaments.steps import ended
from tests.test_released import unpack


def without_ratings(standings):
    return [{key: value for key, value in row.items() if not key.startswith("rating")} for row in standings]


def test_a_folder_keeps_its_pairings_and_points(tmp_path):
    kept = json.loads((HERE / "folder.json").read_text())
    write_bots(tmp_path)
    (tmp_path / "out").mkdir()
    unpack(HERE, "tournament.db", tmp_path / "out")
    run = arbiter("tournament", *OPTIONS, "--workers", 1, "--out", "out", cwd=tmp_path)
    assert "Resuming out after" in run.stderr
    resumed = json.loads(run.stdout)
    assert resumed["rounds"] == kept["rounds"]
    assert without_ratings(resumed["standings"]) == without_ratings(kept["standings"])


async def test_a_server_keeps_its_pairings_and_points_and_knows_the_request(start_server, tmp_path):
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
    assert report["rounds"] == kept["rounds"]
    assert without_ratings(report["standings"]) == without_ratings(kept["standings"])
    assert (await server.CreateTournament(entrants=kept["entrants"], **REQUEST)).tournament.id == kept["id"]
