"""Every RPC, with arbitrary well-formed messages."""

import random

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

from tests.servers import METHODS, reason_of

TEXTS = [
    "",
    " ",
    "0",
    "-1",
    "9" * 30,
    "a\0b",
    "a\nb",
    "'; DROP TABLE matches; --",
    "%s{0}",
    "é😀\u202e",
    "x" * 65,
    "é" * 9000,
]
TEXTS += ["random", "strategist", "standard", "c0ffee", "a-request-id-that-is-long-enough"]
NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, 5, 10, 100, 1000, 2**31 - 1]


def arbitrary(message, rng, known, depth=0):
    """`known` has real values by field name, so that calls get past the first check."""
    for field in rng.sample(list(message.DESCRIPTOR.fields), len(message.DESCRIPTOR.fields)):
        if depth > 4 or rng.random() < (0.1 if field.name in known else 0.45):
            continue
        if field.message_type and field.message_type.GetOptions().map_entry:
            getattr(message, field.name)[rng.choice(TEXTS)] = rng.choice(TEXTS)
        elif field.is_repeated:
            for _ in range(rng.choice([1, 2, 2, 2, 5, 11] if depth < 2 else [1, 5])):
                if field.type == Field.TYPE_MESSAGE:
                    arbitrary(getattr(message, field.name).add(), rng, known, depth + 1)
                else:
                    getattr(message, field.name).append(scalar(field, rng, known))
        elif field.type == Field.TYPE_MESSAGE:
            getattr(message, field.name).SetInParent()
            if rng.random() < 0.7:
                arbitrary(getattr(message, field.name), rng, known, depth + 1)
        else:
            setattr(message, field.name, scalar(field, rng, known))
    return message


def scalar(field, rng, known):
    if field.type == Field.TYPE_STRING:
        return rng.choice(known[field.name] if field.name in known and rng.random() < 0.85 else TEXTS)
    if field.type == Field.TYPE_BYTES:
        return rng.randbytes(rng.choice([0, 1, 32, 999]))
    if field.type == Field.TYPE_BOOL:
        return rng.random() < 0.5
    if field.type == Field.TYPE_ENUM:
        return rng.choice([-1, 9999, *field.enum_type.values_by_number])
    if field.type in (Field.TYPE_DOUBLE, Field.TYPE_FLOAT):
        return rng.choice([0.0, 0.05, 5.0, -1.0, 1e30, float("inf"), float("nan")])
    extreme = 2**32 - 1 if field.type in (Field.TYPE_UINT32, Field.TYPE_UINT64) else -(2**31)
    return rng.choice([*NUMBERS, extreme])


async def real_values(server):
    player = await server.CreatePlayer()
    seats = [{"playerId": player.player.id}, {}]
    kinds = [{"colorClash": {}}, {"clash": {}}, {"colorClash": {}, "waitForJoins": True}]
    matches = [await server.CreateMatch(seats=seats, **kind) for kind in kinds]
    table = await server.CreateTable(colorClash={}, seats=[{}, {"invited": True}])
    cards = [card.id for card in (await server.ListCatalog()).cards[:8]]
    known = {
        "match_id": [created.match.id for created in matches],
        "commitment": [matches[2].match.commitment],
        "seat_token": [token for created in matches for token in created.seat_tokens],
        "invitation_code": [table.invitation_codes[1]],
        "player_id": ["", "", "", player.player.id],
        "card_id": cards,
        "id": cards,
    }
    known["tournament_id"] = [(await server.CreateTournament(colorClash={}, matches=1)).tournament.id]
    return known, ["", "", "", player.key, player.key, matches[0].seat_tokens[0]]


@pytest.mark.parametrize("name", METHODS)
async def test_no_message_is_answered_with_unknown_or_internal(server, name):
    method, rng = METHODS[name], random.Random(name)
    known, credentials = await real_values(server)
    for _ in range(100):
        request = arbitrary(GetMessageClass(method.input_type)(), rng, known)
        call = getattr(server, name)(rng.choice(credentials), request)
        try:
            if method.client_streaming:
                await call.write(request)
                await call.done_writing()
                assert not [
                    refusal
                    for response in [one async for one in call]
                    for refusal in response.refusals
                    if refusal.code == 13
                ]
            elif method.server_streaming:
                await call.read()
                call.cancel()
            else:
                await call
        except grpc.RpcError as error:
            assert error.code().name not in ("UNKNOWN", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"), request
            assert error.code().name == "RESOURCE_EXHAUSTED" or reason_of(error)
    assert (
        server.metric("arbiter_matches_set_aside_total") == server.metric("arbiter_store_errors_total") == 0
    )
    assert not server.replica.background.crashed.done()
