import asyncio
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from arbiter.cli.store import command
from arbiter.store import open_database
from arbiter.store.database import StoreError, schema
from arbiter.store.database.postgres import copy
from arbiter.store.matches import MatchStore
from tests.postgres import query
from tests.rpc.services.test_bot import next_with, play_out
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import eventually, free_port, serving
from tests.store.filling import MINUTE, append, create, end, extend, run

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


def copy_store(path, url):
    """Leaves nothing out, although these matches have no referee behind them."""
    return copy.copy_store(path, url, lambda _: ())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "arbiter.db"


@pytest.fixture
async def filled(store_url):
    """A store whose newest match has been deleted."""
    with closing(open_database(store_url)) as database:
        store = MatchStore(database)
        kept, _ = await create(store, "kept", "deleted", terms="tab\t \\N \\ line\n é")
        await append(store, (kept, "line"))
        await end(store, "deleted")
        await store.delete_ended(-MINUTE, 1)


async def test_matches_tokens_keys_and_a_tournament_go_on_after_the_copy(store_url, postgres_url):
    async with serving(store_url, operator_keys={KEY: ""}) as old:
        ann = await old.CreatePlayer(KEY, name="ann")
        match_id, tokens = await old.create(KEY, seed="replicas 17")
        await old.move(match_id, tokens)
        view, signer = await old.view(match_id, tokens[1]), await old.GetPublicKey()
        entrants = [{"playerId": ann.player.id}, {"houseBot": "random"}]
        created = await old.CreateTournament(
            KEY, colorClash={}, matches=2, decisionMs=600_000, entrants=entrants
        )
        await old.StartTournament(KEY, tournamentId=created.tournament.id)
        await next_with(old.Play(ann.key), "prompts")

    done = await asyncio.to_thread(CliRunner().invoke, command, ["copy", store_url, postgres_url])
    assert done.exit_code == 0 and " 2 matches\n" in done.output and " 1 players\n" in done.output

    async with serving(postgres_url, operator_keys={KEY: ""}) as new:
        assert await new.view(match_id, tokens[1]) == view and await new.GetPublicKey() == signer
        await new.finish(match_id, tokens)
        await new.CreatePlayer(KEY, name="bo")
        await play_out(new.Play(ann.key), 2)

        async def final():
            tournament = (await new.GetTournament(KEY, tournamentId=created.tournament.id)).tournament
            return tournament.HasField("end_time") and tournament.report

        report = await eventually(final)
        assert (report.matches, list(report.faults)) == (2, [])


async def test_every_row_of_every_table_arrives_and_numbers_go_on(
    filled, path, store_url, postgres_url, monkeypatch
):
    later = [*schema.migrations(), "CREATE TABLE later (place {serial}, word TEXT);"]
    monkeypatch.setattr(schema, "migrations", lambda: later)
    with closing(open_database(store_url)) as database:
        await run(database, "INSERT INTO later (word) VALUES (NULL), ('')")
    counts = copy_store(path, postgres_url)
    assert {*counts, "schema_versions"} == {name for (name,) in query(postgres_url, TABLES)}
    with closing(sqlite3.connect(path)) as source:
        for table in counts.keys() - {"inputs"}:
            rows = source.execute(f"SELECT * FROM {table}").fetchall()
            assert query(postgres_url, f"SELECT * FROM {table}") == rows and len(rows) == counts[table]
    assert query(postgres_url, "INSERT INTO later (word) VALUES ('new') RETURNING place") == [(3,)]
    with closing(open_database(postgres_url)) as database:
        assert await create(MatchStore(database), "new") == [("new", 3, 0, 0)]


async def test_inputs_arrive_with_their_times_from_packed_rows_and_from_the_journal(
    path, store_url, postgres_url
):
    async def inputs(store):
        return {
            match.id: [each[:3] for each in inputs] for match, inputs in await store.load(["live", "over"])
        }

    with closing(open_database(store_url)) as database:
        await create(store := MatchStore(database), "live", "over")
        for line in "first", "claim 1", "third", "fourth":
            await extend(store, "live", "over", line=line)
        await end(store, "over")
        before = await inputs(store)
    assert copy_store(path, postgres_url)["inputs"] == 9
    with closing(open_database(postgres_url)) as database:
        assert await inputs(MatchStore(database)) == before


def test_a_bad_row_leaves_the_target_untouched(filled, path, postgres_url):
    with closing(sqlite3.connect(path)) as source, source:
        source.execute("INSERT INTO deleted_players VALUES ('ann', 'no number')")
    with pytest.raises(StoreError, match=r"nothing was copied.*bigint"):
        copy_store(path, postgres_url)
    assert query(postgres_url, TABLES) == []


def test_rows_that_go_missing_undo_the_copy(filled, path, postgres_url):
    open_database(postgres_url).close()
    query(postgres_url, "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
    query(postgres_url, "CREATE TRIGGER lose BEFORE INSERT ON inputs FOR EACH ROW EXECUTE FUNCTION lose()")
    with pytest.raises(StoreError, match="0 of the 1 rows of inputs"):
        copy_store(path, postgres_url)
    assert query(postgres_url, "SELECT * FROM matches") == []


async def test_a_source_or_target_in_use_and_a_second_copy_are_refused(filled, path, store_url, postgres_url):
    with closing(open_database(store_url)), pytest.raises(StoreError, match="another arbiter is using it"):
        copy_store(path, postgres_url)
    async with serving(postgres_url):
        with pytest.raises(StoreError, match="a server is using it"):
            copy_store(path, postgres_url)
    copy_store(path, postgres_url)
    with pytest.raises(StoreError, match="not empty"):
        copy_store(path, postgres_url)


def test_a_missing_source_is_not_created_and_the_direction_is_checked(path, store_url):
    with pytest.raises(StoreError, match="there is no store"):
        copy_store(path, f"postgresql://127.0.0.1:{free_port()}/unused")
    done = CliRunner().invoke(command, ["copy", store_url, store_url])
    assert done.exit_code == 1 and "to postgresql://" in done.output
    assert list(path.parent.iterdir()) == []
