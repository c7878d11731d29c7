"""Every test here runs on SQLite and on PostgreSQL."""

import asyncio
import json
import time
from hashlib import sha256

import pytest

from arbiter.games import GAMES
from arbiter.match.header import Setup
from arbiter.store import matches, setups
from arbiter.store.commit import MAX_TOKENS_PER_SEAT
from arbiter.store.database import StoreError
from arbiter.store.history import MatchFilter
from arbiter.store.options import MatchOptions, Origin
from arbiter.store.rows import Batch, Grant, Summary
from arbiter.store.tournaments import NewTournament, TournamentStore
from tests.store.filling import (
    DIGEST,
    LAST,
    MINUTE,
    SETUP,
    append,
    create,
    end,
    extend,
    heads,
    lines,
    new_match,
    run,
)

AWKWARD = "'); DROP TABLE inputs; -- ? $1 %s \\u0000 \\ \" {a,b} é 🃏"


async def test_a_match_comes_back_as_it_was_stored(store):
    fields = {"creator": "me", "deal": "deal", "start_limit_ms": 2**40, "no_spectators": True}
    fields |= {"origin": Origin.LOBBY, "rated": True, "labels": {"text": AWKWARD}}
    setup = json.dumps({"settings": {"text": AWKWARD}}, ensure_ascii=False)
    digest = sha256(setup.encode()).hexdigest()
    [(_, number, _, _)] = await create(
        store, "m", terms=AWKWARD, setup=setup, setup_digest=digest, tokens={"hash": 1}, **fields
    )
    for index in range(12):
        await extend(store, "m", line=f"{index} {AWKWARD}")
    [(match, inputs)] = await store.load(["m", "missing"])
    assert MatchOptions.load(match.options) == MatchOptions(**fields)
    assert (match.number, match.terms, match.state, match.result) == (number, AWKWARD, "live", None)
    assert abs(match.created_ms - time.time() * 1000) < MINUTE and 0 <= match.age_ms < MINUTE
    assert [row[:2] for row in inputs] == [(index, f"{index} {AWKWARD}") for index in range(12)]
    assert await store.setup(digest) == setup
    assert await store.tokens("m") == {"hash": 1}


async def test_a_conflict_does_not_fail_the_group(store):
    one, two = await create(store, "one", "two")
    await append(store, (one, "first"))
    receipt = await append(store, (one, "late"), (two, "fine"), creations=[new_match("three")])
    assert (receipt.conflicts, list(receipt.created)) == ({"one"}, ["three"])
    assert (await lines(store, "one"), await lines(store, "two")) == (["first"], ["fine"])


async def test_of_racing_commits_exactly_one_takes_each_index(store):
    ids = [f"m{n}" for n in range(200)]
    new = await create(store, *ids)
    orders = {"up": new, "down": new[::-1], "mixed": new[::2] + new[1::2]}
    receipts = await asyncio.gather(
        *(append(store, *[(head, name) for head in order]) for name, order in orders.items())
    )
    for match, inputs in await store.load(ids):
        winners = [name for name, got in zip(orders, receipts, strict=True) if match.id not in got.conflicts]
        assert len(winners) == 1 and [row.line for row in inputs] == winners


async def test_catching_up_reads_only_what_is_new(store):
    await create(store, "one", "two")
    (behind, _), _, (_, level) = [await extend(store, "one", "two", line=f"line {n}") for n in range(3)]
    newer = await store.inputs_after([behind, level])
    assert {head: [row.line for row in rows] for head, rows in newer.items()} == {
        behind: ["line 1", "line 2"]
    }


async def test_a_request_creates_one_match_however_often_it_is_sent(store):
    batches = [Batch("a", creations=[new_match(f"{n}{m}", request="r") for m in "xy"]) for n in range(3)]
    created = [id for receipt in await asyncio.gather(*map(store.commit, batches)) for id in receipt.created]
    assert created == [await store.id_of_request("r")]
    assert await store.id_of_request("another") is None


async def test_a_failed_transaction_leaves_nothing_and_the_store_goes_on(database, store):
    def work(sql):
        sql.run("INSERT INTO catalogs VALUES ('kept', 'no')")
        sql.run("INSERT INTO catalogs VALUES ('kept', 'twice')")

    def faulty(sql):
        sql.run("INSERT INTO catalogs VALUES ('kept', 'no')")
        raise KeyError

    with pytest.raises(StoreError):
        await database.write(work)
    with pytest.raises(KeyError):
        await database.write(faulty)
    await create(store, "m")
    assert await run(database, "SELECT * FROM catalogs") == []


