"""Flips bits in what a real server stored. Only the match that is hit is set aside, and none changes."""

import asyncio
import random
import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest
from click.testing import CliRunner
from structlog.testing import capture_logs

from arbiter.cli import arbiter
from arbiter.games import GAMES
from arbiter.runtime.matches import restoring
from arbiter.runtime.results import retention
from arbiter.store import open_database, sqlite_path
from arbiter.store.matches import MatchStore
from arbiter.store.rows import HEADER_COLUMNS, Damaged
from arbiter.v1.match_pb2 import MATCH_STATE_ABORTED
from tests.postgres import query
from tests.servers import eventually, refused, serving
from tests.store.filling import run

SUMMARY_COLUMNS = ["summarized_inputs", "last_input_ms", "state", "claimed_seats", "result"]
CHECKSUM_COLUMNS = ["checksum", "summary_checksum", "seats_checksum"]


@pytest.fixture
async def matches(url, monkeypatch):
    """Each match's id and tokens, by name. They are numbered in this order, and no tally has been folded."""
    monkeypatch.setattr(retention, "_FOLD_SECONDS", 3600)
    async with serving(url) as server:
        made = {
            name: await server.create(seats=[{"name": "ann"}, {}], seed=name) for name in ("short", "long")
        }
        made["over"] = await server.create(seed="over")
        made["battle"] = await server.create(clash={}, seats=[{"houseBot": "random"}] * 2)
        table = await server.CreateTable(colorClash={}, seats=[{"name": "host"}, {"invited": True}])
        await server.AcceptInvitation(invitationCode=table.invitation_codes[1], name="guest")
        made["table"] = table.match.id, []
        await eventually(lambda: is_over(server, made["battle"][0]))
        for name in "over", "over", "long":
            await server.move(*made[name])
        await server.Resign(made["over"][1][0], matchId=made["over"][0])
        for _ in range(2):
            # In one commit, as a rule.
            await asyncio.gather(server.move(*made["short"]), server.move(*made["long"]))
    return made


async def is_over(server, match_id):
    return (await server.view(match_id)).HasField("result")


def change(url, statement, *params):
    if (path := sqlite_path(url)) is None:
        with psycopg.connect(url) as connection:
            done = connection.execute(statement.replace("?", "%s"), params)
            return done.fetchall() if done.description else []
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, params).fetchall()


def flipped(value, rng):
    """One bit or one byte of it is changed, to something that its column can hold."""
    if isinstance(value, int):
        return value ^ rng.choice([1 << rng.randrange(31), rng.randrange(1, 128) << 8 * rng.randrange(4)])
    data, top = (bytearray(value), 8) if isinstance(value, bytes) else (bytearray(value.encode()), 7)
    place = rng.randrange(len(data))
    data[place] ^= rng.choice([1 << rng.randrange(top), rng.randrange(1, 1 << top)])
    return bytes(data) if isinstance(value, bytes) else data.decode().replace("\0", "\1")


async def survey(database):
    """The ids of the damaged matches, and the inputs of the others."""
    store = MatchStore(database)
    damaged = {finding.row.true_id() async for finding in restoring.find_damage(store, GAMES)}
    loaded = await store.load_after(0, 99)
    return damaged, {
        row.id: [each[:3] for each in inputs] for row, inputs in loaded if row.true_id() not in damaged
    }


async def survey_of(url):
    with closing(open_database(url)) as database:
        return await survey(database)


async def command(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, arbiter, ["store", *map(str, arguments)])


