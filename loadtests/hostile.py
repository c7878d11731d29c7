"""Plays well-behaved clocked matches, first alone, and then beside the costliest use of every RPC.

An anonymous caller and a guest take each RPC in turn, or just those that are named. The server is this
script's own, on 127.0.0.1, with keys and --guests. It exits with 1 if a target is missed.
"""

import asyncio
import multiprocessing
import random
import secrets
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, TextIO

import click
import grpc
import psutil
import timed_arbiter
import uvloop
from costly_calls import METHODS, RpcClient, Stock, costly_requests, flood
from own_server import Server, own_server, read_metric

from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import dump_input
from arbiter.match.referee import Referee
from arbiter.runtime.ids import new_id
from arbiter.runtime.worker_pool import MAX_WORKERS
from arbiter.store.ratings import MAX_RANK_COUNTED

GOOD_MATCHES: Final = 20
DECISION_MS: Final = 2_000
THINK_SECONDS: Final = 0.2
LONG_MATCHES: Final = 12
MAX_P99_MS: Final = 250
MAX_MEMORY_RATIO: Final = 2
MAX_STEP_MS: Final = 50
_SEED: Final = "long"


@dataclass
class Phase:
    move_seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    # Of a "step" and of a "pass" of the server's loop.
    longest_ms: Counter[str] = field(default_factory=Counter)
    refused: int = 0
    timeouts: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)

    @property
    def p99_ms(self) -> float:
        return 1000 * sorted(self.move_seconds or [0.0])[int(0.99 * len(self.move_seconds))]

    def row(self, name: str) -> str:
        outcomes = ", ".join(f"{count} {code}" for code, count in self.outcomes.most_common())
        moves, megabytes = len(self.move_seconds), self.peak_bytes / 2**20
        longest = f"{self.longest_ms['step']:9}{self.longest_ms['pass']:9}"
        return f"{name:22}{moves:6}{self.p99_ms:8.0f}{longest}{megabytes:6.0f}  {outcomes}"


@cache
def _runner() -> asyncio.Runner:
    """One loop for the process's life, since gRPC still reports to a loop that has been closed."""
    return asyncio.Runner(loop_factory=uvloop.new_event_loop)


async def stock_up(server: Server, key: str, seats: int, hands: int, page: int) -> Stock:
    """Creates full pages of large matches and tournaments, and the matches that are to become long."""
    operator, names = RpcClient(server.grpc, key), [{"name": f"{n:064}"} for n in range(64)]
    await operator.call("CreateMatches", template={"colorClash": {}, "seats": names[:10]}, count=page)
    entrants = [{**name, "houseBot": "random"} for name in names]
    for _ in range(page):
        created = await operator.call("CreateTournament", colorClash={}, matches=1, entrants=entrants)
        await operator.call("CancelTournament", tournamentId=created.tournament.id)
    created = await operator.call(
        "CreateTournament", clash={}, matches=1, entrants=entrants, matchesAtOnce=32
    )
    await operator.call("StartTournament", tournamentId=created.tournament.id)
    while read_metric(server.metrics, "arbiter_matches_finished_total") < 10 * page:
        await asyncio.sleep(0.2)
    with suppress(grpc.aio.AioRpcError):
        # It may have finished.
        await operator.call("CancelTournament", tournamentId=created.tournament.id)
    terms = {"colorClash": {"handsToWin": hands}, "seats": [{}] * seats, "seed": _SEED}
    long_matches = [(await operator.call("CreateMatch", **terms)).match.id for _ in range(LONG_MATCHES)]
    invitee = await operator.call("CreateGuest")
    invitations = dict([await _invite(operator, invitee.player.id) for _ in range(2 * page)])
    return Stock(long_matches, created.tournament.id, new_id(), invitee.key, invitations)


async def _invite(operator: RpcClient, player_id: str) -> tuple[str, str]:
    """The id of a new table that keeps eight seats for this player, and the code of its last seat."""
    sender = await operator.call("CreatePlayer", name="n" * 64)
    seats = [{}, *[{"invited": True, "playerId": player_id}] * 8, {"invited": True}]
    table = await operator.call("CreateTable", sender.key, colorClash={}, seats=seats)
    return table.match.id, table.invitation_codes[-1]


