"""A TCP relay that can drop its connections, or go silent on them without closing."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Relay:
    def __init__(self, target):
        self._host, _, self._port = str(target).rpartition(":")
        self._writers, self._stalled = set(), set()
        self.address = ""

    def stall(self):
        """Later connections work."""
        self._stalled |= self._writers

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()

    async def join(self, reader, writer):
        with suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(self._host, self._port)
            self._writers |= {writer, far_writer}
            await asyncio.gather(self._forward(reader, far_writer), self._forward(far_reader, writer))
        writer.close()

    async def _forward(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if writer not in self._stalled:
                    writer.write(data)
        if writer not in self._stalled:
            writer.close()


@asynccontextmanager
async def relaying(target):
    relay = Relay(target)
    async with await asyncio.start_server(relay.join, "127.0.0.1", 0) as server:
        relay.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield relay
        finally:
            relay.cut()
