"""Server tournaments play what the offline runner plays, and finish whatever their bots do."""

import asyncio
import json
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from arbiter.core.randomness import seed_from_text
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.tournament.fixtures import Fixture
from arbiter.v1 import match_pb2
from arbiter.v1 import tournament_service_pb2 as pb
from tests.runtime.tournaments.steps import (
    begin,
    create,
    ended,
    first_legal,
    flooding,
    house,
    illegal,
    matches_of,
    new_player,
    plain,
    playing,
    silent,
)
from tests.servers import Client, eventually, refused, serving

BOTS = ["strategist", "random", "random", "strategist", "random"]
# The game, the system, the number of entrants, and the other terms.
CASES = [
    ("color-clash", "round-robin", 3, {"matches": 3}),
    ("color-clash", "round-robin", 4, {"matches": 3, "seats": 3}),
    ("color-clash", "gauntlet", 5, {"matches": 4, "seats": 4}),
    ("color-clash", "swiss", 5, {"matches": 2, "rounds": 4}),
    ("clash", "elimination", 5, {"matches": 3}),
    ("clash", "gauntlet", 2, {"matches": 400, "sprt": {"elo0": 0, "elo1": 100}}),
]


def offline(game, system, entrants, terms):
    flags = ["--game", game, "--system", system, "--seed", "both ways", "--no-duplicate", "--workers", "1"]
    flags += ["--set", "hands_to_win=1"] * (game == "color-clash")
    for name, value in terms.items():
        flags += [f"--{name}", *map(str, value.values() if name == "sprt" else [value])]
    for entrant in entrants:
        flags += ["--bot", f"{entrant['name']}={entrant['houseBot']}"]
    command = [sys.executable, "-m", "arbiter", "tournament", *flags, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)


async def test_every_system_gives_the_offline_runners_result_for_the_same_seed(server):
    for game, system, field, terms in CASES:
        entrants = house(*BOTS[:field])
        named = {"system": "TOURNAMENT_SYSTEM_" + system.upper().replace("-", "_"), "seed": "both ways"}
        id = await begin(server, entrants, **named, **terms, **({"clash": {}} if game == "clash" else {}))
        expected = await asyncio.to_thread(offline, game, system, entrants, terms)
        tournament = await ended(server, id)
        report = plain(tournament.report)

        assert tournament.seed_chosen
        assert (report["matches"], tournament.report.actions) == (expected["matches"], expected["actions"])
        assert (report["verdict"], report["comparison"]) == (expected["verdict"], expected["comparison"])
        rows = [
            row | {"kind": "house", "more_matches": row["more_matches"] or None}
            for row in report["standings"]
        ]
        assert rows == expected["standings"]
        cells = {(cell.pop("name"), cell.pop("opponent")): cell for cell in report["cross_table"]}
        assert cells == {
            (a, b): cell for a, row in expected["cross_table"].items() for b, cell in row.items()
        }
        assert [round["bouts"] for round in report["rounds"]] == [
            [bout | {"winner": bout["winner"] or ""} for bout in bouts] for bouts in expected["rounds"]
        ]
        if "sprt" in terms:
            assert report["sprt"].pop("finding") == "SPRT_FINDING_ELO1"
            assert report["sprt"].items() <= expected["sprt"].items()
            assert expected["sprt"]["finding"] == "elo1" and report["matches"] < terms["matches"]
        assert server.metric("arbiter_live_matches") == 0
        assert match_pb2.MATCH_STATE_LIVE not in {match.state for match in await matches_of(server, id)}


async def test_a_bot_that_is_absent_hangs_floods_or_cheats_is_reported_and_the_tournament_ends(server):
    async def run(answer):
        bot, key = await new_player(server, "bot")
        async with playing(server, key if answer else "", answer):
            limit = 600_000 if answer is illegal else 200
            id = await begin(server, [bot, *house("random")], matches=20, decisionMs=limit, seed="faults")
            return (await ended(server, id)).report

    *late, cheat = await asyncio.gather(*map(run, [None, silent, flooding, illegal]))
    for report in *late, cheat:
        assert [(row.name, row.wins, row.forfeits) for row in report.standings] == [
            ("random-0", 20, 0),
            ("bot", 0, 20),
        ]
        for faults in report.faults:
            for example in faults.examples:
                [departure] = (await server.view(example.match_id)).result.departures
                assert departure.seat == example.seat
                assert (await server.GetRecord(matchId=example.match_id)).record.digest
    for report in late:
        timeouts, withdrawals = report.faults
        assert (timeouts.cause, timeouts.matches, len(timeouts.examples)) == (pb.FAULT_CAUSE_TIMEOUT, 3, 3)
        assert "did not answer within 0.2 s" in timeouts.examples[0].detail
        assert (withdrawals.cause, withdrawals.matches) == (pb.FAULT_CAUSE_WITHDRAWN, 17)
    [faults] = cheat.faults
    assert (faults.name, faults.cause, faults.matches) == ("bot", pb.FAULT_CAUSE_ILLEGAL_ACTION, 20)
    assert "NOTHING_DRAWN_YET" in faults.examples[0].detail
    assert server.metric("arbiter_tournament_forfeits_total", cause="timeout") == 9
    await eventually(lambda: server.metric("arbiter_running_tournaments") == 0)


