"""DeletePlayer, on SQLite and across two PostgreSQL replicas."""

import asyncio
import json
import signal
import sys
from contextlib import closing
from copy import deepcopy
from hashlib import sha256
from pathlib import Path

import grpc
import pytest

from arbiter.core.refusal import Refusal
from arbiter.match.header import Seat
from arbiter.match.record import Altered, verify
from arbiter.runtime.lobby.match_plan import MatchPlan
from arbiter.runtime.matches import match_cache
from arbiter.runtime.players import erasure
from arbiter.store import open_database
from arbiter.wire.record import read_record
from arbiter_client import ArbiterError, verify_record
from tests.records import record_from_json
from tests.runtime.conftest import CONFIG
from tests.runtime.tournaments import steps
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import eventually, refused
from tests.store.database.test_backfill import folder_of, old_url, open_as_released  # noqa: F401
from tests.store.filling import run
from tests.test_released import reopen  # noqa: F401

NAME, EXTERNAL_ID = "Zelda Quux", "quux@example.com"
ROOT = Path(__file__).parents[3]
KILLED_HALFWAY = """
import asyncio, os, signal, sys
from arbiter.runtime.players import erasure
from tests.servers import serving

erase = erasure.ErasureStore.erase_names

async def erase_and_die(*arguments):
    await erase(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)

async def main(url, name):
    async with serving(url) as server:
        player_id = (await server.CreatePlayer(name=name)).player.id
        for _ in range(5):
            await server.create(seats=[{"name": name, "playerId": player_id}, {}])
        await server.DeletePlayer(playerId=player_id)

erasure.ERASED_AT_ONCE, erasure.ErasureStore.erase_names = 2, erase_and_die
asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
async def zelda(here):
    return await here.CreatePlayer(KEY, name=NAME, externalId=EXTERNAL_ID)


def seat_of(created):
    return {"name": created.player.name, "playerId": created.player.id}


async def is_stored(server, text="quux"):
    """Whether any row of any table has the text, or else SQLite's files do."""
    database = server.replica.database
    if not database.shared:
        return any(text.encode() in file.read_bytes().lower() for file in database.path.parent.glob("*.db*"))
    tables = await run(database, "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")
    return (
        text in str([await run(database, f"SELECT {name}::text FROM {name}") for (name,) in tables]).lower()
    )


async def shows_no_name(server, match_id):
    """In the match, or in its events so far."""
    replies = (
        await server.GetMatch(KEY, matchId=match_id),
        await server.WatchMatch(KEY, matchId=match_id).read(),
    )
    return NAME not in str(replies)


async def evidence(server, match_id, commitment=""):
    """The match's record, which verifies and lacks the name."""
    record = (await server.GetRecord(KEY, matchId=match_id)).record
    verify_record(record, (await server.GetPublicKey()).public_key, commitment=commitment)
    assert "quux" not in str(record).lower()
    return record


async def test_a_deleted_player_is_gone_and_its_external_id_is_free(here, there, zelda):
    await (stream := there.Play(zelda.key)).read()
    await (waiting := there.QuickMatch(zelda.key, colorClash={})).read()
    assert await is_stored(here)
    for _ in range(2):
        await here.DeletePlayer(KEY, playerId=zelda.player.id)
    assert not await is_stored(here)
    with pytest.raises(grpc.RpcError):
        await waiting.read()
    for attempt in stream.read, lambda: there.GetCurrentPlayer(zelda.key):
        with refused("WRONG_TOKEN"):
            await attempt()
    with refused("PLAYER_NOT_FOUND"):
        await there.GetPlayer(KEY, playerId=zelda.player.id)
    assert not await run(here.replica.database, "SELECT * FROM player_keys")
    assert (await there.CreatePlayer(KEY, externalId=EXTERNAL_ID)).player.id != zelda.player.id


