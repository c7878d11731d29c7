"""One Play stream: it writes an outbox, and reads responses."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

import grpc

from arbiter.v1.bot_service_pb2 import PlayResponse
from arbiter_client._connection import Connection, authorization
from arbiter_client._outbox import Outbox
from arbiter_client._silence import HEARTBEATS, messages_of


async def play_stream(connection: Connection, key: str, outbox: Outbox) -> AsyncGenerator[PlayResponse, None]:
    """Always ends with an ArbiterError that says why."""
    stub: Any = connection.channel.stream_stream(
        "/arbiter.v1.BotService/Play", response_deserializer=PlayResponse.FromString
    )
    call, writer = stub(metadata=(*authorization(key), HEARTBEATS)), None

    def is_alive(response: PlayResponse) -> bool:
        """Heartbeats alone, with a batch unanswered, mean that the server does not hear us."""
        return outbox.is_settled or response.ByteSize() > 0

    try:
        async with aclosing(messages_of(call, is_alive)) as responses:
            async for response in responses:
                outbox.settle(response.settled_batch_id)
                # A write to a refused stream can hide why it was refused, so none is made until now.
                writer = writer or asyncio.create_task(_write(call, outbox))
                yield response
    finally:
        if writer:
            writer.cancel()


async def _write(call: Any, outbox: Outbox) -> None:
    # The reader learns why the stream ended.
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        while True:
            await call.write(await outbox.next_batch())
