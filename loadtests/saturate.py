"""Creates Color Clash matches and plays both seats of each over BotService.Play, as fast as a server allows.

    python loadtests/saturate.py --target HOST:PORT --seconds N

When the time is up it creates no more, and plays out those in flight, so it leaves nothing behind.
"""

import asyncio
import json
import sys
from collections import Counter, deque
from collections.abc import Coroutine
from dataclasses import dataclass
from itertools import accumulate
from random import random
from time import perf_counter, process_time
from typing import Any, Final

import click
import grpc
import uvloop
from target import check_target, trusted_network_option

from arbiter.v1.bot_service_pb2 import PlayRequest, PlayResponse, Prompt
from arbiter.v1.bot_service_pb2_grpc import BotServiceStub
from arbiter.v1.color_clash_pb2 import ColorClashSettings
from arbiter.v1.match_pb2 import MATCH_STATE_FINISHED, MatchView, Seat
from arbiter.v1.match_service_pb2 import CreateMatchesRequest, CreateMatchRequest
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub
from arbiter.wire.addresses import NO_PROXY

MAX_BATCH_ITEMS: Final = 1024
MAX_CREATES_AT_ONCE: Final = 256
PATIENCE_SECONDS: Final = 30
# Matches are created a few at a time, since a call costs as much as several matches do.
_PLACES_FOR_EACH_WANTED: Final = 50
# Latencies are counted in steps of a tenth of a millisecond.
_STEPS_PER_SECOND: Final = 10_000
_CATCH_UP_SECONDS: Final = 0.002
_OPTIONS: Final = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_retries", 0), *NO_PROXY]
_NEW_MATCH: Final = CreateMatchRequest(
    color_clash=ColorClashSettings(), seats=[Seat(name="ann"), Seat(name="bo")]
)


class WrongAnswer(Exception):
    """The server refused something, or broke its contract."""


@dataclass(frozen=True)
class Load:
    target: str
    seconds: float
    matches: int
    streams: int
    batch: int
    rate: float | None
    total: int | None
    key: str | None


class Counts:
    def __init__(self, seconds: float) -> None:
        self.began = perf_counter()
        self.deadline = self.began + seconds
        # Latencies leave out the first rush of creations, and the playing out after the deadline.
        self.warm_at = self.began + min(1, seconds / 4)
        self.created = 0
        self.finished = 0
        # An action is counted when the server has shown its effect.
        self.actions = 0
        self.latencies: Counter[int] = Counter()

    def summary(self) -> dict[str, float]:
        seconds, actions = perf_counter() - self.began, self.actions
        return {
            "actions": actions,
            "matches": self.finished,
            "seconds": round(seconds, 3),
            "actions_per_second": round(actions / seconds),
            "p50_ms": self._percentile_ms(0.5),
            "p99_ms": self._percentile_ms(0.99),
            "generator_cpu_seconds": round(process_time(), 3),
        }

    def _percentile_ms(self, share: float) -> float:
        steps, wanted = sorted(self.latencies), share * self.latencies.total()
        for step, count in zip(steps, accumulate(self.latencies[step] for step in steps), strict=True):
            if count >= wanted:
                return (step + 1) * 1000 / _STEPS_PER_SECOND
        return 0.0


class KnownMatch:
    """What the two bots know of one match."""

    __slots__ = ("decision", "id", "move", "revisions", "seat", "seats_left", "sent_at")

    def __init__(self, match_id: str) -> None:
        self.id = match_id
        self.revisions = [0, 0]
        self.seats_left = 2
        self.decision = self.seat = self.move = 0
        # 0 while no action is on its way.
        self.sent_at = 0.0