async def test_seats_forfeit_and_each_result_stays_without_the_name(here, there, zelda, monkeypatch):
    monkeypatch.setattr(erasure, "ERASED_AT_ONCE", 2)
    bo = await here.CreatePlayer(KEY, name="bo")
    seats = [seat_of(zelda), seat_of(bo)]
    won, _ = await there.create(KEY, seats=seats)
    await there.Resign(bo.key, matchId=won)
    live, _ = await there.create(KEY, seats=seats)
    waiting, _ = await there.create(KEY, seats=seats, waitForJoins=True)
    commitments = [match.commitment for match in (await here.ListMatches(KEY)).matches]

    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    history = (await here.ListMyMatches(bo.key, includeEnded=True)).matches
    assert [match.id for match in history] == [waiting, live, won]
    assert [match.commitment for match in history] == commitments
    assert history[0].result.abort_cause and [match.result.winner for match in history[1:]] == [1, 0]
    feed = (await there.WatchResults(KEY).read()).matches
    assert sorted(feed, key=lambda match: match.id) == sorted(history, key=lambda match: match.id)
    for match in history:
        assert [seat.name for seat in match.seats] == ["", "bo"]
        assert (await here.GetMatch(matchId=match.id)).match == match
        await eventually(lambda match=match: shows_no_name(there, match.id))
        record = await evidence(there, match.id, match.commitment)
        assert [seat.name for seat in record.seats] == ["", "bo"] and record.result == match.result
        assert (await there.ReplayMatch(KEY, matchId=match.id).read()).steps
    assert not (await there.ListMatches(KEY, playerId=zelda.player.id)).matches
    assert not await is_stored(here)


async def test_a_match_with_other_seats_left_plays_on_without_the_name(here, there, zelda):
    bo = await here.CreatePlayer(KEY, name="bo")
    table = await there.CreateTable(
        bo.key, colorClash={"handsToWin": 1}, seats=[{}, {}, {"invited": True, "name": "for Quux"}]
    )
    match_id, tokens = table.match.id, list(table.seat_tokens)
    await there.AcceptInvitation(zelda.key, invitationCode=table.invitation_codes[2])
    assert not await shows_no_name(there, match_id)

    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    assert await shows_no_name(here, match_id)
    await eventually(lambda: shows_no_name(there, match_id))
    await there.move(match_id, tokens)
    result = (await there.Resign(tokens[0], matchId=match_id)).view.result
    assert (result.winner, [gone.seat for gone in result.departures]) == (1, [2, 0])
    [match] = (await there.ListMatches(KEY, playerId=bo.player.id)).matches
    assert [seat.name for seat in match.seats] == ["bo", "bo", ""] and match.HasField("result")
    assert (await evidence(there, match_id, table.match.commitment)).inputs[
        0
    ].claim.player_id == zelda.player.id
    assert not await is_stored(here)


async def test_a_finished_match_that_is_kept_in_memory_loses_the_name_too(here, there, zelda, monkeypatch):
    monkeypatch.setattr(match_cache, "PAGE_INPUTS", 0)
    host = (await here.CreatePlayer(KEY)).key
    table = await here.CreateTable(host, colorClash={}, seats=[{"invited": True, "name": "for Quux"}, {}])
    await here.AcceptInvitation(zelda.key, invitationCode=table.invitation_codes[0])
    await here.Resign(table.seat_tokens[1], matchId=(match_id := table.match.id))
    await here.replica.sequencer.flush()
    kept = await there.replica.cache.get(match_id)
    assert await there.replica.cache.get(match_id) is kept
    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    await eventually(lambda: shows_no_name(there, match_id))
    assert await evidence(there, match_id, table.match.commitment) == await evidence(here, match_id)


