"""Plays Color Clash as frontends do: PROTOCOL GRPC WEB KEY TABLES SECONDS RATE.

Each seat has a player key and its own connections. A move is done when both seats have been told of it.
With a RATE of moves a second in all, latency counts from when a move was due. With 0, nobody waits.
"""

import asyncio
import gc
import json
import random
import struct
import sys
from collections.abc import AsyncIterator
from time import perf_counter
from typing import Any, Final, NamedTuple

import grpc
import msgspec
import uvloop
from websockets.asyncio.client import connect
from websockets.typing import Subprotocol

from arbiter.v1.bot_service_pb2 import PlayAction, PlayRequest, PlayResponse
from arbiter.v1.color_clash_pb2 import ColorClashSettings
from arbiter.v1.match_pb2 import MatchView
from arbiter.v1.match_service_pb2 import CreateMatchRequest, SubmitActionRequest, WatchMatchRequest
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub
from arbiter.v1.player_service_pb2 import CreatePlayerRequest
from arbiter.v1.player_service_pb2_grpc import PlayerServiceStub

PROTOCOL, GRPC, WEB, OPERATOR_KEY = sys.argv[1:5]
TABLES, SECONDS, RATE = map(int, sys.argv[5:8])
TABLES_SET_AT_ONCE: Final = 50


class View(NamedTuple):
    decision: int
    is_over: bool
    moves: Any


def from_proto(view: MatchView) -> View:
    return View(view.decision, view.HasField("result"), view.color_clash.legal_moves)


def from_json(view: dict[str, Any]) -> View:
    return View(view.get("decision", 0), "result" in view, view["colorClash"].get("legalMoves"))


def as_json(action: dict[str, Any]) -> dict[str, Any]:
    return {"matchId": action.pop("match_id"), **action}


class Seat:
    def __init__(self, key: str) -> None:
        self.headers = (("authorization", f"Bearer {key}"),)

    async def open(self) -> None:
        raise NotImplementedError

    def views(self, match_id: str) -> AsyncIterator[View]:
        raise NotImplementedError

    async def move(self, action: dict[str, Any]) -> None:
        raise NotImplementedError


class ProtoSocket(Seat):
    subprotocol = "arbiter.proto"
    follow: str | bytes = PlayRequest(follow=True).SerializeToString()

    async def open(self) -> None:
        self.socket = await connect(
            f"ws://{WEB}/arbiter.v1.BotService/Play",
            subprotocols=[Subprotocol(self.subprotocol)],
            compression=None,
            ping_interval=None,
            proxy=None,
        )
        await self.socket.send(json.dumps(dict(self.headers)))
        await self.socket.send(self.follow)

    async def views(self, match_id: str) -> AsyncIterator[View]:
        while True:
            response = PlayResponse.FromString(await self.socket.recv(decode=False))
            assert not response.refusals, response.refusals
            for prompt in response.prompts:
                if prompt.match_id == match_id:
                    yield from_proto(prompt.view)

    async def move(self, action: dict[str, Any]) -> None:
        await self.socket.send(PlayRequest(actions=[PlayAction(**action)]).SerializeToString())


class JsonSocket(ProtoSocket):
    subprotocol = "arbiter.json"
    follow = '{"follow": true}'

    async def views(self, match_id: str) -> AsyncIterator[View]:
        while True:
            response = msgspec.json.decode(await self.socket.recv(decode=False))
            assert response.keys() <= {"prompts"}, response
            for prompt in response.get("prompts", ()):
                if prompt["matchId"] == match_id:
                    yield from_json(prompt["view"])

    async def move(self, action: dict[str, Any]) -> None:
        await self.socket.send(msgspec.json.encode({"actions": [as_json(action)]}), text=True)


class Grpc(Seat):
    async def open(self) -> None:
        self.channel = grpc.aio.insecure_channel(GRPC, [("grpc.use_local_subchannel_pool", 1)])
        self.stub = MatchServiceStub(self.channel)

    async def views(self, match_id: str) -> AsyncIterator[View]:
        async for news in self.stub.WatchMatch(WatchMatchRequest(match_id=match_id), metadata=self.headers):
            yield from_proto(news.view)

    async def move(self, action: dict[str, Any]) -> None:
        await self.stub.SubmitAction(SubmitActionRequest(**action), metadata=self.headers)