class LoadStream:
    """One connection, with one Play stream that keeps `places` matches in flight."""

    def __init__(self, load: Load, places: int, counts: Counts) -> None:
        self._load = load
        self._counts = counts
        self._wanted = 0
        self._creating = False
        self._places = places
        self._metadata = (("authorization", f"Bearer {load.key}"),) if load.key else ()
        self._known: dict[str, KnownMatch] = {}
        self._tokens: deque[str] = deque()
        self._ready: deque[KnownMatch] = deque()
        self._news = asyncio.Event()
        self._settled = asyncio.Event()
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        async with grpc.aio.insecure_channel(self._load.target, _OPTIONS) as channel, self._tasks:
            self._create_matches = MatchServiceStub(channel).CreateMatches
            call: Any = BotServiceStub(channel).Play(metadata=self._metadata)
            self._tasks.create_task(self._write(call))
            for _ in range(self._places):
                self._refill()
            while (response := await call.read()) is not grpc.aio.EOF:
                self._take(response)
            if self._places:
                raise WrongAnswer("the server ended the stream early")

    def _refill(self) -> None:
        load, counts = self._load, self._counts
        if perf_counter() < counts.deadline and counts.created != load.total:
            counts.created += 1
            self._wanted += 1
            self._start_creating()
        else:
            self._vacate()

    def _vacate(self) -> None:
        self._places -= 1
        self._news.set()
        self._start_creating()

    def _start_creating(self) -> None:
        if not self._creating and self._worth_a_call():
            self._creating = True
            self._tasks.create_task(self._create())

    def _worth_a_call(self) -> bool:
        return self._wanted > self._places // _PLACES_FOR_EACH_WANTED

    async def _create(self) -> None:
        """One call at a time, for all the matches that have come to be wanted meanwhile."""
        while self._worth_a_call():
            count = min(self._wanted, MAX_CREATES_AT_ONCE)
            request = CreateMatchesRequest(template=_NEW_MATCH, count=count)
            for created in (await self._create_matches(request, metadata=self._metadata)).created:
                self._known[created.match.id] = KnownMatch(created.match.id)
                self._tokens.extend(created.seat_tokens)
            self._wanted -= count
            self._news.set()
        self._creating = False

    def _take(self, response: PlayResponse) -> None:
        for refusal in response.refusals:
            raise WrongAnswer(f"refused with {refusal.reason}: {refusal.message}")
        now, waits = perf_counter(), []
        for prompt in response.prompts:
            match = self._known.get(prompt.match_id)
            if match is None:
                raise WrongAnswer(f"a prompt came for match {prompt.match_id}, which is not on the stream")
            if match.sent_at:
                waits.append(int((now - match.sent_at) * _STEPS_PER_SECOND))
                match.sent_at = 0.0
            self._answer(match, prompt)
        self._counts.actions += len(waits)
        if self._counts.warm_at < now < self._counts.deadline:
            self._counts.latencies.update(waits)
        if self._ready:
            self._news.set()
        if response.settled_batch_id:
            self._settled.set()

    def _answer(self, match: KnownMatch, prompt: Prompt) -> None:
        seat, view = prompt.seat, prompt.view
        revision = match.revisions[seat] = match.revisions[seat] + len(prompt.events)
        if view.revision != revision:
            raise WrongAnswer(f"match {match.id} is at revision {view.revision} after {revision} events")
        if view.decision != match.decision + 1:
            raise WrongAnswer(f"match {match.id} went from decision {match.decision} to {view.decision}")
        moves = view.color_clash.legal_moves
        # The last legal move is the draw or the pass, which `random` makes only when it must.
        plays = len(moves) - 1
        if plays < 0:
            self._finish(match, view)
        else:
            match.decision += 1
            match.seat, match.move = seat, moves[int(random() * plays)]
            self._ready.append(match)

    def _finish(self, match: KnownMatch, view: MatchView) -> None:
        if view.state != MATCH_STATE_FINISHED or not view.result.HasField("winner") or view.result.departures:
            raise WrongAnswer(f"match {match.id} has no legal move, and was not won by play")
        match.seats_left -= 1
        if not match.seats_left:
            del self._known[match.id]
            self._counts.finished += 1
            self._refill()

    async def _write(self, call: Any) -> None:
        load, ready, tokens = self._load, self._ready, self._tokens
        interval = load.streams / load.rate if load.rate else 0.0
        due_at = 0.0
        while self._places:
            now, request = perf_counter(), PlayRequest(batch_id=1)
            if now > self._counts.deadline:
                interval = due_at = 0.0
            elif due_at and not self._keeps_schedule(now):
                due_at = max(due_at, now - _CATCH_UP_SECONDS)
            for _ in range(min(len(tokens), MAX_BATCH_ITEMS // 2)):
                request.attachments.add(seat_token=tokens.popleft())
            add = request.actions.add
            for _ in range(min(len(ready), load.batch, MAX_BATCH_ITEMS - len(request.attachments))):
                if due_at > now:
                    break
                match = ready.popleft()
                add(match_id=match.id, seat=match.seat, decision=match.decision).action.move = match.move  # type: ignore[assignment]
                # A paced action is timed from when it was due, so that a slow server cannot hide its queue.
                match.sent_at = due_at or now
                if interval:
                    due_at = match.sent_at + interval
            if request.actions or request.attachments:
                # With one batch on its way at a time, whatever comes up meanwhile goes into the next.
                self._settled.clear()
                await call.write(request)
                await self._settled.wait()
            elif ready:
                await asyncio.sleep(max(due_at - now, 0.001))
            else:
                self._news.clear()
                await self._news.wait()
        await call.done_writing()

    def _keeps_schedule(self, now: float) -> bool:
        """Whether there are matches enough for it, which is not so at the start or the end."""
        return self._places >= self._load.matches // self._load.streams and now > self._counts.warm_at


async def _watch_progress(counts: Counts) -> None:
    seen, silent_seconds = -1, 0
    while silent_seconds < PATIENCE_SECONDS:
        await asyncio.sleep(1)
        seen, silent_seconds = counts.actions, silent_seconds + 1 if counts.actions == seen else 0
    raise WrongAnswer(f"no action was answered for {PATIENCE_SECONDS} seconds")


async def saturate(load: Load) -> dict[str, float]:
    counts = Counts(load.seconds)
    shares = [len(range(first, load.matches, load.streams)) for first in range(load.streams)]
    async with asyncio.TaskGroup() as tasks:
        watchdog = tasks.create_task(_watch_progress(counts))
        await asyncio.wait([tasks.create_task(LoadStream(load, n, counts).run()) for n in shares])
        watchdog.cancel()
    return counts.summary()


def _run(work: Coroutine[Any, Any, dict[str, float]], target: str) -> dict[str, float]:
    try:
        return uvloop.run(work)
    except ExceptionGroup as group:
        error: BaseException | None = group.subgroup((WrongAnswer, grpc.aio.AioRpcError))
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if error is None:
            raise
        if isinstance(error, grpc.aio.AioRpcError):
            sys.exit(f"Failed: {target} answered {error.code().name}: {error.details()}")
        sys.exit(f"Failed: {error}")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--target", metavar="HOST:PORT", required=True, help="The server's gRPC address.")
@click.option(
    "--seconds", type=click.FloatRange(0.1, 86_400), required=True, help="How long to create matches."
)
@click.option("--matches", type=click.IntRange(1, 100_000), default=1000, help="Matches in flight.")
@click.option(
    "--streams", type=click.IntRange(1, 1000), default=2, help="Streams, each on its own connection."
)
@click.option(
    "--batch", type=click.IntRange(1, MAX_BATCH_ITEMS), default=1024, help="Most actions a message."
)
@click.option("--rate", type=click.FloatRange(1), help="Actions a second. By default, as many as possible.")
@click.option("--total", type=click.IntRange(1), help="Create no more than this many matches.")
@click.option(
    "--key", envvar="ARBITER_KEY", show_envvar=True, help="An operator key, if the server has keys."
)
@trusted_network_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def main(trusted_network: bool, as_json: bool, **options: Any) -> None:
    check_target(options["target"], trusted_network)
    options["streams"] = min(options["streams"], options["matches"])
    load = Load(**options)
    summary = _run(saturate(load), load.target)
    text = (
        "{actions} actions in {matches} matches, in {seconds:.1f} s: {actions_per_second} actions a second\n"
        "From an action to the next prompt: p50 {p50_ms} ms, p99 {p99_ms} ms"
    )
    click.echo(json.dumps(summary) if as_json else text.format(**summary))


if __name__ == "__main__":
    main()