async def test_no_name_can_be_guessed_put_in_or_taken_out_but_by_the_arbiter(here, zelda):
    match_id, tokens = await here.create(KEY, seats=[seat_of(zelda), {"name": "bo"}])
    await here.Resign(tokens[0], matchId=match_id)
    before = (await here.GetRecord(matchId=match_id)).record
    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    after = await evidence(here, match_id, before.commitment)
    assert before.name_seals[0].salt not in str(after) and not await is_stored(
        here, before.name_seals[0].salt
    )
    for seat, name in (0, NAME), (0, "cy"), (1, ""), (1, "cy"):
        (altered := deepcopy(after)).seats[seat].name = name
        with pytest.raises((Altered, Refusal)):
            verify(read_record(altered))

    # The loser erases the winner in the way that the arbiter would.
    seal, after.seats[1].name = after.name_seals[1], ""
    seal.salt, seal.digest = "", sha256(f"{seal.salt}bo".encode()).hexdigest()
    verify(read_record(after))
    with pytest.raises(ArbiterError, match="signature"):
        verify_record(after, (await here.GetPublicKey()).public_key)


async def test_a_rematch_loses_the_name_and_keeps_its_record(here, zelda):
    bo = await here.CreatePlayer(KEY, name="bo")
    match_id, _ = await here.create(KEY, seats=[seat_of(zelda), seat_of(bo)])
    played = []
    for first, second in (zelda, bo), (bo, zelda):
        await here.Resign(bo.key, matchId=match_id)
        await here.Rematch(first.key, matchId=match_id)
        played.append((await here.Rematch(second.key, matchId=match_id)).seating.match)
        match_id = played[-1].id
    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    for match in played:
        assert NAME in str(match) and "bo" in str(await evidence(here, match.id, match.commitment))


async def test_erasing_a_name_does_not_mend_a_damaged_match(here, zelda):
    match_id, tokens = await here.create(KEY, seats=[seat_of(zelda), {"name": "bo"}])
    await here.Resign(tokens[0], matchId=match_id)
    await here.replica.sequencer.flush()
    await run(here.replica.database, """UPDATE matches SET terms = replace(terms, '"bo"', '"cy"')""")
    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    with refused("MATCH_SET_ASIDE"):
        await here.GetRecord(matchId=match_id)
    assert not await is_stored(here)


async def test_tournaments_keep_their_results_under_the_players_id(here, there, zelda):
    player_id = zelda.player.id
    entrants = [{"playerId": player_id}, {"name": "Zelda", "houseBot": "random"}]
    # It times out until it is withdrawn, and then gets seats that have its name and no owner.
    finished = await steps.begin(
        there, entrants, KEY, matches=5, decisionMs=100, system="TOURNAMENT_SYSTEM_SWISS"
    )
    before = await steps.ended(there, finished, KEY)
    running = await steps.begin(there, entrants, KEY, matches=3, decisionMs=60_000)
    await eventually(lambda: steps.matches_of(there, running, key=KEY))
    taken = await steps.create(there, [entrants[0], {"name": player_id, "houseBot": "random"}], KEY)
    assert NAME in before.report.verdict
    seats = [seat for match in (await there.ListMatches(KEY)).matches for seat in match.seats]
    assert (NAME, "") in [(seat.name, seat.player_id) for seat in seats]

    await here.DeletePlayer(KEY, playerId=player_id)
    assert str(await steps.get(there, finished, KEY)) == str(before).replace(NAME, player_id).replace(
        f"revision: {before.revision}", f"revision: {before.revision + 1}"
    )
    standings = (await steps.ended(there, running, KEY)).report.standings
    assert [(row.name, row.wins) for row in standings] == [("Zelda", 3), (player_id, 0)]
    assert len({entrant.name for entrant in (await steps.get(there, taken, KEY)).entrants}) == 2
    # The driver may have made one more match before it heard.
    await here.DeletePlayer(KEY, playerId=player_id)
    for match in (await here.ListMatches(KEY)).matches:
        await evidence(here, match.id, match.commitment)
    assert not await is_stored(here)


async def test_a_seat_that_a_replica_gives_too_late_is_erased_by_the_last_pass(
    here, there, zelda, monkeypatch
):
    monkeypatch.setattr(erasure, "LAST_PASS_AFTER_MS", 60_000)
    await here.DeletePlayer(KEY, playerId=zelda.player.id)
    setup = (await there.replica.matches.get((await there.create(KEY))[0])).header.setup
    late = await there.replica.factory.store(
        MatchPlan(setup, (Seat(NAME, player_id=zelda.player.id), Seat())), {}
    )
    await run(here.replica.database, "UPDATE deleted_players SET due_ms = 0")
    await eventually(lambda: shows_no_name(there, late.id))
    assert (await there.view(late.id)).result.winner == 1


