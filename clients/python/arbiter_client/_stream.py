"""One Play stream: it writes an outbox, reads responses, and notices when the server has gone quiet."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any, Final

import grpc

from arbiter.core.errors import ArbiterError
from arbiter.v1.bot_service_pb2 import PlayResponse
from arbiter_client._connection import Connection, authorization
from arbiter_client._failures import ended_early, error_of
from arbiter_client._outbox import Outbox

# A proxy answers keepalive pings itself, even for a server that hangs. So a quiet stream also asks for an
# echo at each tick. Ticks are counted, and not time, since this process may be the one that stood still.
TICK_SECONDS: Final = 4.0
MAX_QUIET_TICKS: Final = 5


class PlayStream:
    def __init__(self, connection: Connection, key: str, outbox: Outbox) -> None:
        metadata = authorization(key)
        stub: Any = connection.channel.stream_stream(
            "/arbiter.v1.BotService/Play", response_deserializer=PlayResponse.FromString
        )
        self._call = stub(metadata=metadata)
        self._outbox = outbox
        self._reading = False
        self._quiet_ticks = 0

    async def responses(self) -> AsyncGenerator[PlayResponse, None]:
        """Always ends with an ArbiterError that says why."""
        tasks = [asyncio.create_task(self._watch())]
        try:
            while True:
                response = await self._read()
                self._outbox.settle(response.settled_batch_id)
                # A write to a refused stream can hide why it was refused, so none is made until now.
                if len(tasks) == 1:
                    tasks.append(asyncio.create_task(self._write()))
                yield response
        finally:
            self._call.cancel()
            for task in tasks:
                task.cancel()

    async def _read(self) -> PlayResponse:
        self._reading, self._quiet_ticks = True, 0
        try:
            response = await self._call.read()
        except grpc.aio.AioRpcError as error:
            raise error_of(error) from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if self._quiet_ticks < MAX_QUIET_TICKS or (task and task.cancelling()):
                raise
            raise ArbiterError("UNAVAILABLE", "", "the server stopped answering") from None
        finally:
            self._reading = False
        if not isinstance(response, PlayResponse):
            raise ended_early()
        return response

    async def _write(self) -> None:
        # The reader learns why the stream ended.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            while True:
                await self._call.write(await self._outbox.next_batch())

    async def _watch(self) -> None:
        while self._quiet_ticks < MAX_QUIET_TICKS:
            if self._quiet_ticks > 1:
                self._outbox.ask_for_echo()
            await asyncio.sleep(TICK_SECONDS)
            self._quiet_ticks += self._reading
        self._call.cancel()
