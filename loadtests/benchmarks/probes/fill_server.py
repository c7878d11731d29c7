"""Fills a server. TARGET seat MATCHES ACTIONS leaves matches half played; TARGET watch COUNT watches some."""

import asyncio
import json
import sys
from typing import Any, Final

import grpc
import uvloop
from saturate import Counts, KnownMatch, Load, LoadStream

from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.match_pb2 import MATCH_STATE_LIVE
from arbiter.v1.match_service_pb2 import ListMatchesRequest, WatchMatchRequest
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub

IN_FLIGHT: Final = 500
WATCHERS_A_CONNECTION: Final = 10


class _Seater(LoadStream):
    """Walks away from each match after a number of actions, until enough of them are live."""

    def __init__(self, target: str, matches: int, actions: int, counts: Counts) -> None:
        load = Load(target, float("inf"), IN_FLIGHT, 1, IN_FLIGHT, None, None, None)
        super().__init__(load, IN_FLIGHT, counts)
        self._matches = matches
        self._actions = actions

    def _answer(self, match: KnownMatch, prompt: Prompt) -> None:
        if match.decision == self._actions and prompt.view.state == MATCH_STATE_LIVE:
            self._refill()
        else:
            super()._answer(match, prompt)

    def _refill(self) -> None:
        if self._counts.created - self._counts.finished < self._matches:
            super()._refill()
        else:
            self._vacate()


async def seat(target: str, matches: int, actions: int) -> None:
    counts = Counts(float("inf"))
    await _Seater(target, matches, actions, counts).run()
    print(json.dumps(counts.summary()))


async def watch(target: str, count: int) -> None:
    """Holds its watches, each on a match of its own, until it is stopped."""

    def connect() -> Any:
        return MatchServiceStub(grpc.aio.insecure_channel(target, [("grpc.use_local_subchannel_pool", 1)]))

    ids: list[str] = []
    request, lister = ListMatchesRequest(page_size=200, state=MATCH_STATE_LIVE), connect()
    while len(ids) < count:
        page = await lister.ListMatches(request)
        ids += [match.id for match in page.matches]
        request.page_token = page.next_page_token
    held = []
    for first in range(0, count, WATCHERS_A_CONNECTION):
        stub, chosen = connect(), ids[first : min(count, first + WATCHERS_A_CONNECTION)]
        watches = [stub.WatchMatch(WatchMatchRequest(match_id=match_id)) for match_id in chosen]
        await asyncio.gather(*[watch.read() for watch in watches])
        held.append((stub, watches))
    print(json.dumps({"event": "listening"}), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    address, task, numbers = sys.argv[1], sys.argv[2], list(map(int, sys.argv[3:]))
    uvloop.run(seat(address, *numbers) if task == "seat" else watch(address, *numbers))