@pytest.mark.parametrize("action", [{}, {"move": 999}, {"deck": {}}], ids=["unset", "unknown", "other game"])
async def test_a_malformed_action_forfeits_on_a_unary_call_too_but_not_when_it_is_stale(server, action):
    bot, key = await new_player(server, "bot")
    id = await begin(server, [bot, *house("random")], matches=1, decisionMs=600_000, seed="a")
    [match] = await eventually(lambda: matches_of(server, id))

    async def owed():
        view = await server.view(match.match_id, key)
        return view.seat in view.to_act and view.decision

    decision = await eventually(owed)
    with refused("STALE_DECISION"):
        await server.SubmitAction(key, matchId=match.match_id, decision=decision + 1, action=action)
    with refused("INVALID_ACTION", "INVALID_ARGUMENT"):
        await server.SubmitAction(key, matchId=match.match_id, decision=decision, action=action)
    [departure] = (await server.view(match.match_id)).result.departures
    assert departure.cause == match_pb2.LEAVE_CAUSE_ILLEGAL_ACTION


async def test_a_revoked_entrant_forfeits_without_waiting_for_its_clock_and_the_others_play_on(server):
    bot, _ = await new_player(server, "bot")
    id = await begin(server, [bot, *house("random", "random")], seats=3, matches=6, decisionMs=600_000)
    await eventually(lambda: matches_of(server, id))
    await server.RevokePlayer(**bot)
    report = (await ended(server, id)).report
    [faults] = report.faults
    assert (faults.name, faults.cause, faults.matches) == ("bot", pb.FAULT_CAUSE_WITHDRAWN, 6)
    assert faults.examples[0].detail == "its key was revoked"
    assert sum(row.wins for row in report.standings if row.name != "bot") == 6


async def test_two_revoked_entrants_are_both_reported_and_neither_wins(server):
    bots = [(await new_player(server, name))[0] for name in ("ann", "bo")]
    id = await create(server, bots, matches=1, system="TOURNAMENT_SYSTEM_ELIMINATION")
    for bot in bots:
        await server.RevokePlayer(**bot)
    await server.StartTournament(tournamentId=id)
    report = (await ended(server, id)).report
    assert [(row.wins, row.forfeits) for row in report.standings] == [(0, 1), (0, 1)]
    assert "no winner" in report.verdict and not report.rounds[0].bouts[0].winner


async def test_two_absent_entrants_are_both_reported_and_neither_wins_their_only_match(server):
    bots = [(await new_player(server, name))[0] for name in ("ann", "bo")]
    report = (await ended(server, await begin(server, bots, matches=1, decisionMs=100))).report
    assert [(row.wins, row.forfeits) for row in report.standings] == [(0, 1), (0, 1)]
    assert [faults.cause for faults in report.faults] == [pb.FAULT_CAUSE_TIMEOUT] * 2
    assert "no winner" in report.verdict and report.matches == 1


@pytest.mark.parametrize(("answer", "wins"), [(first_legal, 1), (illegal, 0)])
async def test_a_walkover_in_a_pairings_only_match_stands_if_its_winner_can_move(store_url, answer, wins):
    async with serving(store_url) as server:
        (ann, ann_key), (bo, bo_key) = [await new_player(server, name) for name in ("ann", "bo")]
        async with playing(server, ann_key, illegal):
            id = await begin(server, [ann, bo], matches=1, decisionMs=600_000)
            await eventually(lambda: server.metric("arbiter_matches_started_total") == 2)
    # The next server finds the trial, and makes no other.
    async with serving(store_url) as server, playing(server, bo_key, answer):
        report = (await ended(server, id)).report
        assert report.matches == len(await matches_of(server, id)) == 1
        assert server.metric("arbiter_matches_started_total") == server.metric("arbiter_live_matches") == 0
    assert {row.name: (row.wins, row.forfeits) for row in report.standings} == {
        "ann": (0, 1),
        "bo": (wins, 1 - wins),
    }


