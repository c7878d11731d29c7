"""Plays well-behaved clocked matches beside floods, and exits with 1 if a target is missed.

Name floods or RPCs to run only those. A flood, such as calls-1 or half-sent-web, gets a new server with
700 MB of memory. For an RPC, an anonymous caller and a guest make the costliest use of it. Each server is
this script's own, on 127.0.0.1, with keys and --guests.
"""

import asyncio
import multiprocessing
import random
import resource
import secrets
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Coroutine
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Final, TextIO

import click
import grpc
import psutil
import timed_arbiter
import uvloop
from costly_calls import METHODS, RpcClient, Stock, costly_requests, flood, post
from floods import FLOODS, GUESTS, Flood, run_flood
from own_server import Server, own_server, read_metric

from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import dump_input
from arbiter.match.referee import Referee
from arbiter.runtime.ids import new_id
from arbiter.runtime.worker_pool import MAX_WORKERS
from arbiter.store.leaderboards import MAX_RANK_COUNTED

GOOD_MATCHES: Final = 20
DECISION_MS: Final = 2_000
THINK_SECONDS: Final = 0.2
LONG_MATCHES: Final = 12
MAX_P99_MS: Final = 250
MAX_MEMORY_RATIO: Final = 2
MAX_STEP_MS: Final = 50
MAX_FLOOD_MB: Final = 200
MEMORY_CAP_MB: Final = 700
SILENT_SECONDS: Final = 0.5
# How many times its allowance a seat may get from a flood.
MAX_GAIN: Final = 3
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
    # How long each seat that never moves took to run out of time.
    silent_seconds: list[float] = field(default_factory=list)

    @property
    def p99_ms(self) -> float:
        return 1000 * sorted(self.move_seconds or [0.0])[int(0.99 * len(self.move_seconds))]

    @property
    def answers(self) -> str:
        return ", ".join(f"{count} {code}" for code, count in (+self.outcomes).most_common())

    def row(self, name: str) -> str:
        moves, megabytes = len(self.move_seconds), self.peak_bytes / 2**20
        longest = f"{self.longest_ms['step']:9}{self.longest_ms['pass']:9}"
        return f"{name:22}{moves:6}{self.p99_ms:8.0f}{longest}{megabytes:6.0f}  {self.answers}"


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
            database.execute("INSERT INTO ratings VALUES (?, 'color-clash', 0, 0, 1, ?, '')", (id, score))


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


async def stay_silent(operator: RpcClient, phase: Phase) -> None:
    terms = {"colorClash": {}, "seats": [{}, {}], "clock": {"decisionMs": int(SILENT_SECONDS * 1000)}}
    while True:
        created = await operator.call("CreateMatch", **terms)
        began = time.perf_counter()
        phase.silent_seconds.append(0)
        while (await operator.call("GetMatch", matchId=created.match.id)).view.to_act:
            await asyncio.sleep(0.05)
            phase.silent_seconds[-1] = time.perf_counter() - began


async def come_anew(server: Server, operator: RpcClient, phase: Phase) -> None:
    """Players that connect during the flood, to both ports."""
    created = await operator.call("CreateMatch", colorClash={}, seats=[{}, {}])
    match_id, token = created.match.id, created.seat_tokens[0]
    while True:
        await asyncio.sleep(0.5)
        newcomer = RpcClient(server.grpc, token)
        try:
            await newcomer.call("GetMatch", matchId=match_id)
            body = f'{{"matchId": "{match_id}"}}'.encode()
            phase.refused += await post(server.web, "GetMatch", token, body) != 200
        except (grpc.aio.AioRpcError, OSError, ValueError) as error:
            phase.refused += 1
            click.echo(f"A newcomer was refused: {error!r}")
        finally:
            await newcomer.channel.close()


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


def flood_apart(server: Server, flood: Flood, guests: list[str], seconds: float) -> Counter[str]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return _runner().run(run_flood(server, flood, guests, seconds))


async def measure_flood(server: Server, key: str, flood: Flood, seconds: float) -> Phase:
    """Its `peak_bytes` is what the flood added."""
    operator, phase, loop = RpcClient(server.grpc, key), Phase(), asyncio.get_running_loop()
    guests = [(await operator.call("CreateGuest")).key for _ in range(GUESTS)]
    process = psutil.Process(server.pid)
    if sys.platform == "linux":
        process.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP_MB << 20,) * 2)
    before = process.memory_info().rss
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as flooder:
        # Its start would dilute the figures.
        await loop.run_in_executor(flooder, flood_apart, server, flood._replace(connections=0), guests, 0)
        work: list[Coroutine[Any, Any, None]] = [play_well(operator, [phase]) for _ in range(GOOD_MATCHES)]
        work += (
            stay_silent(operator, phase),
            come_anew(server, operator, phase),
            watch_memory(server, [phase]),
        )
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
            phase.outcomes = await loop.run_in_executor(flooder, flood_apart, server, flood, guests, seconds)
            for task in tasks:
                task.cancel()
    await operator.channel.close()
    phase.peak_bytes -= before
    return phase