async def test_a_flip_in_any_column_sets_aside_just_the_matches_that_it_belongs_to(url, matches):
    rng, ids = random.Random(25), [id for id, _ in matches.values()]
    packed = ["earlier"] if sqlite_path(url) else []
    tables = {
        "matches": ["number", "created_ms", *HEADER_COLUMNS, *SUMMARY_COLUMNS, *CHECKSUM_COLUMNS],
        "inputs": ["match_number", "position", "at_ms", "line", "checksum", *packed],
        "setups": ["digest", "body", "catalog_digest"],
        "catalogs": ["digest", "body"],
    }
    keys = {"matches": "number", "inputs": "match_number, position", "setups": "digest", "catalogs": "digest"}
    owners = {
        "matches": "SELECT id FROM matches WHERE number = ?",
        "inputs": "SELECT id FROM matches WHERE number = ? AND ? >= 0",
        "setups": "SELECT id FROM matches WHERE setup_digest = ?",
        "catalogs": "SELECT id FROM matches JOIN setups ON digest = setup_digest WHERE catalog_digest = ?",
    }
    with closing(open_database(url)) as database:
        if packed:
            database.writer.run("PRAGMA synchronous = OFF")
            # Or the journal would make good what a packed row loses.
            await database.write(
                lambda sql: sql.append_inputs([], [(id, n, 1, 0) for n, id in enumerate(ids, 1)])
            )
        none, whole = await survey(database)
        assert not none and list(whole) == ids
        tried = set()
        for table, column in [(name, each) for name, columns in tables.items() for each in columns] * 3:
            names = keys[table].split(", ")
            rows = await run(database, f"SELECT {column}, {keys[table]} FROM {table} ORDER BY {keys[table]}")
            if not (rows := [row for row in rows if row[0] not in (None, "")]):
                continue
            old, *key = rng.choice(rows)
            new = flipped(old, rng)
            moved = [new if name == column else part for name, part in zip(names, key, strict=True)]
            if moved != key and any(list(row[1:]) == moved for row in rows):
                continue
            hit = {id for (id,) in await run(database, owners[table], *key)}
            update = f"UPDATE {table} SET {column} = ? WHERE {' AND '.join(f'{name} = ?' for name in names)}"
            await run(database, update, new, *key)
            expected = hit, {id: whole[id] for id in ids if id not in hit}
            if (table, column) == ("matches", "number"):
                assert len((await survey(database))[0]) == 1
            else:
                assert await survey(database) == expected, (table, column, key)
            await run(database, update, old, *moved)
            tried.add((table, column))
        assert len(tried) > 25 and await survey(database) == (set(), whole)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
async def test_a_flip_in_the_journal_costs_one_match_at_most_and_one_in_a_tally_costs_none(
    url, matches, tmp_path
):
    rng, scratch = random.Random(25), f"sqlite:///{tmp_path}/scratch.db"

    def reset():
        shutil.copy(sqlite_path(url), sqlite_path(scratch))

    reset()
    _, whole = await survey_of(scratch)
    rows = change(url, "SELECT place, entries FROM journal")
    trials = [(place, entries, flipped(entries, rng)) for place, entries in rng.choices(rows, k=30)]
    # Two matches' entries in one row, with every separator and every digit of a match's number changed.
    change(url, "DELETE FROM journal WHERE place > ?", rows[-2][0])
    change(
        url, "UPDATE journal SET entries = ? WHERE place = ?", both := rows[-2][1] + rows[-1][1], rows[-2][0]
    )
    trials = [trial for trial in trials if trial[0] < rows[-2][0]]
    for at in range(len(both)):
        if b"\n" in (both[at : at + 1], both[at - 1 :][:1]) or at % 9 == 0:
            trials += [(rows[-2][0], both, both[:at] + new + both[at + 1 :]) for new in (b"1", b"2", b"\n")]
    noticed = 0
    for place, old, new in trials:
        reset()
        change(scratch, "UPDATE journal SET entries = ? WHERE place = ?", new, place)
        damaged, rest = await survey_of(scratch)
        at = next((at for at in range(len(old)) if old[at] != new[at]), 0)
        hit = list(whole)[int(old[old.rfind(b"\n", 0, at) + 1 :].split()[0]) - 1]
        assert damaged <= {hit} and rest == {id: whole[id] for id in whole.keys() - damaged}, new
        noticed += len(damaged)
    assert noticed > len(trials) / 2
    for place, positions in change(url, "SELECT place, positions FROM tallies"):
        reset()
        change(scratch, "UPDATE tallies SET positions = ? WHERE place = ?", flipped(positions, rng), place)
        assert await survey_of(scratch) == (set(), whole)


def lose_last_input(url, number=1):
    if sqlite_path(url) is None:
        last = "SELECT max(position) FROM inputs WHERE match_number = ?"
        change(url, f"DELETE FROM inputs WHERE match_number = ? AND position = ({last})", number, number)
        return
    for place, entries in change(url, "SELECT place, entries FROM journal ORDER BY place DESC"):
        lines = entries.splitlines(keepends=True)
        if (kept := [line for line in lines if not line.startswith(b"%d " % number)]) != lines:
            change(url, "DELETE FROM journal WHERE place = ?", place)
            if kept:
                change(url, "INSERT INTO journal VALUES (?, ?)", place, b"".join(kept))
            return


