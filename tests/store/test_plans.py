"""No statement's work grows with the store. Work is counted by the database, and not timed."""

import pytest

from arbiter.match.outcome import MatchState
from arbiter.store import history
from arbiter.store.database.postgres.sql import PostgresSql
from arbiter.store.erasure import ErasureStore
from arbiter.store.feed import Cursor
from arbiter.store.history import MatchFilter
from arbiter.store.invitations import InvitationStore
from arbiter.store.leaderboards import TOP, Leaderboards, Place
from arbiter.store.matches import MatchStore
from arbiter.store.players import NewPlayer, PlayerStore
from arbiter.store.presence import PresenceStore
from arbiter.store.ratings import Pool, RatingStore
from arbiter.store.rows import Addressed, Batch, Grant, Summary
from arbiter.store.tickets import TicketStore
from arbiter.store.tournaments import TournamentStore
from tests.store.filling import LAST, MINUTE, new_match, run

ROWS = 6000
FILL = [
    "INSERT INTO matches (id, setup_digest, terms, secret, commitment, no_spectators, creator, request, deal,"
    " start_limit_ms, tokens, created_ms, driver, game, state, ended_ms, feed_position)"
    " SELECT 'm' || n, '', '', '', '', 0, '', 'r' || n, 'd' || n, 0, '[]', 0, 'a', 'g' || (n % 3),"
    " CASE WHEN n % 2 = 0 THEN 'finished' ELSE 'live' END, CASE WHEN n % 2 = 0 THEN n END,"
    " CASE WHEN n % 2 = 0 THEN n END FROM given",
    "INSERT INTO tags SELECT 'player p' || (n % 2), n FROM given",
    "INSERT INTO inputs (match_number, position, line, at_ms, checksum)"
    " SELECT n / 3, n % 3, 'line', 0, 0 FROM given",
    "INSERT INTO input_counts SELECT n, 3 FROM given",
    "INSERT INTO owners SELECT 'p' || n, n FROM given",
    "INSERT INTO players (id, name, external_id, guest, created_ms)"
    " SELECT 'p' || n, '', 'e' || n, n % 2, n FROM given",
    "INSERT INTO ratings SELECT 'p' || n, 'g' || (n % 3), n, n, 1, nullif(n % 2 * (n / 100), 0), ''"
    " FROM given",
    "INSERT INTO rating_pools (game, name, created_ms) SELECT 'g' || (n % 3), 's' || n, n FROM given",
    "UPDATE matches SET rating_due = 1 FROM given WHERE number = n AND n % 2 = 1",
    """UPDATE matches SET rating_due = 1, terms = '{"seats": [["", "", "p3"], ["", "", "p5"]]}',"""
    " result = '[0, [], null]' FROM given WHERE number = n AND n % 2 = 0 AND n > 5990",
    "INSERT INTO player_keys SELECT 'p' || n, 'hash', 1, 0, 0 FROM given",
    "INSERT INTO invitations SELECT n, 1, 'p' || (n / 5), 'p' || n, '', n % 2 FROM given",
    "INSERT INTO presence SELECT 'm' || n, 'a', '0 1' FROM given",
    "INSERT INTO deleted_players (id) SELECT 'd' || n FROM given",
    "INSERT INTO tournaments (id, fingerprint, setup, terms, secret, entrants, state, created_ms, ended_ms)"
    " SELECT 't' || n, '', '', '', '', '', 'finished', 0, n FROM given",
    "INSERT INTO fixtures (tournament, pairing, match_index, seating, request, result)"
    " SELECT n / 3, 0, 0, '', 'r' || n, '' FROM given",
]
FILTERS = [
    MatchFilter(player_id, labels, game, state)
    for player_id in ("", "p1", "nobody")
    for labels in ({}, {"no": "match"})
    for game in ("", "g1", "none")
    for state in (None, MatchState.LIVE, MatchState.FINISHED, MatchState.ABORTED)
]
TUPLES_READ = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
    " WHERE relnamespace = 'public'::regnamespace"
)


class Counting:
    """Notes the rows that PostgreSQL reads for each transaction, or SQLite's steps in twenties."""

    def __init__(self, database):
        self.costs = []
        self._database = database

    async def write(self, work):
        def counted(sql):
            if isinstance(sql, PostgresSql):
                sql.last, sql.defer = lambda: sql, lambda later: later(sql)
                [(before,)], result, [(after,)] = sql.run(TUPLES_READ), work(sql), sql.run(TUPLES_READ)
                self.costs.append(after - before)
            else:
                steps = []
                sql.connection.set_progress_handler(lambda: steps.append(1), 20)
                result = work(sql)
                self.costs.append(len(steps))
            return result

        return await self._database.write(counted)

    read = write