async def test_cancelling_aborts_a_trial_too(server):
    (ann, ann_key), (bo, _) = [await new_player(server, name) for name in ("ann", "bo")]
    async with playing(server, ann_key, illegal):
        id = await begin(server, [ann, bo], matches=1, decisionMs=600_000)
        await eventually(lambda: server.metric("arbiter_matches_started_total") == 2)
    await server.CancelTournament(tournamentId=id)
    await ended(server, id)
    assert server.metric("arbiter_live_matches") == 0 and len(await matches_of(server, id)) == 1


async def test_cancelling_keeps_a_walkover_whose_trial_has_not_begun(server, monkeypatch):
    store, asked = server.replica.factory.store, asyncio.Event()

    async def with_no_room_for_a_trial(plan, tokens):
        if plan.request_id.endswith("/trial"):
            asked.set()
            raise Limits().reached("live_matches")
        return await store(plan, tokens)

    monkeypatch.setattr(server.replica.factory, "store", with_no_room_for_a_trial)
    (ann, ann_key), (bo, _) = [await new_player(server, name) for name in ("ann", "bo")]
    async with playing(server, ann_key, illegal):
        id = await begin(server, [ann, bo], matches=1, decisionMs=600_000)
        await asked.wait()
    await server.CancelTournament(tournamentId=id)
    assert (await ended(server, id)).report.matches == len(await matches_of(server, id)) == 1


async def test_an_aborted_match_is_not_rated_and_a_resigned_one_is(server):
    bot, key = await new_player(server, "bot")
    id = await begin(server, [bot, *house("random")], matchesAtOnce=2, decisionMs=600_000)
    await eventually(lambda: server.metric("arbiter_live_matches") == 2)
    aborted, resigned = await matches_of(server, id)
    await server.AbortMatch(matchId=aborted.match_id)
    await server.Resign(key, matchId=resigned.match_id)
    report = (await ended(server, id)).report
    assert (report.matches, [row.matches for row in report.standings]) == (2, [1, 1])
    assert [faults.cause for faults in report.faults] == [pb.FAULT_CAUSE_RESIGNED]


async def test_a_remote_bot_has_only_so_many_matches_at_once_and_takes_each_seat_equally(server):
    bot, key = await new_player(server, "bot")
    async with playing(server, key) as prompts:
        terms = {"system": "TOURNAMENT_SYSTEM_GAUNTLET", "seats": 3, "matches": 3, "matchesAtOnce": 2}
        id = await begin(server, [bot, *house("random", "random", "random")], **terms)
        assert not (await ended(server, id)).report.faults
    live, most = set(), 0
    for prompt in prompts:
        (live.discard if prompt.view.HasField("result") else live.add)(prompt.match_id)
        most = max(most, len(live))
    assert most == 2
    seats = Counter(list(match.names).index("bot") for match in await matches_of(server, id))
    assert seats == {0: 3, 1: 3, 2: 3}


async def test_a_tournament_keeps_32_matches_pending_at_most(server):
    bots = [(await new_player(server, f"bot-{n}"))[0] for n in range(4)]
    id = await begin(server, bots, matches=50, matchesAtOnce=32, decisionMs=600_000)
    await eventually(lambda: server.metric("arbiter_live_matches") >= 32)
    await server.CancelTournament(tournamentId=id)
    await ended(server, id)
    assert server.metric("arbiter_matches_started_total") == len(await matches_of(server, id)) == 32


async def test_a_tournament_waits_for_room_on_a_full_server(start_server):
    server = await start_server(policy=Policy(Limits(live_matches=2), poll_seconds=0.1))
    id = await begin(server, house("random", "random"), clash={}, matches=7)
    assert (await ended(server, id)).report.matches == server.metric("arbiter_matches_finished_total") == 7


@pytest.mark.parametrize("seed", ["", "a seed to keep quiet"])
async def test_no_answer_or_log_line_holds_the_tournaments_secret_or_seed(start_process, tmp_path, seed):
    process = start_process("--log-level", "debug")
    async with Client(process.address) as server:
        id = await begin(server, house("random", "random"), seed=seed)
        said = [update async for update in server.WatchTournament(tournamentId=id)]
        said += [await server.ListTournaments(), *(matches := await matches_of(server, id))]
        records = [(await server.GetRecord(matchId=match.match_id)).record for match in matches[::-1]]
    with closing(sqlite3.connect(tmp_path / "arbiter.db")) as database:
        [(secret,)] = database.execute("SELECT secret FROM tournaments")
    public = str(said) + process.log_path.read_text() + process.metrics_text()
    for hidden in filter(None, [secret, seed, seed_from_text(seed).hex()]):
        assert hidden not in public + str(records)
    for index, record in enumerate(records):
        assert record.secret == Fixture(0, index, (), index).secret(bytes.fromhex(secret)).hex()
        assert record.secret not in public
    assert records[0].log != records[1].log
