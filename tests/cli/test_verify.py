import asyncio
import copy
import hashlib
import json
from dataclasses import replace
from typing import NamedTuple

import pytest
from click.testing import CliRunner
from google.protobuf.json_format import MessageToDict, MessageToJson, ParseDict

from arbiter.cli import arbiter
from arbiter.core.signing import SigningKey, new_private_key
from arbiter.games import GAMES
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import Leave
from arbiter.match.record import record_of
from arbiter.match.referee import Referee
from arbiter.v1.record_pb2 import Record
from arbiter.wire.record import record_to_json
from tests.records import record_from_json
from tests.servers import refused, serving

ENTROPY = ["a1" * 32, "b2" * 16]


class Played(NamedTuple):
    # What a player of `record` saved.
    commitment: str
    record: dict
    battle: dict
    table: dict
    key: str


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
        records = [MessageToDict((await server.GetRecord(matchId=id)).record) for id in (match.id, battle)]
        key = (await server.GetPublicKey()).public_key
        return Played(match.commitment, *records, await at_a_table(server), key)


async def at_a_table(server):
    """The record of a match between invited players, which Mallory resigns."""
    table = await server.CreateTable(colorClash={}, seats=[{"invited": True, "name": "for cy"}] * 2)
    tokens = []
    for name, code in zip(("Ann", "Mallory"), table.invitation_codes, strict=True):
        key = (await server.CreatePlayer(name=name)).key
        tokens.append((await server.AcceptInvitation(key, invitationCode=code)).seating.seat_token)
    await server.move(table.match.id, tokens)
    await server.Resign(tokens[1], matchId=table.match.id)
    return MessageToDict((await server.GetRecord(matchId=table.match.id)).record)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return asyncio.run(play_both_games(f"sqlite:///{tmp_path_factory.mktemp('verify')}/arbiter.db"))


def run(command, record, *flags, key=None):
    data = record if isinstance(record, bytes) else json.dumps(record)
    return CliRunner().invoke(arbiter, [command, "-", *flags], input=data, env={"ARBITER_PUBLIC_KEY": key})


def remade(record, change):
    """What a forger makes, who changes the header or the inputs and works out all that follows from them."""
    true = record_from_json(json.dumps(record).encode())
    header, inputs = change(true.header, list(true.inputs))
    (referee := Referee(header)).play(inputs)
    forged = record | json.loads(record_to_json(record_of(referee)))
    assert run("verify", forged, "--rules-only").exit_code == 0
    return forged


def test_a_true_record_verifies_with_what_a_player_saved(played):
    saved = "--commitment", played.commitment, "--entropy", ENTROPY[1]
    result = run("verify", {"record": played.record}, "--public-key", f" {played.key.upper()}\r\n", *saved)
    assert result.exit_code == 0
    for part in played.record["digest"], "seats 0, 1, yours", played.record["endTime"], "'zoë'", "unrated":
        assert part in result.output


def test_with_no_key_it_says_how_to_get_one(played):
    for key in None, "":
        result = run("verify", played.record, key=key)
        assert (result.exit_code, "arbiter keys public" in result.output) == (1, True)
    result = run("verify", played.record, key="operator-secret")
    assert (result.exit_code, "64 hex" in result.output, "secret" in result.output) == (1, True, False)


def test_rules_only_names_nobody_and_takes_no_key_with_it(played):
    result = run("verify", played.table, "--rules-only", key="00" * 32)
    assert (result.exit_code, "seat 0 won" in result.output) == (0, True)
    assert "Ann" not in result.output and "Verified" not in result.output
    assert run("verify", played.table, "--rules-only", "--public-key", played.key).exit_code == 2


def swap_the_claims(header, inputs):
    return header, [replace(inputs[1], seat=0), replace(inputs[0], seat=1), *inputs[2:]]


def resign_for_the_winner(header, inputs):
    return header, [*inputs[:-1], Leave(inputs[-1].seat)]


def swap_the_seats(header, inputs):
    return replace(header, seats=header.seats[::-1]), inputs