class ConnectJson(Seat):
    """HTTP by hand, since a library's client would need more of the machine than the server does."""

    async def open(self) -> None:
        self.calls = await asyncio.open_connection(*WEB.split(":"))

    async def post(self, connection: Any, method: str, kind: str, body: bytes) -> None:
        head = f"POST /arbiter.v1.MatchService/{method} HTTP/1.1\r\nhost: {WEB}\r\n"
        head += f"{': '.join(self.headers[0])}\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n"
        connection[1].write(head.encode() + body)
        reply: bytes = await connection[0].readuntil(b"\r\n\r\n")
        assert reply.startswith(b"HTTP/1.1 200"), reply

    async def views(self, match_id: str) -> AsyncIterator[View]:
        reader, writer = connection = await asyncio.open_connection(*WEB.split(":"))
        request = msgspec.json.encode({"matchId": match_id})
        framed = struct.pack(">BI", 0, len(request)) + request
        await self.post(connection, "WatchMatch", "application/connect+json", framed)
        try:
            while True:
                chunk = await reader.readexactly(int(await reader.readline(), 16) + 2)
                yield from_json(msgspec.json.decode(chunk[5:-2])["view"])
        finally:
            writer.close()

    async def move(self, action: dict[str, Any]) -> None:
        await self.post(self.calls, "SubmitAction", "application/json", msgspec.json.encode(as_json(action)))
        await self.calls[0].readuntil(b"\r\n0\r\n\r\n")


class Table:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self.operator = Seat(OPERATOR_KEY).headers
        self.matches, self.players = MatchServiceStub(channel), PlayerServiceStub(channel)
        self.seats: list[Seat] = []
        self.request = CreateMatchRequest(color_clash=ColorClashSettings())

    async def set(self) -> None:
        kinds = {"proto": ProtoSocket, "json": JsonSocket, "grpc": Grpc, "connect": ConnectJson}
        for _ in range(2):
            created = await self.players.CreatePlayer(CreatePlayerRequest(), metadata=self.operator)
            self.request.seats.add(player_id=created.player.id)
            self.seats.append(kinds[PROTOCOL](created.key))
            await self.seats[-1].open()
        await self.deal()

    async def deal(self) -> None:
        self.match_id = (await self.matches.CreateMatch(self.request, metadata=self.operator)).match.id
        self.news = [seat.views(self.match_id) for seat in self.seats]
        self.views = [await anext(news) for news in self.news]

    async def play(self, began: float, latencies: list[float]) -> None:
        pause = TABLES / RATE if RATE else 0
        due = began + random.uniform(0, pause)
        while due < began + SECONDS:
            if pause:
                await asyncio.sleep(due - perf_counter())
            seat = 0 if self.views[0].moves else 1
            decision, _, moves = self.views[seat]
            action = {"move": random.choice(moves[:-1] or moves)}
            await self.seats[seat].move(
                {"match_id": self.match_id, "seat": seat, "decision": decision, "action": action}
            )
            self.views = [await anext(news) for news in self.news]
            latencies.append(perf_counter() - due)
            if self.views[0].is_over:
                await self.deal()
                # The next match's first move cannot be due before it is dealt.
                due = max(due, perf_counter() - pause)
            else:
                assert [view.decision for view in self.views] == [decision + 1] * 2
            due = due + pause if pause else perf_counter()


async def measure() -> dict[str, float]:
    async with grpc.aio.insecure_channel(GRPC) as channel:
        tables = [Table(channel) for _ in range(TABLES)]
        for start in range(0, TABLES, TABLES_SET_AT_ONCE):
            await asyncio.gather(*(table.set() for table in tables[start : start + TABLES_SET_AT_ONCE]))
        latencies: list[float] = []
        began = perf_counter() + TABLES / 10_000
        await asyncio.gather(*(table.play(began, latencies) for table in tables))
    return {"actions": len(latencies), "p99_ms": 1000 * sorted(latencies)[len(latencies) * 99 // 100]}


if __name__ == "__main__":
    # The generator's own pauses would count as the server's.
    gc.disable()
    print(json.dumps(uvloop.run(measure())))
