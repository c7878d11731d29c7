"""Whatever a release promised still exists, and whatever it stored still opens. See released/capture.py."""

import gzip
import json
from contextlib import aclosing
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

from arbiter.match.record import verify
from arbiter.v1.match_pb2 import MatchView
from arbiter.v1.record_pb2 import Record
from arbiter.wire.record import read_record, record_from_json
from arbiter_client import Client
from tests.offline.runs import arbiter, result_of
from tests.released.capture import TOURNAMENT, surface
from tests.servers import OPERATOR_KEY

RELEASES = [file.parent for file in sorted(Path(__file__).parent.glob("released/*/kept.json"))]
assert RELEASES


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def unpack(release, name, folder):
    (folder / name).write_bytes(gzip.decompress((release / f"{name}.gz").read_bytes()))


@pytest.fixture
async def reopened(release, start_server, tmp_path):
    unpack(release, "arbiter.db", tmp_path)
    server = await start_server(operator_keys=(OPERATOR_KEY,))
    return server, json.loads((release / "kept.json").read_text())


async def test_no_command_flag_reason_metric_or_python_name_has_gone(release, server):
    assert set((release / "surface.txt").read_text().splitlines()) - surface(server) == set()


def test_its_records_verify(release):
    assert len([verify(record_from_json(file.read_bytes())) for file in release.glob("*.record.json")]) == 5


@pytest.mark.parametrize("name", ["color-clash", "clash", "timeouts", "aborted"])
async def test_its_store_gives_the_same_records(release, reopened, name):
    kept = ParseDict(json.loads((release / f"{name}.record.json").read_text()), Record())
    assert (await reopened[0].GetRecord(matchId=kept.match_id)).record == kept


async def test_its_stores_unfinished_matches_go_on_with_their_tokens_codes_and_keys(reopened):
    server, kept = reopened
    live, sealed = kept["live"], kept["sealed"]
    assert await server.view(live["id"], live["tokens"][0]) == ParseDict(live["view"], MatchView())
    await server.finish(live["id"], live["tokens"])

    view = await server.view(sealed["id"], sealed["token"])
    cards = [{"cardId": card.id} for card in view.clash.catalog if card.tier == 0][:5]
    await server.SubmitAction(
        sealed["token"], matchId=sealed["id"], decision=1, action={"deck": {"cards": cards}}
    )
    assert len(verify(read_record((await server.GetRecord(matchId=sealed["id"])).record)).inputs) == 2

    seating = (
        await server.AcceptInvitation(kept["player_key"], invitationCode=kept["invitation_code"])
    ).seating
    assert seating.match.seats[0].name == "ann"


class Eager:
    def act(self, view):
        return view.legal_moves[0]


async def test_its_stores_half_played_tournament_finishes(reopened):
    server, kept = reopened
    async with (
        Client(server.address, key=kept["tournament"]["key"]) as client,
        aclosing(client.play(Eager)) as results,
    ):
        for _ in range(8):
            await anext(results)
    last = [update async for update in server.WatchTournament(tournamentId=kept["tournament"]["id"])][-1]
    assert (last.tournament.report.matches, last.tournament.report.faults) == (12, [])


def test_its_half_played_tournament_folder_resumes(release, tmp_path):
    unpack(release, "tournament.db", tmp_path)
    assert result_of(*TOURNAMENT, "--out", tmp_path)["matches"] == 3000
    assert (tmp_path / "matches.csv").read_text().count("\n") == 3001
    assert (tmp_path / "replays/t1m1.html").exists()
    again = record_from_json(arbiter("tournament", "--out", tmp_path, "--record", "t1m2").stdout.encode())
    assert again.digest == json.loads((release / "t1m2.record.json").read_text())["digest"]
