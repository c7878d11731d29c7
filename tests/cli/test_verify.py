import asyncio
import copy
import hashlib
import json

import pytest
from click.testing import CliRunner
from google.protobuf.json_format import MessageToDict

from arbiter.cli import arbiter
from arbiter.games import GAMES
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import Leave
from arbiter.match.record import record_of
from arbiter.match.referee import Referee
from arbiter.wire.record import record_to_json
from tests.servers import refused, serving

ENTROPY = ["a1" * 32, "b2" * 16]


async def play_both_games(store):
    async with serving(store) as server:
        seats = [{"name": "ann"}, {"name": "zoë"}]
        created = await server.CreateMatch(
            colorClash={}, seats=seats, waitForJoins=True, clock={"decisionMs": 600_000}
        )
        match, tokens = created.match, created.seat_tokens
        for token, entropy in zip(tokens, ENTROPY, strict=True):
            await server.JoinMatch(token, matchId=match.id, entropy=entropy, commitment=match.commitment)
        await server.finish(match.id, tokens)
        battle, _ = await server.create(clash={}, seats=[{"houseBot": "random"}] * 2)
        async for _ in server.WatchMatch(matchId=battle):
            pass
        return match.commitment, *[
            MessageToDict((await server.GetRecord(matchId=id)).record) for id in (match.id, battle)
        ]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The commitment that a player saved, that match's record, and a battle's."""
    return asyncio.run(play_both_games(f"sqlite:///{tmp_path_factory.mktemp('verify')}/arbiter.db"))


def run(command, record, *flags):
    return CliRunner().invoke(
        arbiter, [command, "-", *flags], input=record if isinstance(record, bytes) else json.dumps(record)
    )


def test_a_true_record_verifies_with_what_a_player_saved(played):
    commitment, record, battle = played
    result = run("verify", {"record": record}, "--commitment", commitment, "--entropy", ENTROPY[1])
    assert (result.exit_code, record["digest"] in result.output, "seats 0, 1, yours" in result.output) == (
        0,
        True,
        True,
    )
    assert run("verify", json.dumps(battle).encode("utf-16")).exit_code == 0


@pytest.mark.parametrize(
    ("flag", "named"), [("--commitment", "commitment is not the one"), ("--entropy", "no seat joined with")]
)
def test_a_record_of_another_commitment_or_entropy_does_not_verify(played, flag, named):
    result = run("verify", played[1], flag, "00" * 32)
    assert (result.exit_code, named in result.output) == (1, True)


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("secret", "00" * 32, "the secret"),
        ("commitment", "00" * 32, "the commitment"),
        ("chosenSeed", "00" * 32, "the terms"),
        ("matchId", "another", "the terms"),
        ("seats.0.name", "cy", "the terms"),
        ("colorClash.handsToWin", 3, "the terms"),
        ("clock.decisionMs", 100, "the terms"),
        ("inputs.0.join.entropy", "00", "log line 2 "),
        ("inputs.2.act.seat", 1, "input 3 is not legal"),
        ("inputs.2.act.action.move", "MOVE_PASS", "input 3 is not legal"),
        ("inputs.-1", {"restartClock": {"decision": 1}}, "is not legal"),
        ("entropySeats", [0], "brought entropy"),
        ("log.4", "pass 0", "log line 5 "),
        ("digest", "00" * 32, "the digest"),
        ("result", {}, "the result"),
        ("formatVersion", 2, "format is version 2"),
        ("ruleset", 2, "ruleset 2"),
        ("extra", 1, "extra"),
    ],
)
def test_the_first_thing_that_was_altered_is_named(played, path, value, named):
    place = record = copy.deepcopy(played[1])
    *parents, last = [int(step) if step[-1].isdigit() else step for step in path.split(".")]
    for step in parents:
        place = place[step]
    place[last] = value
    for command in "verify", "replay":
        result = run(command, record)
        assert (result.exit_code, named in result.output, result.output.count("\n")) == (1, True, 1), (
            result.output
        )


def test_an_altered_card_definition_is_caught(played):
    battle = copy.deepcopy(played[2])
    battle["clash"]["catalog"][0]["hp"] += 1
    assert "the terms" in run("verify", battle).output


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"{}", b"\xff\x00\x01", b"[" * 100_000, b'{"formatVersion": 1, "formatVersion": 1}'],
    ids=len,
)
def test_what_is_no_record_gets_one_line(data):
    result = run("verify", data)
    assert (result.exit_code, result.output.count("\n"), "cannot be read" in result.output) == (1, 1, True)


@pytest.mark.parametrize(
    ("junk", "named"),
    [
        ({"inputs": [{}, {"unread": 1}]}, "input 1 is of no known kind"),
        ({"inputs": [7]}, "input 1: it is not a JSON object"),
        ({"inputs": [{"timeout": {"seats": [0] * 100_002}}]}, "input 1: it has over 100,000 values"),
        ({"seats": [{}] * 100_002}, "it has over 100,000 values"),
        ({"secret": "", "inputs": [{"unread": 1}]}, "its secret"),
        ({"log": ["hand 1 starter 0", 7]}, "its log holds something other than text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_record_is_read_no_further_than_its_first_bad_part(played, junk, named):
    result = run("verify", played[1] | junk)
    assert (result.exit_code, result.output.count("\n"), named in result.output) == (1, 1, True)


def test_replay_prints_the_canonical_log_or_a_readable_match(played):
    _, record, battle = played
    assert (
        hashlib.sha256(run("replay", record, "--format", "log").stdout_bytes).hexdigest() == record["digest"]
    )
    assert record["log"][1] in run("replay", record).output
    assert "Round 1" in run("replay", battle).output


async def test_entropy_counts_only_if_it_answers_the_commitment_and_only_once(server):
    created = await server.CreateMatch(colorClash={}, seats=[{}, {}], waitForJoins=True)
    token, join = created.seat_tokens[0], {"matchId": created.match.id, "entropy": "01"}
    with refused("WRONG_COMMITMENT"):
        await server.JoinMatch(token, **join)
    join["commitment"] = created.match.commitment
    for _ in range(2):
        view = (await server.JoinMatch(token, **join)).view
        assert (view.revision, view.awaited_seats, view.WhichOneof("game")) == (1, [1], None)
    with refused("ALREADY_JOINED"):
        await server.JoinMatch(token, **join | {"entropy": "02"})
    with refused("MATCH_NOT_STARTED"):
        await server.SubmitAction(token, matchId=created.match.id, decision=1, action={"move": "MOVE_DRAW"})


def test_replay_prints_no_control_character_from_a_record_made_by_hand():
    game = GAMES["color-clash"]
    seats = (Seat(house_bot="\x1b[2J"), Seat())
    referee = Referee(Header("id", Setup(game, game.load_settings({})), seats, b"s" * 32))
    referee.play([Leave(1)])
    result = CliRunner().invoke(arbiter, ["replay", "-"], record_to_json(record_of(referee)), color=True)
    assert (result.exit_code, "\x1b" in result.output) == (0, False)
