import asyncio
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest

from arbiter.core.refusal import Refusal
from arbiter.store import open_database
from arbiter.store.database import StoreError, Topic
from arbiter.store.database.checksums import input_checksum
from arbiter.store.database.postgres import connection as postgres_connection
from arbiter.store.database.postgres.connection import PostgresConnection
from arbiter.store.history import MatchFilter
from arbiter.store.matches import MatchStore
from arbiter.store.rows import Summary
from tests.postgres import Cluster, query
from tests.servers import eventually, free_port
from tests.store.filling import DIGEST, SETUP, append, create, end, extend, lines, run

OURS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'arbiter'"


@pytest.fixture
def url(postgres_url):
    return postgres_url


@pytest.fixture
def other(url):
    """A second replica's connections."""
    with closing(open_database(url)) as database:
        yield database


def test_replicas_that_start_together_migrate_once(url):
    query(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_isolation = serializable")
    with ThreadPoolExecutor(6) as threads, ExitStack() as stack:
        for database in threads.map(open_database, [url] * 6):
            stack.callback(database.close)
    assert query(url, "SELECT count(*) FROM schema_versions WHERE version = 1") == [(1,)]


def test_another_programs_table_is_left_alone(url):
    query(url, "CREATE TABLE matches (sulphur TEXT)")
    with pytest.raises(StoreError, match='"matches" already exists'):
        open_database(url)
    assert query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("matches",)]


def test_a_database_that_cannot_hold_every_name_is_refused(postgres):
    with pytest.raises(StoreError, match="must be UTF8"):
        open_database(postgres.create_database("ENCODING LATIN1 TEMPLATE template0"))


@pytest.mark.parametrize(
    ("mode", "setting"),
    [("transaction", ""), ("transaction", "server_round_robin = 1"), ("statement", "")],
)
def test_a_pooler_that_shares_sessions_is_refused_before_anything_is_set(postgres, url, mode, setting):
    with postgres.pooled(url, mode, setting) as pooled:
        # Other clients have left several sessions in the pool.
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(query, [pooled] * 3, ["SELECT pg_sleep(0.2)"] * 3))
        with pytest.raises(StoreError, match=r"pooler in transaction or statement mode.*pool_mode = session"):
            open_database(pooled)
        assert {query(pooled, "SHOW statement_timeout")[0] for _ in range(6)} == {("0",)}


