"""Empty messages on a quiet stream, by which its client tells a quiet match from a dead connection."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Final

from arbiter.runtime.costs.accounts import LISTENER_SECONDS
from arbiter.runtime.costs.paying import PAYER, spawn

HEARTBEAT_SECONDS: Final = 4.0
# A stream with this header gets heartbeats. A WebSocket always does.
HEARTBEAT_HEADER: Final = "arbiter-heartbeat"


async def with_heartbeats(responses: AsyncGenerator[bytes], empty: bytes) -> AsyncGenerator[bytes]:
    async def take() -> bytes | None:
        return await anext(responses, None)

    while True:
        coming = spawn(take())
        try:
            while not (await asyncio.wait([coming], timeout=HEARTBEAT_SECONDS))[0]:
                if (payer := PAYER.get()) and payer.limited:
                    payer.charge_time(LISTENER_SECONDS)
                yield empty
            if coming.result() is None:
                return
            yield coming.result() or b""
        except BaseException:
            coming.cancel()
            await asyncio.gather(coming, return_exceptions=True)
            await responses.aclose()
            raise
        finally:
            # Or it would be in a cycle with its error.
            del coming