async def test_a_timeout_commits_only_under_its_drivers_valid_lease(store):
    await store.renew_lease("a", MINUTE)
    await store.renew_lease("b", MINUTE)
    [ours], [theirs] = await create(store, "ours"), await create(store, "theirs", driver="b")
    receipt = await append(
        store, (ours, "timeout"), (theirs, "timeout"), leased=["ours", "theirs"], made_at=1e18
    )
    assert receipt.unleased == receipt.conflicts == {"theirs"}
    await store.renew_lease("a", -1)
    [ours] = await heads(store, "ours")
    assert (await append(store, (ours, "timeout"), leased=["ours"], made_at=1e18)).unleased == {"ours"}
    assert (await lines(store, "ours"), await lines(store, "theirs")) == (["timeout"], [])


async def test_a_timeout_that_the_store_kept_waiting_is_dropped(store):
    await store.renew_lease("a", MINUTE)
    one, two = await create(store, "one", "two")
    receipt = await append(
        store, (one, "timeout"), (two, "move"), leased=["one"], made_at=time.monotonic() - 2
    )
    assert receipt.unleased == {"one"}
    assert (await lines(store, "one"), await lines(store, "two")) == ([], ["move"])


async def test_only_the_unfinished_matches_of_a_lapsed_driver_are_adopted(store):
    assert (await store.renew_lease("a", MINUTE)).lapsed
    await create(store, "live", "over")
    await end(store, "over")
    hold = await store.renew_lease("b", MINUTE)
    assert hold.adopted == [] and 0 < hold.others["a"] <= MINUTE
    assert not (await store.renew_lease("a", -1)).lapsed
    assert (await store.renew_lease("b", MINUTE))[:2] == (False, ["live"])
    assert (await store.renew_lease("a", MINUTE))[:2] == (True, [])
    assert (await store.ids_of_driver("a"), await store.ids_of_driver("b")) == ([], ["live"])
    await store.release_lease("b")
    assert (await store.renew_lease("a", MINUTE)).adopted == ["live"]


async def test_racing_drivers_adopt_each_match_once_and_a_few_at_a_time(store, monkeypatch):
    monkeypatch.setattr(matches, "MAX_ADOPTED", 7)
    ids = [f"m{n:02}" for n in range(60)]
    await create(store, *ids[:30], driver="gone")
    await create(store, *ids[30:], driver="lost")
    adopted = []
    while holds := [
        h for h in await asyncio.gather(*(store.renew_lease(d, MINUTE) for d in "abc")) if h.adopted
    ]:
        assert all(len(hold.adopted) <= 7 for hold in holds)
        adopted += [id for hold in holds for id in hold.adopted]
    assert sorted(adopted) == ids


async def test_a_seats_oldest_tokens_make_way_and_no_racing_token_is_lost(store):
    await create(store, "m", tokens={"old": 0, "other": 1})
    await asyncio.gather(*(store.add_tokens("m", {f"new{n}": 0}) for n in range(MAX_TOKENS_PER_SEAT)))
    assert await store.tokens("m") == {"other": 1} | {f"new{n}": 0 for n in range(MAX_TOKENS_PER_SEAT)}


async def test_a_grant_commits_only_with_its_claim(store):
    [head] = await create(store, "m")
    for player in "ann", "bo":
        await append(store, (head, "claim"), grants={"m": Grant(f"{player}'s", 1, player)})
    assert await store.tokens("m") == {"ann's": 1}
    assert (await store.ids_of_player("ann"), await store.ids_of_player("bo")) == (["m"], [])


async def test_an_older_summary_never_replaces_a_newer(store):
    await create(store, "m", state="waiting")
    [older], [newer] = await extend(store, "m"), await extend(store, "m")
    seats = '[["ann", "", "", false]]'
    for summary in Summary(newer, "live", seats, ""), Summary(older, "waiting", "", ""):
        await append(store, summaries=[summary])
    [(match, _)] = await store.load(["m"])
    assert (match.state, match.claimed_seats, match.result) == ("live", seats, None)


