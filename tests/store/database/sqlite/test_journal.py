"""Wherever SQLite keeps an input, whether in the journal, a plain row or a packed one, it reads the same."""

import itertools
import random
import zlib
from contextlib import closing

import pytest

from arbiter.store import matches
from arbiter.store.commit import commit
from arbiter.store.database import StoreError
from arbiter.store.database.sqlite import journal, packing
from arbiter.store.database.sqlite.backup import back_up
from arbiter.store.database.sqlite.database import SqliteDatabase
from arbiter.store.matches import MatchStore
from arbiter.store.rows import Batch, Summary
from tests.store.filling import MINUTE, create, end, extend, lines, run


@pytest.fixture
def url(store_url):
    return store_url


def reopen(path, **options):
    database = SqliteDatabase(path, **options)
    database.writer.run("PRAGMA synchronous = OFF")
    return closing(database)


async def read_all(store, id, number):
    inputs = []
    while page := await store.inputs_page((id, number, len(inputs), 0)):
        inputs += [(each.position, each.at_ms, each.line) for each in page]
    return inputs


@pytest.mark.parametrize("seed", range(2))
async def test_every_input_keeps_its_line_and_time_through_packing_failures_and_restarts(
    tmp_path, monkeypatch, seed
):
    for module in journal, packing:
        monkeypatch.setattr(module, "BLOCK_INPUTS", 16)
    monkeypatch.setattr(journal, "KEPT_INPUTS", 20)
    monkeypatch.setattr(matches, "PAGE_INPUTS", 7)
    rng, ids = random.Random(seed), (f"m{n}" for n in itertools.count())
    live, expected = [], {}

    def commit_and_fail(sql):
        commit(sql, batch)
        sql.run("SELECT * FROM nowhere")

    for _ in range(5):
        with reopen(tmp_path / "db", clock=lambda: rng.uniform(0, 1e9)) as database:
            store = MatchStore(database)
            for id, number, _, _ in await create(store, next(ids), next(ids), next(ids)):
                live.append((id, number))
                expected[id, number] = []
            for _ in range(40):
                over = [live.pop(rng.randrange(len(live)))] if len(live) > 1 and rng.random() < 0.04 else []
                moving = rng.sample(live, rng.randint(0, len(live)))
                words = rng.choices(["act é", "", "claim 0 ann"], [30, 1, 1], k=len(moving))
                batch = Batch(
                    "a",
                    [
                        (*match, len(expected[match]), 0, line)
                        for match, line in zip(moving, words, strict=True)
                    ],
                    summaries=[
                        Summary((*match, len(expected[match]), 0), "finished", "", "won") for match in over
                    ],
                )
                if rng.random() < 0.2:
                    with pytest.raises(StoreError):
                        await database.write(commit_and_fail)
                receipt = await store.commit(batch)
                assert not receipt.conflicts and (await store.commit(batch)).conflicts == set(dict(moving))
                for id, number, position, _, line in batch.inputs:
                    expected[id, number].append((position, receipt.now_ms, line))
                journaled = b"".join(row[0] for row in await run(database, "SELECT entries FROM journal"))
                assert journaled.count(b"\n") <= 2 * 20 + len(live) and b"ann" not in journaled
            assert {match: await read_all(store, *match) for match in expected} == expected


async def test_a_commit_writes_one_row_and_its_tally_and_a_finished_match_keeps_one(database, store):
    ids = [f"m{n}" for n in range(50)]
    await create(store, *ids)
    before = database.writer.connection.total_changes
    for _ in range(5):
        await extend(store, *ids)
    assert database.writer.connection.total_changes - before == 2 * 5
    await end(store, *ids)
    assert await run(database, "SELECT count(*) FROM journal") == [(0,)]
    assert await run(database, "SELECT count(*) FROM inputs") == [(50,)]


async def test_an_idle_match_does_not_hold_the_journal_and_is_packed_whole_when_it_ends(
    database, store, monkeypatch
):
    monkeypatch.setattr(journal, "KEPT_INPUTS", 4)
    await create(store, "idle", "busy")
    for id in ["idle"] * 3 + ["busy"] * 3:
        await extend(store, id)
    assert await run(database, "SELECT count(*) FROM journal") == [(3,)]
    await end(store, "idle")
    assert await run(database, "SELECT position FROM inputs WHERE match_number = 1") == [(3,)]
    assert await lines(store, "idle") == ["line"] * 4


async def test_a_claim_keeps_a_row_of_its_own_so_that_erasure_finds_its_name(database, store):
    await create(store, "m")
    for line in "join 0", 'claim 1 ["ann", "p"]', "join 1":
        await extend(store, "m", line=line)
    await end(store, "m")
    rows = await run(database, "SELECT line, earlier FROM inputs ORDER BY position")
    assert [line for line, _ in rows] == ['claim 1 ["ann", "p"]', "line"]
    assert not any(b"ann" in zlib.decompress(earlier) for _, earlier in rows)


async def test_a_read_misses_nothing_that_leaves_the_journal_meanwhile(database, store):
    [start] = await create(store, "m")
    [head] = await extend(store, "m")

    def read(sql):
        sql.run("SELECT * FROM matches")
        database.writer.transact(lambda writer: writer.append_inputs([], [head]))
        return sql.inputs_after([start], 9)

    assert await database.read(read) == {start: [(0, head[3], "line")]}


async def test_a_backup_has_what_is_only_in_the_journal(database, store, tmp_path):
    await create(store, "m")
    await extend(store, "m")
    back_up(database.path, tmp_path / "backup")
    with reopen(tmp_path / "backup") as backup:
        assert await lines(MatchStore(backup), "m") == ["line"]


async def test_the_journal_does_not_bring_back_a_deleted_match(tmp_path):
    with reopen(tmp_path / "db") as database:
        await create(store := MatchStore(database), "live", "old")
        await extend(store, "live", "old")
        await end(store, "old")
        await store.delete_ended(-MINUTE, 9)
    with reopen(tmp_path / "db") as database:
        assert [number for number, *_ in database.all_inputs()] == [1]