def erase_the_winner(header, inputs):
    """The seat then shows the name that its invitation had."""
    return header, [replace(inputs[0], name=""), *inputs[1:]]


@pytest.mark.parametrize(
    ("which", "change"),
    [
        ("table", swap_the_claims),
        ("table", erase_the_winner),
        ("record", resign_for_the_winner),
        ("record", swap_the_seats),
    ],
)
def test_a_forgery_that_obeys_the_rules_fails_however_it_is_signed(played, which, change):
    true = getattr(played, which)
    forged = remade(true, change)
    own = record_to_json(record_from_json(json.dumps(forged).encode()), SigningKey(new_private_key()))
    assert run("verify", true, key=played.key).exit_code == 0
    for record in forged, json.loads(own), forged | {"signature": ""}:
        result = run("verify", record, key=played.key)
        assert (result.exit_code, "signature" in result.output or "not signed" in result.output) == (1, True)


@pytest.mark.parametrize("which", ["record", "battle", "table"])
def test_a_record_verifies_however_it_was_saved(played, which):
    record = getattr(played, which)
    message, text = ParseDict(record, Record()), json.dumps(record, indent=2, ensure_ascii=False)
    for saved in (
        json.dumps(record, sort_keys=True).encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        MessageToJson(message, preserving_proto_field_name=True, use_integers_for_enums=True).encode(),
        MessageToJson(message, always_print_fields_with_no_presence=True).encode(),
    ):
        assert run("verify", saved, key=played.key).exit_code == 0


@pytest.mark.parametrize(
    ("flag", "named"), [("--commitment", "commitment is not the one"), ("--entropy", "no seat joined with")]
)
def test_a_record_of_another_commitment_or_entropy_does_not_verify(played, flag, named):
    result = run("verify", played.record, flag, "00" * 32, key=played.key)
    assert (result.exit_code, named in result.output) == (1, True)


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("secret", "00" * 32, "the secret"),
        ("commitment", "00" * 32, "the commitment"),
        ("chosenSeed", "00" * 32, "the terms"),
        ("matchId", "another", "the terms"),
        ("seats.0.name", "cy", "the terms"),
        ("seats.0.name", "", "the terms"),
        ("nameSeals.0.seat", 9, "the seal on seat 9"),
        ("nameSeals.0.salt", "00", "the seal on seat 0"),
        ("nameSeals.0", {"seat": 0, "digest": "00"}, "the seal on seat 0"),
        ("match_id", "another", "the same key twice"),
        ("inputTimes.0", 7, "the time of input 1"),
        ("inputTimes.0", "noon", "the time of input 1"),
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
        ("formatVersion", 3, "format is version 3"),
        ("ruleset", 2, "ruleset 2"),
        ("extra", 1, "extra"),
    ],
)
def test_the_first_thing_that_was_altered_is_named(played, path, value, named):
    place = record = copy.deepcopy(played.record)
    *parents, last = [int(step) if step[-1].isdigit() else step for step in path.split(".")]
    for step in parents:
        place = place[step]
    place[last] = value
    for command in "verify", "replay":
        result = run(command, record, key=played.key)
        assert (result.exit_code, named in result.output, result.output.count("\n")) == (1, True, 1), (
            result.output
        )


def test_an_altered_card_definition_is_caught(played):
    battle = copy.deepcopy(played.battle)
    battle["clash"]["catalog"][0]["hp"] += 1
    assert "the terms" in run("verify", battle, "--rules-only").output


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"{}", b"\xff\x00\x01", b"[" * 100_000, b'{"formatVersion": 1, "formatVersion": 1}'],
    ids=len,
)
def test_what_is_no_record_gets_one_line(data):
    result = run("verify", data, "--rules-only")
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
    result = run("verify", played.record | junk, "--rules-only")
    assert (result.exit_code, result.output.count("\n"), named in result.output) == (1, 1, True)


def test_replay_prints_the_canonical_log_or_a_readable_match(played):
    record, battle = played.record, played.battle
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