async def test_a_match_that_lost_its_last_input_is_named_found_and_aborted_and_the_others_go_on(url, matches):
    (hurt, tokens), (over, _) = matches["short"], matches["over"]
    assert (await command("check", "--store", url)).stdout == "No match is damaged.\n"
    lose_last_input(url)
    with capture_logs() as logs:
        async with serving(url) as server:
            with refused("MATCH_SET_ASIDE"):
                await server.view(hurt, tokens[0])
            found = await command("check", "--store", url)
            assert (await server.AbortMatch(matchId=hurt)).match.state == MATCH_STATE_ABORTED
            await server.AbortMatch(matchId=hurt)
            with refused("MATCH_SET_ASIDE"):
                await server.GetRecord(matchId=hurt)
            last = (await server.WatchResults().read()).matches[-1]
            assert (last.id, last.state) == (hurt, MATCH_STATE_ABORTED)
            await server.move(*matches["long"])
            assert (await server.GetRecord(matchId=over)).record.signature
    assert {line["match_id"] for line in logs if line["event"] == "match set aside"} == {hurt}
    assert found.exit_code == 1 and found.stdout.splitlines() == [
        f"match {hurt} (unfinished) is damaged: input 2 is damaged or missing",
        "Found damage in 1 match.",
    ]
    assert (await command("check", "--store", url)).exit_code == 0


async def test_the_command_aborts_unfinished_matches_and_leaves_an_ended_ones_result(url, matches):
    lose_last_input(url)
    change(url, "UPDATE inputs SET at_ms = at_ms + 1 WHERE match_number = 3")
    change(url, "DELETE FROM journal WHERE entries LIKE '3 %'" if sqlite_path(url) else "SELECT 1")
    done = await command("check", "--store", url, "--abort")
    assert done.exit_code == 1 and f"match {matches['short'][0]} was aborted" in done.stdout
    assert f"match {matches['over'][0]} (ended) is damaged" in done.stdout
    states = change(url, "SELECT state FROM matches WHERE number <= 3 ORDER BY number")
    assert states == [("aborted",), ("live",), ("finished",)]
    async with serving(url) as server:
        with refused("MATCH_OVER"):
            await server.AbortMatch(matchId=matches["over"][0])


async def test_a_row_that_strays_into_another_match_does_not_stop_it(url, matches):
    change(url, "UPDATE inputs SET match_number = 1 WHERE match_number = 3 AND position = 2")
    async with serving(url) as server:
        await server.move(*matches["short"])
        await server.Resign(matches["short"][1][0], matchId=matches["short"][0])
    assert (await survey_of(url))[0] == {matches["over"][0]}


async def test_a_new_match_mends_the_setup_and_catalog_that_it_shares(url, matches):
    change(url, "UPDATE catalogs SET body = replace(body, '\"tier\":1', '\"tier\":2')")
    change(url, "UPDATE setups SET body = replace(body, 'hands_to_win\":1', 'hands_to_win\":3')")
    assert len((await survey_of(url))[0]) == len(matches)
    async with serving(url) as server:
        await server.create()
        await server.create(clash={})
    assert not (await survey_of(url))[0]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
async def test_a_running_server_does_not_take_a_lost_row_for_a_failover(url, matches):
    async with serving(url) as server:
        await server.move(*matches["short"])
        lose_last_input(url)
        with refused("MATCH_SET_ASIDE"):
            await server.view(matches["short"][0])


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
async def test_a_backup_and_a_copy_name_the_damaged_match_and_keep_the_rest(
    url, matches, postgres_url, tmp_path
):
    _, whole = await survey_of(url)
    change(url, "UPDATE matches SET terms = terms || char(0), created_ms = 'what' WHERE number = 2")
    hurt = matches["long"][0]
    del whole[hurt]
    backup = await command("backup", tmp_path / "backup", "--store", url)
    assert hurt in backup.stderr and backup.stdout.endswith(", 1 of them damaged\n")
    assert await survey_of(f"sqlite:///{tmp_path}/backup") == ({hurt}, whole)
    copy = await command("copy", url, postgres_url)
    assert copy.exit_code == 0 and f"Not copied: match {hurt}" in copy.stderr
    assert await survey_of(postgres_url) == (set(), whole)
    assert not query(postgres_url, "SELECT 1 FROM inputs WHERE match_number = 2")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("column", ["state", "result", "last_input_ms", "created_ms"])
async def test_a_column_that_changes_its_type_fails_its_check_like_any_other(url, matches, column):
    damaged = matches["over"][0]
    change(url, f"UPDATE matches SET {column} = CAST({column} AS BLOB) WHERE id = ?", damaged)
    with closing(open_database(url)) as database:
        [row] = await MatchStore(database).rows([damaged])
    with pytest.raises(Damaged):
        row.check()
