"""Whatever a release promised still exists, and whatever it stored still opens. See released/capture.py."""

import gzip
import json
from contextlib import aclosing
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from arbiter.match.record import verify
from arbiter.runtime.policy import Policy
from arbiter.v1.match_pb2 import MatchView
from arbiter.wire.record import read_record
from arbiter_client import Client, verify_record
from tests.offline.runs import arbiter, result_of
from tests.postgres import restore
from tests.records import record_from_json
from tests.released.capture import LADDER_BOTS, TOURNAMENT, run_ladder
from tests.released.surface import json_keys, surface
from tests.servers import OPERATOR_KEY

# CHANGELOG.md says why each has gone.
RETIRED = {"reason RECORD_ERASED NOT_FOUND"}


def each_folder_with(name):
    """A fixture that gives each released folder that has that file."""
    folders = [file.parent for file in sorted(Path(__file__).parent.glob(f"released/*/{name}"))]
    assert folders
    return pytest.fixture(params=folders, ids=lambda folder: folder.name)(lambda request: request.param)


release = each_folder_with("surface.txt")
offline = each_folder_with("t1m2.record.json")
stored = each_folder_with("kept.json")
# Release 1.0 had neither of these.
backend = each_folder_with("round-end.record.json")
ladder = each_folder_with("ladder.json")


def unpack(release, name, folder):
    (folder / name).write_bytes(gzip.decompress((release / f"{name}.gz").read_bytes()))


@pytest.fixture
def reopen(request, start_server, store_url, tmp_path):
    """Gives a server on a copy of a folder's store, and what that store's users kept."""

    def url_of_copy(folder):
        if not (dump := folder / "arbiter.sql.gz").exists():
            unpack(folder, "arbiter.db", tmp_path)
            return store_url
        restore(gzip.decompress(dump.read_bytes()), url := request.getfixturevalue("postgres_url"))
        return url

    async def reopen(folder):
        server = await start_server(
            url_of_copy(folder), operator_keys={OPERATOR_KEY: ""}, policy=Policy(public=True)
        )
        return server, json.loads((folder / "kept.json").read_text())

    return reopen


def still_in(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict):
        return {key: still_in(old[key], value) for key, value in new.items() if key in old}
    return [still_in(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


async def test_no_command_flag_reason_metric_or_python_name_has_gone(release, server):
    assert set((release / "surface.txt").read_text().splitlines()) - surface(server) <= RETIRED


async def test_its_records_verify_and_its_store_gives_the_same(stored, reopen):
    server, _ = await reopen(stored)
    verified = [verify(record_from_json(file.read_bytes())) for file in stored.glob("*.record.json")]
    assert len(verified) >= 4
    for file in set(stored.glob("*.record.json")) - {stored / "t1m2.record.json"}:
        kept = json.loads(file.read_text())
        record = (await server.GetRecord(matchId=kept["matchId"])).record
        assert still_in(kept, MessageToDict(record)) == kept | {"formatVersion": 2}
        verify_record(record, (await server.GetPublicKey()).public_key, commitment=kept["commitment"])


async def test_its_stores_players_ratings_history_and_feed_are_as_they_were(backend, reopen):
    server, kept = await reopen(backend)
    for rpc, key, request, answer in kept["answers"]:
        assert still_in(answer, MessageToDict(await getattr(server, rpc)(key, **request))) == answer
    feed = await server.WatchResults(OPERATOR_KEY, afterCursor=kept["feed"]["cursor"]).read()
    assert [match.id for match in feed.matches] == kept["feed"]["later"]


async def test_its_stores_unfinished_matches_go_on_with_their_tokens_codes_and_keys(stored, reopen):
    server, kept = await reopen(stored)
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


async def test_its_stores_half_played_tournament_finishes(stored, reopen):
    server, kept = await reopen(stored)
    async with (
        Client(server.address, key=kept["tournament"]["key"]) as client,
        aclosing(client.play(Eager)) as results,
    ):
        for _ in range(8):
            await anext(results)
    last = [update async for update in server.WatchTournament(tournamentId=kept["tournament"]["id"])][-1]
    assert (last.tournament.report.matches, last.tournament.report.faults) == (12, [])


def test_its_half_played_tournament_folder_resumes(offline, tmp_path):
    unpack(offline, "tournament.db", tmp_path)
    assert result_of(*TOURNAMENT, "--out", tmp_path)["matches"] == 3000
    assert (tmp_path / "matches.csv").read_text().count("\n") == 3001
    assert (tmp_path / "replays/t1m1.html").exists()
    again = record_from_json(arbiter("tournament", "--out", tmp_path, "--record", "t1m2").stdout.encode())
    assert again.digest == json.loads((offline / "t1m2.record.json").read_text())["digest"]


def test_its_ladder_has_nothing_left_to_play_and_gives_the_same_result(ladder, tmp_path):
    (tmp_path / "state").mkdir()
    unpack(ladder, "ladder.db", tmp_path / "state")
    kept, again = json.loads((ladder / "ladder.json").read_text()), run_ladder(tmp_path, **LADDER_BOTS)
    assert set(json_keys(kept, "")) <= set(json_keys(again, ""))
    assert (again["played"], again["matches"]) == (0, kept["matches"])
    assert [(row["name"], row["version"], row["rating"]) for row in again["standings"]] == [
        (row["name"], row["version"], pytest.approx(row["rating"], abs=0.2)) for row in kept["standings"]
    ]