async def test_a_guest_can_be_erased_after_its_30_days(here):
    guest = await here.CreateGuest(KEY, name=NAME)
    await here.CreateTable(guest.key, colorClash={}, seats=[{}, {}])
    await here.replica.players.store.delete_guests(-1000, limit=1)
    await here.DeletePlayer(KEY, playerId=guest.player.id)
    assert not await is_stored(here)


async def test_a_deletion_that_a_kill_cuts_short_is_finished_by_the_next_server(start_server, url):
    command = sys.executable, "-c", KILLED_HALFWAY, url, NAME
    assert await (await asyncio.create_subprocess_exec(*command, cwd=ROOT)).wait() == -signal.SIGKILL
    with closing(open_database(url)) as database:
        assert await run(database, "SELECT count(*), count(erased_ms) FROM matches") == [(5, 2)]
        await run(database, "UPDATE deleted_players SET due_ms = 0")
        await run(database, "DELETE FROM leases")
    server = await start_server(url, **CONFIG)
    await eventually(
        lambda: run(server.replica.database, "SELECT 1 FROM deleted_players WHERE due_ms IS NULL")
    )
    assert [match.result.winner for match in (await server.ListMatches(KEY)).matches] == [1] * 5
    assert not await is_stored(server)


async def test_a_player_of_release_1_0_keeps_its_key_and_can_be_erased(start_server, old_url):  # noqa: F811
    kept = json.loads((folder_of(old_url) / "kept.json").read_text())
    server, key = await start_server(old_url, **CONFIG), kept["player_key"]
    own = {"playerId": (await server.GetCurrentPlayer(key)).player.id}
    await server.IssueKey(KEY, **own)
    match = (await server.AcceptInvitation(key, invitationCode=kept["invitation_code"])).seating.match
    await server.DeletePlayer(KEY, **own)
    after = (await server.GetMatch(matchId=match.id)).match
    assert (match.seats[0].name, after.seats[0].name) == ("ann", "") and after.HasField("result")


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parents[2].glob("released/1.*")), ids=lambda folder: folder.name
)
async def test_an_old_releases_record_survives_with_a_commitment_that_confirms_no_guess(stored, reopen):  # noqa: F811
    server, _ = await reopen(stored)
    kept = record_from_json((stored / "color-clash.record.json").read_bytes())
    match_id, host, guest = kept.header.match_id, kept.header.seats[0], kept.inputs[0]
    # Only a claim has the guest's name, and no commitment covers a claim.
    await server.DeletePlayer(KEY, playerId=guest.player_id)
    assert (await evidence(server, match_id, kept.commitment)).inputs[0].claim.name == "" != guest.name

    await server.DeletePlayer(KEY, playerId=host.player_id)
    record = await evidence(server, match_id)
    assert (record.digest, record.seats[0].name, host.name) == (kept.digest, "", "ann")
    assert not await is_stored(server, kept.commitment) and kept.terms_digest not in str(record)


async def test_the_upgrade_gives_back_a_record_that_an_earlier_deletion_withheld(start_server, old_url):  # noqa: F811
    kept = record_from_json((folder_of(old_url) / "color-clash.record.json").read_bytes())
    with open_as_released(old_url, schema_version=6) as database:
        erase = """UPDATE matches SET terms = replace(terms, '"ann"', '""'), erased_ms = 1 WHERE id = ?"""
        await run(database, erase, kept.header.match_id)
    server = await start_server(old_url, **CONFIG)
    assert (await evidence(server, kept.header.match_id)).digest == kept.digest
    assert not await run(
        server.replica.database, "SELECT 1 FROM matches WHERE commitment = ?", kept.commitment
    )