async def test_an_ended_match_leaves_its_players_list_and_frees_its_deal(store):
    await create(store, "one", "two", owners=("ann",), deal="deal")
    assert [match.id for match in (await store.page_of_player("ann", LAST, 9)).matches] == ["two", "one"]
    await end(store, "one", released=[("ann", "one")])
    assert await store.ids_of_player("ann") == ["two"] and await store.deal_in_play("deal")
    await end(store, "two")
    assert not await store.deal_in_play("deal") and await store.page_of_player("ann", LAST, 9) == ([], 0)


async def test_retention_deletes_only_old_ended_matches_and_never_reuses_a_number(database, store):
    created = await create(store, "live", "recent", "old", "older", owners=("ann",))
    numbers = [head[1] for head in created]
    await extend(store, "live")
    await end(store, "old", "older")
    await run(database, "UPDATE matches SET ended_ms = ended_ms - ?", 10 * MINUTE)
    await end(store, "recent")
    assert [await store.delete_ended(5 * MINUTE, 1) for _ in range(3)] == [1, 1, 0]
    assert await run(database, "SELECT match_number FROM tags ORDER BY 1") == [*zip(numbers[:2])]
    assert await run(database, "SELECT 1 FROM inputs WHERE match_number >= ?", numbers[2]) == []
    assert await lines(store, "live") == await lines(store, "recent") == ["line"]
    assert (await create(store, "new"))[0][1] > max(numbers)


async def test_a_setup_is_deleted_once_nothing_has_it_and_comes_back_with_its_next_match(
    database, store, monkeypatch
):
    monkeypatch.setattr(setups, "SWEEP_ROWS", 2)
    await create(store, "oldest", setup_digest="rare")
    for digest in "gone", "gone too", "also gone", "a tournament's":
        await create(store, digest, setup_digest=digest)
        await end(store, digest)
    await create(store, *"abcde")
    cup = NewTournament("cup", None, "", "a tournament's", "", "", "")
    await TournamentStore(database).create(cup, SETUP, most_unfinished=1)
    assert await store.delete_ended(-MINUTE, 9) == 4
    await store.delete_unused_setups()
    kept = await run(database, "SELECT digest FROM setups")
    assert sorted(kept) == [(DIGEST,), ("a tournament's",), ("rare",)]
    await create(store, "again", setup_digest="gone")
    assert await run(database, "SELECT body FROM setups WHERE digest = 'gone'") == [(SETUP,)]


async def test_a_catalog_is_stored_once_for_all_its_setups_and_goes_with_the_last(database, store):
    clash = GAMES["clash"]
    caps = [{"format": {"max_total_tier": tier, "max_stage3_cards": 1}} for tier in range(10, 20)]
    made = [Setup(clash, clash.load_settings(settings)) for settings in caps]
    for setup in made:
        await create(store, setup.digest, setup_digest=setup.digest, setup=setup.text)
    assert [await store.setup(setup.digest) for setup in made] == [setup.text for setup in made]
    assert await run(database, "SELECT max(length(body)) < 300 FROM setups") == [(True,)]
    for some, kept in (made[1:], [(made[0].catalog_digest,)]), (made[:1], []):
        await end(store, *[setup.digest for setup in some])
        await store.delete_ended(-MINUTE, 99)
        await store.delete_unused_setups()
        assert await run(database, "SELECT digest FROM catalogs") == kept


async def test_a_setup_that_is_taken_up_during_a_sweep_is_kept(database, store, monkeypatch):
    await run(database, "INSERT INTO setups (digest, body) VALUES ('digest', 'setup')")
    read = database.read

    async def read_and_then_create(work):
        if (found := await read(work)) == {}:
            await create(store, "late")
        return found

    monkeypatch.setattr(database, "read", read_and_then_create)
    await store.delete_unused_setups()
    assert await run(database, "SELECT id FROM matches JOIN setups ON digest = setup_digest") == [("late",)]


@pytest.mark.parametrize("text", ["m\0", AWKWARD + "\0" + "x" * 100_000], ids=["nul", "long"])
async def test_looking_for_any_text_finds_nothing_and_fails_nothing(store, text):
    await create(store, "match", request="match", owners=("match",))
    assert await store.load([text]) == await store.load([]) == await store.ids_of_player(text) == []
    assert await store.id_of_request(text) is None
    for wanted in MatchFilter(player_id=text), MatchFilter(game=text), MatchFilter(labels={text: text}):
        assert await store.page(wanted, 2**63 - 1, 1) == ([], 0)
