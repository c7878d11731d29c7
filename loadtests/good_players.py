"""Players that answer in good time on a short clock, by each means that the server has, for hostile.py."""

import asyncio
import json
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Final

import click
import grpc
from costly_calls import RpcClient, post
from floods import PLAY
from own_server import Server
from websockets import Subprotocol, WebSocketException
from websockets.asyncio.client import connect

from arbiter.v1.bot_service_pb2 import Attachment, PlayAction, PlayRequest, PlayResponse

DECISION_MS: Final = 2_000
THINK_SECONDS: Final = 0.2
SILENT_SECONDS: Final = 0.5


@dataclass
class Play:
    """How the good players fared."""

    move_seconds: list[float] = field(default_factory=list)
    refused: int = 0
    # The server's metric would also count the floods' own abandoned matches.
    timeouts: int = 0
    # The longest that a seat which never moves has had beyond its time.
    gained_seconds: float = 0.0

    @property
    def p99_ms(self) -> float:
        return 1000 * sorted(self.move_seconds or [0.0])[int(0.99 * len(self.move_seconds))]


class GoodPlayers:
    """Each of its coroutines goes on until it is cancelled, and reports to whatever `play` is by then."""

    def __init__(self, server: Server, operator: RpcClient) -> None:
        self.play = Play()
        self._server = server
        self._operator = operator

    async def keep_playing(self, means: Callable[[str, list[str]], Awaitable[None]]) -> None:
        while True:
            try:
                created = await self._create(DECISION_MS)
                await means(created.match.id, list(created.seat_tokens))
            except (grpc.aio.AioRpcError, WebSocketException, OSError) as error:
                self._note_refusal(error)
                await asyncio.sleep(THINK_SECONDS)

    async def by_unary_calls(self, match_id: str, tokens: list[str]) -> None:
        call = partial(self._operator.call, matchId=match_id)
        view = (await call("GetMatch", tokens[0])).view
        while view.to_act:
            token = tokens[view.to_act[0]]
            decision, view = view.decision, (await call("GetMatch", token)).view
            if view.decision != decision:
                self.play.timeouts += 1
                return
            action = await _think(view)
            began = time.perf_counter()
            view = (await call("SubmitAction", token, **action)).view
            self.play.move_seconds.append(time.perf_counter() - began)

    async def on_a_stream(self, match_id: str, tokens: list[str]) -> None:
        """With no key, so at first the server cannot tell it from a flood at the same address."""
        call = self._operator.channel.stream_stream(PLAY)()
        try:
            await self._answer_prompts(tokens, call.write, call.read)
        finally:
            call.cancel()

    async def on_a_socket(self, match_id: str, tokens: list[str]) -> None:
        url, subprotocols = f"ws://{self._server.web}{PLAY}", [Subprotocol("arbiter.proto")]
        async with connect(url, subprotocols=subprotocols, proxy=None, close_timeout=0) as socket:
            await socket.send(json.dumps({"authorization": f"Bearer {tokens[0]}"}))
            await self._answer_prompts(tokens[1:], socket.send, socket.recv)

    async def stay_silent(self) -> None:
        while True:
            match_id, began = (await self._create(int(SILENT_SECONDS * 1000))).match.id, time.perf_counter()
            while (await self._operator.call("GetMatch", matchId=match_id)).view.decision == 1:
                gained = time.perf_counter() - began - SILENT_SECONDS
                self.play.gained_seconds = max(self.play.gained_seconds, gained)
                await asyncio.sleep(0.05)

    async def come_anew(self) -> None:
        """Players that connect during a flood, to both ports."""
        created = await self._operator.call("CreateMatch", colorClash={}, seats=[{}, {}])
        match_id, token = created.match.id, created.seat_tokens[0]
        while True:
            await asyncio.sleep(0.5)
            newcomer = RpcClient(self._server.grpc, token)
            try:
                await newcomer.call("GetMatch", matchId=match_id)
                body = json.dumps({"matchId": match_id}).encode()
                self.play.refused += await post(self._server.web, "GetMatch", token, body) != 200
            except (grpc.aio.AioRpcError, OSError, ValueError) as error:
                self._note_refusal(error)
            finally:
                await newcomer.channel.close()

    async def _answer_prompts(
        self,
        tokens: list[str],
        send: Callable[[bytes], Awaitable[None]],
        receive: Callable[[], Awaitable[Any]],
    ) -> None:
        await send(
            PlayRequest(attachments=[Attachment(seat_token=token) for token in tokens]).SerializeToString()
        )
        began = 0.0
        while isinstance(data := await receive(), bytes):
            response = PlayResponse.FromString(data)
            if response.settled_batch_id:
                self.play.move_seconds.append(time.perf_counter() - began)
            for prompt in response.prompts:
                if any(event.HasField("timed_out") for event in prompt.events):
                    self.play.timeouts += 1
                    return
                if prompt.view.HasField("result"):
                    return
                action = PlayAction(match_id=prompt.match_id, seat=prompt.seat, **await _think(prompt.view))
                began = time.perf_counter()
                await send(PlayRequest(actions=[action], batch_id=1).SerializeToString())
        raise ConnectionError(f"the stream ended: {data}")

    async def _create(self, decision_ms: int) -> Any:
        terms = {"colorClash": {}, "seats": [{}, {}], "clock": {"decisionMs": decision_ms}}
        return await self._operator.call("CreateMatch", **terms)

    def _note_refusal(self, error: Exception) -> None:
        self.play.refused += 1
        click.echo(f"A good player was refused: {' '.join(str(error).split())[:200]}")


async def _think(view: Any) -> dict[str, Any]:
    await asyncio.sleep(random.uniform(0, 2 * THINK_SECONDS))
    return {"decision": view.decision, "action": {"move": view.color_clash.legal_moves[0]}}