def fill_leaderboard(store: Path, lowest: str) -> None:
    """Stores the players and their ratings, since playing for each would take minutes."""
    ids = [lowest, *(new_id() for _ in range(MAX_RANK_COUNTED))]
    with closing(sqlite3.connect(store)) as database, database:
        for score, id in enumerate(ids):
            database.execute(
                "INSERT INTO players (id, name, guest, created_ms) VALUES (?, ?, 0, 0)", (id, "n" * 64)
            )
            database.execute("INSERT INTO ratings VALUES (?, 'color-clash', ?, 0, 1, ?)", (id, score, score))


def lengthen(store: Path, ids: list[str], seats: int, hands: int) -> int:
    """Stores a whole match in which nobody plays a card, since a commit for each move would take minutes."""
    game = GAMES["color-clash"]
    setup = Setup(game, game.load_settings({"hands_to_win": hands}))
    referee = Referee(Header("", setup, (Seat(),) * seats, b"", seed_from_text(_SEED)))
    while referee.position is not None and referee.result is None:
        seat = referee.to_act[0]
        move = referee.position.view(seat).legal_moves[-1]  # type: ignore[attr-defined]
        referee.apply(Act(seat, referee.decision, move))
    lines = [dump_input(entry, game) for entry in referee.inputs]
    with closing(sqlite3.connect(store)) as database, database:
        database.executemany(
            "INSERT INTO inputs (match_number, position, line, at_ms)"
            " SELECT number, ?, ?, created_ms FROM matches WHERE id = ?",
            [(position, line, id) for id in ids for position, line in enumerate(lines)],
        )
    return len(lines)


async def play_well(operator: RpcClient, phases: list[Phase]) -> None:
    while True:
        try:
            await _play_a_match(operator, phases)
        except grpc.aio.AioRpcError as error:
            phases[-1].refused += 1
            click.echo(f"A good player was refused: {error.details()}")
            await asyncio.sleep(THINK_SECONDS)


async def _play_a_match(operator: RpcClient, phases: list[Phase]) -> None:
    terms = {"colorClash": {}, "seats": [{}, {}], "clock": {"decisionMs": DECISION_MS}}
    created = await operator.call("CreateMatch", **terms)
    match_id, tokens = created.match.id, created.seat_tokens
    view = (await operator.call("GetMatch", tokens[0], matchId=match_id)).view
    while view.to_act:
        token = tokens[view.to_act[0]]
        decision, view = view.decision, (await operator.call("GetMatch", token, matchId=match_id)).view
        if view.decision != decision:
            # The server's metric would also count the floods' own abandoned matches.
            phases[-1].timeouts += 1
            return
        await asyncio.sleep(random.uniform(0, 2 * THINK_SECONDS))
        action = {"decision": view.decision, "action": {"move": view.color_clash.legal_moves[0]}}
        began = time.perf_counter()
        view = (await operator.call("SubmitAction", token, matchId=match_id, **action)).view
        phases[-1].move_seconds.append(time.perf_counter() - began)


async def watch_memory(server: Server, phases: list[Phase]) -> None:
    """Of the server and the workers that it has now. Looking for new ones would hold up the good players."""
    processes = [serving := psutil.Process(server.pid), *serving.children(recursive=True)]
    while True:
        resident = sum(process.memory_info().rss for process in processes)
        phases[-1].peak_bytes = max(phases[-1].peak_bytes, resident)
        await asyncio.sleep(0.1)


def longest_ms(log: TextIO) -> Counter[str]:
    """Of the steps and passes that the server has logged since the last call."""
    longest: Counter[str] = Counter()
    for line in log:
        if line.startswith(timed_arbiter.PREFIX):
            kind, ms = line.split()[-2:]
            longest[kind] = max(longest[kind], int(ms))
    return longest


def flood_as_both(
    server: Server, guest: str, name: str, stock: Stock, at_once: int, seconds: float
) -> Counter[str]:
    async def both() -> Counter[str]:
        floods = [flood(server, key, name, stock, at_once, seconds) for key in ("", guest)]
        return sum(await asyncio.gather(*floods), Counter())

    return _runner().run(both())