def try_floods(
    folder: Path, flags: list[str], key: str, names: list[str], seconds: float, small: bool
) -> list[str]:
    """Returns the targets that were missed."""
    missed = []
    click.echo(f"{'Beside':22} Moves  p99 ms  Timeouts  Refused  Clock   +MB  Answers to the flood")
    for name in names:
        flood = FLOODS[name]
        if small:
            flood = flood._replace(calls=flood.calls // 20, connections=max(1, flood.connections // 20))
        (own := folder / name).mkdir()
        with own_server(own, *flags) as server:
            phase = _runner().run(measure_flood(server, key, flood, seconds))
        megabytes, moves = phase.peak_bytes / 2**20, len(phase.move_seconds)
        gain = fmean(max(1, each / SILENT_SECONDS) for each in phase.silent_seconds or [0])
        click.echo(
            f"{name:22}{moves:6}{phase.p99_ms:8.0f}{phase.timeouts:10}{phase.refused:9}"
            f"{gain:6.1f}x{megabytes:6.0f}  {phase.answers}"
        )
        targets = {
            "no timeout": not phase.timeouts,
            "others are served": not phase.refused and (moves > 0 or small),
            f"at most {MAX_FLOOD_MB} MB": megabytes <= MAX_FLOOD_MB,
            f"clocks last under {MAX_GAIN} times as long": gain < MAX_GAIN or small,
        }
        missed += [f"{target}, beside {name}" for target, is_met in targets.items() if not is_met]
    return missed


def try_rpcs(
    folder: Path, flags: list[str], key: str, rpcs: list[str], seconds: float, at_once: int, small: bool
) -> list[str]:
    """Returns the targets that were missed."""
    seats, hands, page = (2, 1, 1) if small else (10, 5, 200)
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
        quiet, *phases = _runner().run(measure(server, log, key, stock, rpcs, at_once, seconds))
        restarts = read_metric(server.metrics, "arbiter_stalls_total")
    timeouts = sum(phase.timeouts for phase in phases)
    whole = Phase(
        [each for phase in phases for each in phase.move_seconds],
        max(phase.peak_bytes for phase in phases),
        reduce(or_, [phase.longest_ms for phase in phases]),
    )
    ratio = whole.peak_bytes / quiet.peak_bytes
    click.echo(whole.row("any RPC"))
    click.echo(f"{restarts} clock restarts, {timeouts} timeouts, {ratio:.2f} times the quiet run's memory.")
    targets = {
        "no timeout": not timeouts,
        "others are served": not any(phase.refused for phase in phases),
        "no fault": not any({"INTERNAL", "UNKNOWN", "HTTP 500"} & each.outcomes.keys() for each in phases),
    }
    if not small:
        targets |= {
            "no clock restart": not restarts,
            f"a p99 under {MAX_P99_MS} ms": whole.p99_ms < MAX_P99_MS,
            f"no step over {MAX_STEP_MS} ms": whole.longest_ms["step"] <= MAX_STEP_MS,
            f"under {MAX_MEMORY_RATIO} times the memory": ratio < MAX_MEMORY_RATIO,
        }
    return [f"{target}, beside the RPCs" for target, is_met in targets.items() if not is_met]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice([*FLOODS, *METHODS]), metavar="[FLOOD or RPC]...")
@click.option("--seconds", type=click.FloatRange(0.1, 600), help="Of each.  [default: 15 a flood, 4 an RPC]")
@click.option("--at-once", type=click.IntRange(3, 1000), default=200, help="Each caller's calls of an RPC.")
@click.option(
    "--small", is_flag=True, help="A quick check: a small store and floods, and no speed is judged."
)
@click.option("--limit", "limits", multiple=True, metavar="NAME=NUMBER", help="As for `arbiter serve`.")
def main(
    names: tuple[str, ...], seconds: float | None, at_once: int, small: bool, limits: tuple[str, ...]
) -> None:
    key, chosen, missed = secrets.token_hex(24), dict.fromkeys(names or [*FLOODS, *METHODS]), []
    Path("out").mkdir(exist_ok=True)
    with TemporaryDirectory(dir="out") as name:
        folder = Path(name)
        (folder / "keys").write_text(key)
        flags = ["--operator-keys", f"{folder}/keys", "--guests", "--web", "127.0.0.1:0"]
        flags += [f"--limit={limit}" for limit in limits]
        if floods := [name for name in chosen if name in FLOODS]:
            missed += try_floods(folder, flags, key, floods, seconds or 15, small)
        if rpcs := [name for name in chosen if name in METHODS]:
            missed += try_rpcs(folder, flags, key, rpcs, seconds or 4, at_once, small)
    click.echo("\n".join(f"Missed: {target}." for target in missed) or "Every target was met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
