"""The costliest use of each RPC that a caller can make, for hostile.py."""

import asyncio
import itertools
import json
import pkgutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import import_module
from typing import Any, Final, NamedTuple

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass
from own_server import Server

from arbiter import v1
from arbiter.rpc.message_costs import MAX_REQUEST_TAGS
from arbiter.v1.lobby_service_pb2 import CreateTableResponse

# Every RPC in the contract. Play comes last, since it leaves its callers in debt for minutes.
METHODS: Final[dict[str, MethodDescriptor]] = {
    method.name: method
    for module in sorted(pkgutil.iter_modules(v1.__path__), key=lambda module: "bot_" in module.name)
    if module.name.endswith("_pb2")
    for service in import_module(f"arbiter.v1.{module.name}").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
PAUSE_AFTER_REFUSAL_SECONDS: Final = 0.5

Fields = dict[str, Any]

_CARD: Final = {"affinity": "AFFINITY_NONE", "tier": 1, "stage": 1, "hp": 9000, "rawAtk": 1000, "rawSpd": 0}
# No card falls, so a battle of these runs to its last round.
_ENDLESS: Final = {"cards": [{"definition": {"id": id, "mov": 10, "range": 3, **_CARD}} for id in "abcde"]}
_BATTLE: Final = {"a": _ENDLESS, "b": _ENDLESS}


class Stock(NamedTuple):
    """What the store holds that is costly to read."""

    long_matches: list[str]
    tournament: str
    # The id of the player whose rank takes longest to count.
    lowest_rated: str
    # A guest's key, the matches that it is invited to, and a code for another seat of each.
    invitee: str
    invitations: dict[str, str]


class RpcClient:
    """Calls any RPC by name, with fields in their JSON form."""

    def __init__(self, address: str, key: str = "") -> None:
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        options += [("grpc.max_receive_message_length", -1)]
        # No window for what is not being read, so that the server must keep it.
        self.channel: Any = grpc.aio.insecure_channel(address, [*options, ("grpc.http2.bdp_probe", 0)])
        self.key = key

    async def call(self, name: str, key: str = "", /, **fields: Any) -> Any:
        reply = await self.send(name, request_of(name, fields), key)
        return GetMessageClass(METHODS[name].output_type).FromString(reply)

    def send(self, name: str, request: bytes, key: str = "") -> Any:
        method, key = METHODS[name], key or self.key
        metadata = (("authorization", f"Bearer {key}"),) if key else ()
        if method.client_streaming:
            return self.channel.stream_stream(_path(name))(itertools.repeat(request), metadata=metadata)
        kind = self.channel.unary_stream if method.server_streaming else self.channel.unary_unary
        return kind(_path(name))(request, metadata=metadata)


def request_of(name: str, fields: Fields) -> bytes:
    return ParseDict(fields, GetMessageClass(METHODS[name].input_type)()).SerializeToString()


def _path(name: str) -> str:
    return f"/{METHODS[name].containing_service.full_name}/{name}"


def costly_requests(name: str, stock: Stock) -> list[Fields]:
    """Those that the server has most work to answer."""
    invited = [{"matchId": id} for id in stock.invitations]
    special: dict[str, list[Fields]] = {
        "GetFaces": [{"cards": _ENDLESS["cards"] * 40}, {"cards": [{}] * 9_999}],
        "GetLinks": [{"lineUp": _ENDLESS}],
        "ResolveBattle": [_BATTLE],
        "EstimateOdds": [{**_BATTLE, "battles": 20_000}],
        "FindBestOrder": [{**_BATTLE, "battlesPerOrder": 200}],
        "ValidateDeck": [{"deck": {"cards": [{}] * count}} for count in (100, 9_999)],
        "QuickMatch": [{"colorClash": {}, "seatCount": 10, "houseBot": "search"}],
        "CreateTable": [
            {"colorClash": {"handsToWin": 5}, "seats": [*[{"houseBot": "search"}] * 9, {}]},
            {"colorClash": {"handsToWin": 5}, "seats": [*[{"houseBot": "random"}] * 9, {}]},
            {"clash": {"format": {"maxTotalLevel": 499}}, "seats": [{"houseBot": "search"}, {}]},
        ],
        "GetInvitation": [{"invitationCode": code} for code in stock.invitations.values()],
        "AcceptInvitation": invited[::2],
        "DeclineInvitation": invited[1::2],
        "GetRating": [{"game": "color-clash", "playerId": stock.lowest_rated}],
        "GetLeaderboard": [{"game": "color-clash", "aroundPlayerId": stock.lowest_rated}],
        "ListRatingPools": [{"game": "color-clash"}],
        "ListMatches": [
            {"pageSize": 200},
            {"pageSize": 200, "game": "clash", "state": "MATCH_STATE_FINISHED"},
        ],
        "Play": [{"actions": [{"matchId": id} for id in stock.long_matches] * (1024 // 12)}],
    }
    fields = METHODS[name].input_type.fields_by_name
    common: Fields = {"pageSize": 200} if "page_size" in fields else {}
    common |= {"tournamentId": stock.tournament} if "tournament_id" in fields else {}
    by_match = [{"matchId": id} for id in stock.long_matches if "match_id" in fields]
    return special.get(name, [common] if common else []) + by_match or [{}]


def bloated_requests(name: str) -> list[bytes]:
    """A megabyte of the smallest values that the request can hold, and a megabyte with the most allowed."""
    lists = [field for field in METHODS[name].input_type.fields if field.is_repeated and field.message_type]
    number = lists[-1].number if lists else 15
    value = bytes([number << 3 | 2, 0]) if number < 16 else b"\x7a\0"
    unknown_number = b"\x78\0"
    return [value * count + unknown_number * (500_000 - count) for count in (500_000, MAX_REQUEST_TAGS)]


async def flood(
    server: Server, key: str, name: str, stock: Stock, at_once: int, seconds: float
) -> Counter[str]:
    """One caller's calls of one RPC, `at_once` at a time. Returns their outcomes."""
    connection, outcomes = RpcClient(server.grpc, key), Counter[str]()
    costly, method = costly_requests(name, stock), METHODS[name]
    requests = itertools.cycle([request_of(name, fields) for fields in costly])
    bodies = itertools.cycle([json.dumps(fields).encode() for fields in costly])

    async def over_grpc(requests: Iterator[bytes]) -> None:
        for request in requests:
            try:
                call = connection.send(name, request)
                reply = await (call.read() if method.server_streaming else call)
                outcomes["OK"] += 1
                if method.server_streaming:
                    try:
                        await asyncio.Future()
                    finally:
                        call.cancel()
                elif name == "CreateTable":
                    match_id = CreateTableResponse.FromString(reply).match.id
                    await connection.call("Resign", matchId=match_id)
            except grpc.aio.AioRpcError as error:
                # gRPC's client says this of a stream that the server ends while it is writing.
                ended = error.details() == "Internal error from Core"
                outcomes["ENDED" if ended else error.code().name] += 1
                await asyncio.sleep(PAUSE_AFTER_REFUSAL_SECONDS)

    async def as_json() -> None:
        for body in bodies:
            status = await post(server.web, name, key, body)
            outcomes[f"HTTP {status}"] += 1
            await asyncio.sleep(0 if status == 200 else PAUSE_AFTER_REFUSAL_SECONDS)

    # A twentieth send a bloated request, and a twentieth ask in JSON.
    few = max(1, at_once // 20)
    bloated = itertools.cycle(bloated_requests(name))
    loops = [over_grpc(bloated) for _ in range(few)]
    loops += [as_json() for _ in range(0 if method.server_streaming else few)]
    loops += [over_grpc(requests) for _ in range(at_once - len(loops))]
    with suppress(TimeoutError):
        # The bloated requests start last, or they would use up the caller's memory before the others came.
        await asyncio.wait_for(asyncio.gather(*reversed(loops)), seconds)
    await connection.channel.close()
    return outcomes


async def post(address: str, name: str, key: str, body: bytes) -> int:
    host, _, port = address.rpartition(":")
    reader, writer = await asyncio.open_connection(host, int(port))
    headers = [f"POST {_path(name)} HTTP/1.1", f"host: {address}", "content-type: application/json"]
    headers += [f"content-length: {len(body)}", "accept-encoding: gzip", "connection: close"]
    headers += [f"authorization: Bearer {key}"] if key else []
    with closing(writer):
        writer.write("\r\n".join([*headers, "", ""]).encode() + body)
        return int((await reader.read())[9:12])