async def measure(
    server: Server, log: TextIO, key: str, stock: Stock, rpcs: list[str], at_once: int, seconds: float
) -> list[Phase]:
    """The quiet phase, and then one for each RPC."""
    operator, phases, loop = RpcClient(server.grpc, key), [Phase()], asyncio.get_running_loop()
    # An ordinary server has started its workers, so the quiet run counts them too.
    odds = costly_requests("ResolveBattle", stock)[0]
    await asyncio.gather(*[operator.call("EstimateOdds", **odds, battles=100) for _ in range(MAX_WORKERS)])
    # The floods have a process of their own, so that they do not slow the good players' side of a call.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as flooder:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(play_well(operator, phases)) for _ in range(GOOD_MATCHES)]
            tasks.append(group.create_task(watch_memory(server, phases)))
            # Those of the server's start do not count.
            longest_ms(log)
            await asyncio.sleep(2 * seconds)
            phases[0].longest_ms = longest_ms(log)
            click.echo(f"{'Beside':22} Moves  p99 ms  Step ms  Pass ms    MB  Answers to the floods")
            click.echo(phases[0].row("nothing"))
            for name in rpcs:
                invited = "Invitation" in name or name == "ListMyMatches"
                guest = stock.invitee if invited else (await operator.call("CreateGuest")).key
                phases.append(phase := Phase())
                job = server, guest, name, stock, at_once, seconds
                phase.outcomes = await loop.run_in_executor(flooder, flood_as_both, *job)
                phase.longest_ms = longest_ms(log)
                click.echo(phase.row(name))
            for task in tasks:
                task.cancel()
    return phases


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("rpcs", nargs=-1, type=click.Choice(list(METHODS)), metavar="[RPC]...")
@click.option("--seconds", type=click.FloatRange(0.1, 600), default=4, help="How long each RPC is flooded.")
@click.option("--at-once", type=click.IntRange(3, 1000), default=200, help="Each caller's calls at a time.")
@click.option(
    "--small", is_flag=True, help="Stock a small store, and judge no time or memory: a quick check."
)
def main(rpcs: tuple[str, ...], seconds: float, at_once: int, small: bool) -> None:
    key, (seats, hands, page) = secrets.token_hex(24), (2, 1, 1) if small else (10, 5, 200)
    Path("out").mkdir(exist_ok=True)
    with TemporaryDirectory(dir="out") as name:
        folder = Path(name)
        (folder / "keys").write_text(key)
        flags = "--operator-keys", f"{folder}/keys", "--guests", "--web", "127.0.0.1:0"
        with own_server(folder, *flags) as server:
            stock = _runner().run(stock_up(server, key, seats, hands, page))
        click.echo(
            f"A long match has {lengthen(folder / 'arbiter.db', stock.long_matches, seats, hands):,} inputs."
        )
        fill_leaderboard(folder / "arbiter.db", stock.lowest_rated)
        # The first start finds that the long matches are over. The second starts with none in memory.
        with own_server(folder, *flags):
            pass
        with (
            own_server(folder, *flags, program=timed_arbiter.__file__) as server,
            (folder / "server.log").open() as log,
        ):
            quiet, *phases = _runner().run(
                measure(server, log, key, stock, list(rpcs or METHODS), at_once, seconds)
            )
            restarts = read_metric(server.metrics, "arbiter_stalls_total")
    timeouts = sum(phase.timeouts for phase in phases)
    whole = Phase(
        [each for phase in phases for each in phase.move_seconds],
        max(phase.peak_bytes for phase in phases),
        reduce(or_, [phase.longest_ms for phase in phases]),
    )
    ratio = whole.peak_bytes / quiet.peak_bytes
    click.echo(whole.row("any flood"))
    click.echo(f"{restarts} clock restarts, {timeouts} timeouts, {ratio:.2f} times the quiet run's memory.")
    failed = any(
        phase.refused or {"INTERNAL", "UNKNOWN", "HTTP 500"} & phase.outcomes.keys() for phase in phases
    )
    slow_or_large = (
        whole.p99_ms >= MAX_P99_MS or whole.longest_ms["step"] > MAX_STEP_MS or ratio >= MAX_MEMORY_RATIO
    )
    sys.exit(bool(restarts or timeouts or failed or (slow_or_large and not small)))


if __name__ == "__main__":
    main()
