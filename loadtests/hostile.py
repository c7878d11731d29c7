"""Plays well-behaved clocked matches beside floods, and exits with 1 if a target is missed.

Name floods or RPCs to run only those. A flood, such as calls-1 or half-sent-web, gets a new server with
700 MB of memory. For an RPC, an anonymous caller and a guest make the costliest use of it. Each server is
this script's own, on 127.0.0.1, with keys and --guests.
"""

import asyncio
import multiprocessing
import resource
import secrets
import sqlite3
import sys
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
from costly_calls import METHODS, RpcClient, Stock, costly_requests, flood, request_of
from floods import FLOODS, GUESTS, PLAY, Flood, Guest, run_flood
from good_players import GoodPlayers, Play
from own_server import Server, own_server, read_metric

from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import dump_input
from arbiter.match.referee import Referee
from arbiter.runtime.ids import new_id
from arbiter.runtime.worker_pool import MAX_WORKERS
from arbiter.store.database.checksums import input_checksum
from arbiter.store.leaderboards import MAX_RANK_COUNTED

GOOD_MATCHES: Final = 20
LONG_MATCHES: Final = 12
MAX_P99_MS: Final = 250
MAX_MEMORY_RATIO: Final = 2
MAX_STEP_MS: Final = 50
MAX_FLOOD_MB: Final = 200
MEMORY_CAP_MB: Final = 700
# How much thinking time a flood may add to a decision.
MAX_GAIN_SECONDS: Final = 10
_SEED: Final = "long"


@dataclass
class Phase:
    play: Play = field(default_factory=Play)
    peak_bytes: int = 0
    # Of a "step" and of a "pass" of the server's loop.
    longest_ms: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)

    def row(self, name: str, middle: str = "") -> str:
        moves, megabytes = len(self.play.move_seconds), self.peak_bytes / 2**20
        middle = middle or f"{self.longest_ms['step']:9}{self.longest_ms['pass']:9}"
        answers = ", ".join(f"{count} {code}" for code, count in (+self.outcomes).most_common())
        return f"{name:22}{moves:6}{self.play.p99_ms:8.0f}{middle}{megabytes:6.0f}  {answers}"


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
        for id in ids:
            [(number, at_ms)] = database.execute("SELECT number, created_ms FROM matches WHERE id = ?", (id,))
            rows = [(number, position, at_ms, line) for position, line in enumerate(lines)]
            database.executemany(
                "INSERT INTO inputs (match_number, position, at_ms, line, checksum) VALUES (?, ?, ?, ?, ?)",
                [(*row, input_checksum(*row)) for row in rows],
            )
    return len(lines)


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
    players = GoodPlayers(server, operator)
    players.play = phases[0].play
    # An ordinary server has started its workers, so the quiet run counts them too.
    odds = costly_requests("ResolveBattle", stock)[0]
    await asyncio.gather(*[operator.call("EstimateOdds", **odds, battles=100) for _ in range(MAX_WORKERS)])
    # The floods have a process of their own, so that they do not slow the good players' side of a call.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as flooder:
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(players.keep_playing(players.by_unary_calls)) for _ in range(GOOD_MATCHES)
            ]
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
                players.play = phase.play
                job = server, guest, name, stock, at_once, seconds
                phase.outcomes = await loop.run_in_executor(flooder, flood_as_both, *job)
                phase.longest_ms = longest_ms(log)
                click.echo(phase.row(name))
            for task in tasks:
                task.cancel()
    return phases


def flood_apart(server: Server, flood: Flood, guests: list[Guest], seconds: float) -> Counter[str]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return _runner().run(run_flood(server, flood, guests, seconds))


async def _guest_with_a_move(operator: RpcClient) -> Guest:
    key = (await operator.call("CreateGuest")).key
    match_id = (await operator.call("CreateTable", key, colorClash={}, seats=[{}, {}])).match.id
    move = {"matchId": match_id, "seat": 0, "decision": 1, "action": {"move": "MOVE_DRAW"}}
    return Guest(key, request_of("SubmitAction", move))


async def measure_flood(server: Server, key: str, flood: Flood, seconds: float) -> Phase:
    """Its `peak_bytes` is what the flood added."""
    operator, phase, loop = RpcClient(server.grpc, key), Phase(), asyncio.get_running_loop()
    guests = [await _guest_with_a_move(operator) for _ in range(GUESTS)]
    players = GoodPlayers(server, operator)
    phase.play = players.play
    means = [players.by_unary_calls, players.by_unary_calls, players.on_a_socket]
    # Nothing tells a stream with no credentials from a flood of them.
    means += [] if flood.path == PLAY and not flood.as_guests else [players.on_a_stream]
    process = psutil.Process(server.pid)
    if sys.platform == "linux":
        process.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP_MB << 20,) * 2)
    before = process.memory_info().rss
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as flooder:
        # Its start would dilute the figures.
        await loop.run_in_executor(flooder, flood_apart, server, flood._replace(connections=0), guests, 0)
        work = [players.keep_playing(means[number % len(means)]) for number in range(GOOD_MATCHES)]
        work += players.stay_silent(), players.come_anew(), watch_memory(server, [phase])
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
    click.echo(f"{'Beside':22} Moves  p99 ms  Timeouts  Refused  Gain s   +MB  Answers to the flood")
    for name in names:
        flood = FLOODS[name]
        if small:
            flood = flood._replace(calls=flood.calls // 20, connections=max(1, flood.connections // 20))
        (own := folder / name).mkdir()
        with own_server(own, *flags) as server:
            phase = _runner().run(measure_flood(server, key, flood, seconds))
        play = phase.play
        click.echo(phase.row(name, f"{play.timeouts:10}{play.refused:9}{play.gained_seconds:8.1f}"))
        targets = {
            "no timeout": not play.timeouts,
            "others are served": not play.refused and (bool(play.move_seconds) or small),
            f"at most {MAX_FLOOD_MB} MB": phase.peak_bytes <= MAX_FLOOD_MB << 20,
            f"a seat gains under {MAX_GAIN_SECONDS} s": play.gained_seconds < MAX_GAIN_SECONDS,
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
    timeouts = sum(phase.play.timeouts for phase in phases)
    whole = Phase(
        Play([each for phase in phases for each in phase.play.move_seconds]),
        max(phase.peak_bytes for phase in phases),
        reduce(or_, [phase.longest_ms for phase in phases]),
    )
    ratio = whole.peak_bytes / quiet.peak_bytes
    click.echo(whole.row("any RPC"))
    click.echo(f"{restarts} clock restarts, {timeouts} timeouts, {ratio:.2f} times the quiet run's memory.")
    targets = {
        "no timeout": not timeouts,
        "others are served": not any(phase.play.refused for phase in phases),
        "no fault": not any({"INTERNAL", "UNKNOWN", "HTTP 500"} & each.outcomes.keys() for each in phases),
    }
    if not small:
        targets |= {
            "no clock restart": not restarts,
            f"a p99 under {MAX_P99_MS} ms": whole.play.p99_ms < MAX_P99_MS,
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
        flags += [f"--limit={limit}" for limit in (f"caller_guests_per_minute={10 * GUESTS}", *limits)]
        if floods := [name for name in chosen if name in FLOODS]:
            missed += try_floods(folder, flags, key, floods, seconds or 15, small)
        if rpcs := [name for name in chosen if name in METHODS]:
            missed += try_rpcs(folder, flags, key, rpcs, seconds or 4, at_once, small)
    click.echo("\n".join(f"Missed: {target}." for target in missed) or "Every target was met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
