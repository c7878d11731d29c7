"""BotService, whose Play stream has two halves: batches.py reads it, and prompts.py writes it."""

import asyncio
from collections.abc import AsyncIterator

from arbiter.rpc.call_log import CallLog
from arbiter.rpc.caller import Caller
from arbiter.rpc.gate import Gate
from arbiter.rpc.message_costs import Requests
from arbiter.rpc.services.batches import BatchReader
from arbiter.rpc.services.prompts import Prompter
from arbiter.runtime.costs.paying import spawn
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.limits import Limits
from arbiter.runtime.matches.presence import Presence
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.signals import Signals
from arbiter.store.collections import CollectionStore
from arbiter.v1 import bot_service_pb2 as pb


class BotService:
    descriptor = pb.DESCRIPTOR.services_by_name["BotService"]

    def __init__(
        self,
        matches: Matches,
        collections: CollectionStore,
        gate: Gate,
        signals: Signals,
        presence: Presence,
        time: FairTime,
        call_log: CallLog,
        limits: Limits,
    ) -> None:
        self._matches = matches
        self._collections = collections
        self._gate = gate
        self._signals = signals
        self._presence = presence
        self._time = time
        self._call_log = call_log
        self._limits = limits

    async def play(self, requests: Requests, caller: Caller) -> AsyncIterator[bytes]:
        prompter = Prompter(
            caller.wakeup, self._limits.stream_seats, self._presence, self._time, self._call_log
        )
        reader = BatchReader(
            caller,
            prompter,
            self._matches,
            self._collections,
            self._gate,
            self._signals,
            self._call_log,
            self._limits,
        )
        caller.held = prompter
        tasks: list[asyncio.Task[None]] = []
        ended: list[asyncio.Task[None]] = []
        try:
            if caller.token_match is not None:
                await reader.attach([(caller.token_match, caller.token_seat, 0)])
            if caller.player is not None:
                await reader.attach_owned(caller.player.id)
                tasks.append(spawn(reader.follow_player(caller.player.id)))
            tasks.append(spawn(reader.read(requests)))
            for task in tasks:
                task.add_done_callback(ended.append)
                task.add_done_callback(lambda _: caller.wakeup.wake())
            yield prompter.next_response()
            while True:
                if prompter.has_news():
                    caller.wakeup.wake()
                elif ended:
                    ended[0].result()
                    return
                await caller.wakeup.wait()
                if prompter.has_news():
                    yield prompter.next_response()
        finally:
            for task in tasks:
                task.cancel()
            prompter.close()
