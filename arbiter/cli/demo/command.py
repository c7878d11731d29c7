"""`arbiter demo`."""

import asyncio
import signal
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Final, TypeVar

import click

from arbiter.cli.demo.processes import POLL_SECONDS, Process, ServerProcess
from arbiter.core.signing import PublicKey
from arbiter.match.record import Altered, verify
from arbiter.match.referee import Referee
from arbiter.reports import demo as text
from arbiter.v1.player_service_pb2 import Player
from arbiter.wire.record import read_record
from arbiter.wire.signature import check_signature
from arbiter_client import ArbiterError, Client

T = TypeVar("T")
Item = TypeVar("Item")

BOTS: Final = ("strategist", "random")
COLOR_CLASH_MATCHES: Final = 300
CLASH_BATTLES: Final = 60
CALLS_AT_ONCE: Final = 50
# Many times what it takes. Only a process that hangs makes the demo last this long.
MAX_SECONDS: Final = 120


@click.command("demo")
def command() -> None:
    """Watch two bots play both games on a temporary server.

    Starts `arbiter serve` and two `arbiter bot` processes, prints the results, a battle and the throughput,
    verifies every record, and stops everything. It uses free ports on loopback and leaves no file behind.
    """
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="arbiter-demo-") as folder, ExitStack() as stack:
        try:
            asyncio.run(_Demo(Path(folder), stack).supervise())
        except ArbiterError as error:
            raise click.ClickException(str(error)) from None
    click.echo(text.farewell(time.monotonic() - started))


class _Demo:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._server = ServerProcess(folder)
        self._bots: list[Process] = []
        stack.callback(self._server.stop)

    async def supervise(self) -> None:
        """Runs the demo until it ends, a process dies, or a signal comes."""
        show, signalled = asyncio.create_task(self._show()), asyncio.Event()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)
        deadline = time.monotonic() + MAX_SECONDS
        while not show.done():
            await asyncio.wait([show], timeout=POLL_SECONDS)
            if signalled.is_set():
                raise click.Abort
            for process in self._server, *self._bots:
                process.check()
            if time.monotonic() > deadline:
                raise click.ClickException(f"the demo did not finish within {MAX_SECONDS} s")
        show.result()

    async def _show(self) -> None:
        server = self._server
        await server.listening()
        click.echo(text.server_started(server.address, server.pid))
        async with Client(server.address) as client:
            players = [await client.call("CreatePlayer", name=name) for name in BOTS]
            ids = await _create_matches(client, [issued.player for issued in players])
            for issued in players:
                self._start_bot(issued.player.name, issued.key)
            click.echo(text.bots_started([(bot.name, bot.pid) for bot in self._bots]))
            click.echo(
                f"Playing {COLOR_CLASH_MATCHES} Color Clash matches and {CLASH_BATTLES} Clash battles..."
            )

            # Nothing is dealt until both bots are there, so that is when the measurement starts.
            started, before = time.monotonic(), await server.metrics()
            while (now := await server.metrics())["arbiter_matches_started_total"] == 0:
                started, before = time.monotonic(), now
                await asyncio.sleep(POLL_SECONDS)
            saved = await self._results(len(ids))
            seconds, after = time.monotonic() - started, await server.metrics()

            key = PublicKey(await client.get_public_key())
            referees = await _each(lambda match_id: _verified(client, key, match_id, saved[match_id]), ids)
        color_clash, clash = referees[:COLOR_CLASH_MATCHES], referees[COLOR_CLASH_MATCHES:]
        shown = text.shortest(clash)
        examples = {"the battle above": shown, "a Color Clash match": color_clash[0]}
        for section in (
            text.battle(shown),
            text.results(BOTS, {"Color Clash": color_clash, "Clash": clash}),
            text.verified(len(referees), key.text, examples),
            text.throughput(server.metrics_url, before, after, seconds),
        ):
            click.echo(f"\n{section}")

    def _start_bot(self, name: str, key: str) -> None:
        bot = Process(name, self._folder, "bot", name, "--address", self._server.address, ARBITER_KEY=key)
        self._stack.callback(bot.stop)
        self._bots.append(bot)

    async def _results(self, matches: int) -> dict[str, list[dict[str, str]]]:
        """Waits for both bots' results. Gives, by match, the commitment and entropy that each one saved."""
        while True:
            lines = [line for bot in self._bots for line in bot.lines()]
            if errors := [line for line in lines if line.startswith("Error: ")]:
                raise click.ClickException(errors[0].removeprefix("Error: "))
            results = [line for line in lines if line.startswith("match ")]
            if len(results) == matches * len(self._bots):
                break
            await asyncio.sleep(POLL_SECONDS)
        saved = defaultdict(list)
        for words in map(str.split, results):
            saved[words[1]].append({name: words[words.index(name) + 1] for name in ("commitment", "entropy")})
        return saved


async def _create_matches(client: Client, players: Sequence[Player]) -> list[str]:
    """The bots take turns to go first, and each deal waits for the entropy of both."""
    seats = [{"name": player.name, "player_id": player.id} for player in players]
    requests: list[dict[str, Any]] = [
        {game: {}, "seats": seats[::-1] if number % 2 else seats, "wait_for_joins": True}
        for number, game in enumerate(["color_clash"] * COLOR_CLASH_MATCHES + ["clash"] * CLASH_BATTLES)
    ]
    return [each.match.id for each in await _each(lambda request: client.create_match(**request), requests)]


async def _each(call: Callable[[Item], Awaitable[T]], items: Sequence[Item]) -> list[T]:
    answers: list[T] = []
    for first in range(0, len(items), CALLS_AT_ONCE):
        answers += await asyncio.gather(*map(call, items[first : first + CALLS_AT_ONCE]))
    return answers


async def _verified(client: Client, key: PublicKey, match_id: str, saved: list[dict[str, str]]) -> Referee:
    message = await client.get_record(match_id)
    record = read_record(message)
    try:
        check_signature(message, key)
        referees = [verify(record, seat["commitment"], bytes.fromhex(seat["entropy"])) for seat in saved]
    except Altered as altered:
        raise click.ClickException(f"match {match_id} does not verify: {altered}") from None
    return referees[0]