async def test_a_pooler_in_session_mode_carries_commits_and_notifications(postgres, url, other):
    heard = []
    with postgres.pooled(url, "session") as pooled, closing(open_database(pooled)) as database:
        database.listen(lambda *news: heard.append(news))
        await create(MatchStore(database), "m")
        await reach(other, heard)
        assert await run(other, "SELECT id FROM matches") == [("m",)]


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StoreError, match=r"pip install .*\[postgres\]"):
        open_database(f"postgresql://127.0.0.1:{free_port()}/db")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("hunter2@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("hunter2@127.0.0.1:{closed}/postgres", "Connection refused"),
        ("hunter2%zz@127.0.0.1:{port}/postgres", "percent-encode"),
        ("a@hunter2@127.0.0.1:{port}/postgres", "percent-encode"),
        ("hunter2/b@127.0.0.1:{port}/postgres", "percent-encode"),
        ("x@127.0.0.1:{port}/postgres?passwd=hunter2", "options that libpq knows"),
    ],
)
def test_no_error_shows_the_password(postgres, rest, cause):
    with pytest.raises((StoreError, Refusal), match=cause) as caught:
        open_database("postgresql://arbiter:" + rest.format(port=postgres.port, closed=free_port()))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_commits_are_synchronous_whatever_the_default(url, default, used):
    query(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = {default}")
    with closing(open_database(url)) as database:
        assert await run(database, "SHOW synchronous_commit") == [(used,)]


async def test_a_commit_of_moves_and_a_catch_up_take_one_round_trip_each(store, monkeypatch):
    await create(store, "one", "two")
    one, two = await extend(store, "one", "two")
    trips, exchange = [], PostgresConnection.exchange
    monkeypatch.setattr(
        PostgresConnection, "exchange", lambda own, sent: trips.append(sent) or exchange(own, sent)
    )
    await append(
        store, (one, "move"), summaries=[Summary(two, "finished", "", "won")], released=[("p", "two")]
    )
    assert len(trips) == 1
    assert list(await store.inputs_after([one])) == [one]
    assert len(trips) == 2


async def test_a_deleted_match_takes_no_more_inputs(database, store):
    [head] = await create(store, "m")
    await end(store, "m")
    await store.delete_ended(-1000, 1)
    assert (await append(store, (head, "stale"))).conflicts == {"m"}
    assert await run(database, "SELECT * FROM inputs") == []


async def test_a_replica_that_is_ahead_of_a_restored_database_leaves_no_gap(store):
    [(id, number, _, _)] = await create(store, "m")
    assert (await append(store, ((id, number, 1, 0), "second"))).conflicts == {"m"}


async def test_losing_a_race_at_the_last_instant_does_not_fail_the_group(url, store):
    one, two = await create(store, "one", "two")
    with psycopg.connect(url) as rival:
        checksum = input_checksum(one[1], 0, 0, "first")
        rival.execute("INSERT INTO inputs VALUES (%s, 0, 0, %s, 'first')", [one[1], checksum])
        appending = asyncio.create_task(append(store, (one, "late"), (two, "fine")))
        await eventually(lambda: query(url, f"SELECT 1 {OURS} AND wait_event_type = 'Lock'"))
    assert (await appending).conflicts == {"one"}
    assert (await lines(store, "one"), await lines(store, "two")) == (["first"], ["fine"])


async def test_a_sweep_waits_for_a_creation_that_has_found_its_setup_in_place(url, store):
    await create(store, "old")
    await end(store, "old")
    await store.delete_ended(-1000, 1)
    with psycopg.connect(url) as rival:
        rival.execute("INSERT INTO setups VALUES (%s, 'setup') ON CONFLICT DO NOTHING", [DIGEST])
        sweeping = asyncio.create_task(store.delete_unused_setups())
        await eventually(lambda: query(url, f"SELECT 1 {OURS} AND wait_event_type = 'Lock'"))
        rival.execute(
            "INSERT INTO tournaments (id, fingerprint, setup, terms, secret, entrants, state, created_ms)"
            " VALUES ('cup', '', %s, '', '', '', 'open', 0)",
            [DIGEST],
        )
    await sweeping
    assert await store.setup(DIGEST) == SETUP


async def test_huge_numbers_and_broken_text_are_only_values(store):
    await create(store, "m")
    assert [match.id for match in (await store.page(MatchFilter(), 10**30, 5)).matches] == ["m"]
    assert await store.load(["\ud800"]) == await store.ids_of_player("\ud800") == []


async def test_a_read_sees_one_snapshot(url, database):
    def work(sql):
        before = sql.run("SELECT * FROM setups")
        query(url, "INSERT INTO setups VALUES ('new', '')")
        return before, sql.run("SELECT * FROM setups")

    assert await database.read(work) == ([], [])


async def tell(database, topic, keys):
    await database.write(lambda sql: sql.notify(topic, keys))


async def reach(teller, heard):
    async def arrived():
        await tell(teller, Topic.QUEUE, ["hello"])
        return (Topic.QUEUE, ["hello"]) in heard

    heard.clear()
    await eventually(arrived)


async def test_others_hear_any_number_of_keys_and_nobody_hears_itself(url, database, other):
    heard = []
    database.listen(lambda *news: heard.append(news))
    await reach(other, heard)
    await tell(database, Topic.PLAYER, ["own"])
    for junk in "", "someone newer-topic 1":
        query(url, "SELECT pg_notify('arbiter', %s)", junk)
    keys = [str(10**12 + n) for n in range(4096)]
    await tell(other, Topic.MATCH, [*keys[:9], "x" * 9000, *keys[9:]])
    await eventually(lambda: heard[-1][1][-1] == keys[-1])
    assert [key for topic, got in heard if topic is not Topic.QUEUE for key in got] == keys


async def test_a_restart_between_calls_fails_none_and_listening_resumes(postgres, database, store, other):
    heard = []
    database.listen(lambda *news: heard.append(news))
    [head] = await create(store, "m")
    await reach(other, heard)
    postgres.crash()
    with pytest.raises(StoreError, match="cannot connect"):
        await append(MatchStore(other), (head, "lost"))
    postgres.start()
    await append(store, (head, "kept"))
    assert await lines(store, "m") == ["kept"]
    await reach(other, heard)


async def test_a_hung_server_fails_a_whole_queue_of_calls_at_once(postgres, url, monkeypatch):
    monkeypatch.setattr(postgres_connection, "ANSWER_SECONDS", 1.0)
    with closing(open_database(url)) as database:
        store = MatchStore(database)
        await eventually(lambda: _succeeds(store.load(["m"])))
        with postgres.hung():
            # Waiting in turn, these would take over three minutes.
            calls = asyncio.gather(*(store.load(["m"]) for _ in range(300)), return_exceptions=True)
            errors = await asyncio.wait_for(calls, 30)
        assert all(isinstance(error, StoreError) for error in errors)
        assert any("did not answer" in str(error) for error in errors)
        await eventually(lambda: _succeeds(store.load(["m"])))


async def _succeeds(call):
    return not isinstance((await asyncio.gather(call, return_exceptions=True))[0], StoreError)


async def test_a_replica_paused_in_a_transaction_loses_it_and_later_tries_again(store, other):
    [head] = await create(store, "m")
    locked, resumed = threading.Event(), threading.Event()

    def paused(sql):
        conflicts = sql.append_inputs([(*head, "paused")])
        locked.set()
        resumed.wait(60)
        return conflicts

    writing = asyncio.create_task(other.write(paused))
    await eventually(locked.is_set)
    try:
        assert not (await append(store, (head, "awake"))).conflicts
    finally:
        resumed.set()
    assert await writing == {"m"}
    assert await lines(store, "m") == ["awake"]


async def test_a_replica_paused_halfway_through_sending_is_cut_off(url, store):
    [head] = await create(store, "m")
    with closing(psycopg.connect(url, application_name="arbiter")) as paused:
        paused.pgconn.enter_pipeline_mode()
        paused.pgconn.send_query_params(b"INSERT INTO inputs VALUES (%d, 0, 0, 0, 'paused')" % head[1], [])
        paused.pgconn.send_flush_request()
        paused.pgconn.flush()
        assert paused.pgconn.get_result().command_tuples == 1
        assert not (await append(store, (head, "awake"))).conflicts
    assert await lines(store, "m") == ["awake"]


async def test_another_programs_lock_fails_the_call_and_is_not_broken(url, store):
    with psycopg.connect(url) as operator:
        operator.execute("LOCK matches")
        with pytest.raises(StoreError, match="lock timeout"):
            await create(store, "m")
        assert operator.execute("SELECT count(*) FROM matches").fetchone() == (0,)


async def test_the_loser_of_a_deadlock_is_run_again(url, database, other):
    query(url, "INSERT INTO leases VALUES ('x', 0), ('y', 0)")
    both, tries = threading.Barrier(2), []

    def bump(sql, first, second):
        tries.append(first)
        sql.run("UPDATE leases SET expires_ms = expires_ms + 1 WHERE driver = ?", first)
        if tries.count(first) == 1:
            both.wait(30)
        sql.run("UPDATE leases SET expires_ms = expires_ms + 1 WHERE driver = ?", second)

    await asyncio.gather(
        database.write(lambda sql: bump(sql, *"xy")), other.write(lambda sql: bump(sql, *"yx"))
    )
    assert len(tries) > 2 and query(url, "SELECT expires_ms FROM leases") == [(2,), (2,)]


async def test_a_commit_whose_outcome_is_unknown_is_never_run_again(url, database):
    tries = []

    def work(sql):
        tries.append(1)
        sql.last().run("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(1)")

    with pytest.raises(StoreError, match="lost PostgreSQL"):
        await database.write(work)
    assert tries == [1]


async def test_a_commit_that_no_synchronous_standby_has_is_neither_acknowledged_nor_shown(monkeypatch):
    # A cancelled wait for the standby would count as a commit, so no timeout of ours may cancel it.
    monkeypatch.setattr(
        postgres_connection, "_CONFIGURE", postgres_connection._CONFIGURE.replace("'4s'", "'1s'")
    )
    monkeypatch.setattr(postgres_connection, "ANSWER_SECONDS", 2)
    with Cluster() as cluster:
        open_database(url := cluster.create_database()).close()
        query(url, "ALTER SYSTEM SET synchronous_standby_names = absent")
        cluster.crash()
        cluster.start()
        with closing(open_database(url)) as database:
            with pytest.raises(StoreError, match="did not answer"):
                await database.write(lambda sql: sql.last().run("INSERT INTO setups VALUES ('new', '')"))
            assert query(url, f"SELECT 1 {OURS} AND wait_event = 'SyncRep'")
            assert await database.read(lambda sql: sql.run("SELECT * FROM setups")) == []


async def test_closing_leaves_no_session(url):
    with closing(open_database(url)) as database:
        database.listen(lambda *_: None)
        await asyncio.gather(*(run(database, "SELECT 1") for _ in range(20)))
        assert 1 <= len(query(url, f"SELECT pid {OURS}")) <= 4
    await eventually(lambda: not query(url, f"SELECT pid {OURS}"))