def calls(database):
    matches, players, tournaments = MatchStore(database), PlayerStore(database), TournamentStore(database)
    erasure, ratings = ErasureStore(database), RatingStore(database)
    boards = Leaderboards(database)
    batch = Batch(
        "a",
        inputs=[("m11", 11, 3, 0, "line"), (f"m{ROWS}", ROWS, 0, 0, "first"), ("m13", 13, 0, 0, "taken")],
        leased=["m11"],
        grants={"m11": Grant("hash", 0, "p1")},
        creations=[
            new_match("new", request="new", owners=("p1",), labels={"a": "b"}),
            new_match("invites", addressed=Addressed({1: "p3"}, "p5")),
            new_match("not", tickets=("hash", "gone")),
        ],
        summaries=[Summary(("m15", 15, 3, 0), "finished", '[[""], [""]]', "won")],
        released=[("p15", "m15")],
    )
    return [
        (matches.renew_lease, "a", MINUTE),
        (matches.renew_lease, "b", MINUTE),
        (matches.commit, Batch("a", [("m17", 17, 3, 0, "line"), (f"m{ROWS - 1}", ROWS - 1, 0, 0, "first")])),
        (matches.commit, batch),
        (matches.load, ["m11", "m12"]),
        (matches.inputs_after, [("m11", 11, 1, 0), ("m12", 12, 3, 0), ("m13", 13, 9, 0)]),
        (matches.fold_tallies,),
        (matches.load_after, 3000, 5),
        (matches.tokens, "m11"),
        (matches.id_of_request, "r11"),
        *[(matches.page, wanted, LAST, 5) for wanted in FILTERS],
        (matches.results, None, 5),
        (matches.results, Cursor(3000, 3000), 5),
        (matches.page_of_player, "p11", LAST, 5),
        (matches.ids_of_player, "p11"),
        (matches.ids_of_driver, "b"),
        (matches.deal_in_play, "d12"),
        (matches.delete_ended, MINUTE, 5),
        (InvitationStore(database).addressees, "m11"),
        (InvitationStore(database).open_to, "p3", LAST, 3),
        (PresenceStore(database, "a").publish, {"m11": [], "m13": [1]}),
        (PresenceStore(database, "b").elsewhere, ["m11", "m13"]),
        (ratings.delay_ms,),
        (ratings.count, 3),
        (ratings.reset, Pool("g0"), "p9"),
        (boards.pools, "g1", LAST, 5),
        (boards.standing, Pool("g0"), "p3003"),
        (boards.below, Pool("g1"), TOP, 5),
        (boards.below, Pool("g1"), Place(1, 1, 1, "p103"), 5),
        (boards.above, Pool("g1"), Place(1, 1, 1, "p103"), 5),
        (boards.around, Pool("g1"), Place(1, 1, 30, "p3001"), 5),
        (TicketStore(database).in_queue, "pool"),
        (TicketStore(database).standings, ["p1"], "g1", ""),
        (players.load, ["p1", "p2"]),
        (players.page, LAST, 5),
        (players.create, NewPlayer("new", "", "new", request="r"), "hash"),
        (players.with_external_id, "e1"),
        (players.add_key, "p1", "other", MINUTE),
        (players.live_keys, "p1"),
        (players.revoke_key, "p1", "hash"),
        (players.revoke, "p1"),
        (erasure.begin, "p1", 0),
        (erasure.due, 5),
        (erasure.matches_left, "p1", 5),
        (erasure.erase_names, "p1", {"m11": (), "m13": ()}),
        (erasure.erased_since, 0),
        (erasure.finish, "p1"),
        (players.delete_guests, MINUTE, 5),
        (players.delete_guests, LAST, 5),
        (tournaments.get, "t7"),
        (tournaments.page, LAST, 5, "running"),
        (tournaments.fixtures, "t7", LAST, 5),
        (tournaments.uncounted, "t7"),
        (tournaments.results, "t7", 0, 5),
        (tournaments.adopt, "a"),
        (tournaments.delete_ended, MINUTE, 5),
    ]


@pytest.mark.parametrize(
    ("url", "statistics"),
    [("sqlite", "none"), ("postgres", "none"), ("postgres", "stale"), ("postgres", "fresh")],
    indirect=["url"],
)
async def test_no_call_reads_a_whole_table(database, statistics, monkeypatch):
    monkeypatch.setattr(history, "MAX_SCANNED", 20)
    monkeypatch.setattr("arbiter.store.leaderboards.MAX_RANK_COUNTED", 20)
    rows = [(n,) for n in range(1, ROWS + 1)]
    for part, moment in (rows[:4], "stale"), (rows[4:], "fresh"):
        await database.write(
            lambda sql, part=part: [sql.run_with("n", part, statement) for statement in FILL]
        )
        if statistics == moment:
            await run(database, "ANALYZE")
    await TicketStore(database).add("pool", "", "", False, "hash", MINUTE)
    counting = Counting(database)
    costly = []
    for call, *arguments in calls(counting):
        await call(*arguments)
        costly += [(call.__qualname__, cost) for cost in counting.costs if cost > 200]
        counting.costs.clear()
    assert not costly, str(costly)
    await counting.read(lambda sql: sql.run("SELECT 1 FROM matches WHERE creator = 'nobody'"))
    assert counting.costs[0] > 200, "a scan must show"
